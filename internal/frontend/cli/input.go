package cli

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"unicode/utf16"

	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
)

// readPatch returns the patch in the file that args names, or on standard input. limit is its greatest size in bytes.
func (a *app) readPatch(args []string, limit int) (string, error) {
	name := "standard input"
	input := a.Stdin
	switch {
	case len(args) == 0 && isTerminal(a.Stdin):
		return "", refuse("no patch to check: name a file, as in `shadowlens check fix.patch`, or pipe a patch in")
	case len(args) > 0 && args[0] != "-":
		name = args[0]
		file, err := os.Open(name)
		if err != nil {
			return "", unreadable(name, err)
		}
		defer file.Close()
		input = file
	}
	saved, err := decodePatch(input, limit)
	if err != nil {
		return "", unreadable(name, err)
	}
	return patch.WithoutColour(saved), nil
}

func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return refuse("cannot take a patch from %s: %w", name, err)
}

// decodePatch reads a patch as editors and shells save it: Windows PowerShell redirects to UTF-16.
// Text without a byte order mark stays byte for byte, since a patch to a Latin-1 file is not UTF-8.
func decodePatch(input io.Reader, limit int) (string, error) {
	// UTF-16 takes at most twice the room of UTF-8, after its mark.
	most := 2*min(int64(limit), 1<<40) + 2
	data, err := io.ReadAll(io.LimitReader(input, most+1))
	if err != nil {
		return "", err
	}
	tooLarge := fmt.Errorf("it is over the limit of %d bytes; split it, or raise SHADOWLENS_MAX_PATCH_BYTES", limit)
	if int64(len(data)) > most {
		return "", tooLarge
	}

	decoded := string(bytes.TrimPrefix(data, []byte(text.BOM)))
	if rest, ok := bytes.CutPrefix(data, []byte{0xFF, 0xFE}); ok {
		decoded, err = decodeUTF16(rest, binary.LittleEndian)
	} else if rest, ok := bytes.CutPrefix(data, []byte{0xFE, 0xFF}); ok {
		decoded, err = decodeUTF16(rest, binary.BigEndian)
	}
	if len(decoded) > limit {
		return "", tooLarge
	}
	return decoded, err
}

// decodeUTF16 refuses damaged text, where a lenient decoder would have us check a patch that nobody wrote.
func decodeUTF16(data []byte, order binary.ByteOrder) (string, error) {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	runes := utf16.Decode(units)
	if len(data)%2 != 0 || !slices.Equal(utf16.Encode(runes), units) {
		return "", errors.New("it is marked as UTF-16 but is cut short or damaged; save it again as UTF-8")
	}
	return string(runes), nil
}
