package mcp

import (
	"bufio"
	"bytes"
	"errors"
)

const (
	// maxLineBytes has room for a patch of the default limit even if JSON escapes each of its bytes as six.
	maxLineBytes = 32 << 20
	// An outline keeps strings up to maxOutlineString, and is given up beyond maxOutlineBytes.
	maxOutlineString = 4 << 10
	maxOutlineBytes  = 1 << 20
)

// line is one message's text.
type line struct {
	// text is only an outline if the line is oversized.
	text []byte
	size int
}

func (l line) oversized() bool { return l.size > maxLineBytes }

// readLine reads a line of any length in bounded memory. With an error, it also returns what came before it.
func readLine(in *bufio.Reader) (line, error) {
	var l line
	var outline outliner
	for {
		chunk, err := in.ReadSlice('\n')
		l.size += len(chunk)
		if !l.oversized() {
			l.text = append(l.text, chunk...)
		} else {
			outline.write(l.text)
			outline.write(chunk)
			l.text = nil
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if l.oversized() {
			l.text = outline.text
		}
		return l, err
	}
}

// outliner copies JSON text with its arrays and long strings emptied. That leaves enough of an oversized
// request to refuse it by its id, which many clients write last.
type outliner struct {
	text []byte

	arrays            int // how many are open
	inString, escaped bool
	stringStart       int // where in text the open string's content starts
	stringSize        int
}

func (o *outliner) write(chunk []byte) {
	// Without a quote, a chunk cannot end a string that is already too long to keep. Only its last backslashes matter.
	if o.inString && o.stringSize > maxOutlineString && !bytes.Contains(chunk, []byte(`"`)) {
		if plain := len(bytes.TrimRight(chunk, `\`)); plain > 0 {
			chunk = chunk[plain:]
			o.escaped = false
		}
	}
	for _, c := range chunk {
		if o.inString {
			o.writeInString(c)
			continue
		}
		if c == ']' {
			o.arrays--
		}
		o.keep(c)
		switch c {
		case '[':
			o.arrays++
		case '"':
			o.inString = true
			o.stringStart = len(o.text)
			o.stringSize = 0
		}
	}
}

func (o *outliner) writeInString(c byte) {
	if c == '"' && !o.escaped {
		o.inString = false
		if o.stringSize > maxOutlineString {
			o.text = o.text[:o.stringStart]
		}
		o.keep(c)
		return
	}
	o.escaped = c == '\\' && !o.escaped
	o.stringSize++
	if o.stringSize <= maxOutlineString {
		o.keep(c)
	}
}

func (o *outliner) keep(c byte) {
	if o.arrays == 0 && len(o.text) < maxOutlineBytes {
		o.text = append(o.text, c)
	}
}
