package patch

import (
	"regexp"
	"strings"

	"shadowlens/internal/base/text"
)

// restore undoes what saving a patch may have done to it, or says why that cannot be done.
func (d *Draft) restore(input string) (string, error) {
	// The test for a BOM keeps a coding line at the top of the input from being taken for the input's own.
	if decoded, encoding, err := text.Decode([]byte(input)); err == nil && encoding.HasBOM() {
		input = decoded
		d.repairs.add("", 0, "the patch starts with a byte order mark, and was decoded by it")
	}
	if plain := WithoutColour(input); plain != input {
		input = plain
		d.repairs.add("", 0, "the patch holds a terminal's colour codes, which were removed")
	}
	switch body := strings.TrimRight(input, "\r\n"); {
	case text.IsWide(input):
		return "", &Error{Reason: "the patch is binary, in UTF-32, or in UTF-16 without a byte order mark; save it as UTF-8"}
	case strings.Contains(body, "\r") && !strings.Contains(body, "\n"):
		return "", &Error{Reason: "the patch's lines end in a lone CR; save it with LF or CRLF line ends"}
	}
	return input, nil
}

// encodedMail matches the header of a mail that must be unpacked first. Quoted-printable would still read as a diff,
// with "=3D" for each "=".
var encodedMail = regexp.MustCompile(`(?i)^Content-(Transfer-Encoding:\s*(quoted-printable|base64)\s*$|Type:\s*multipart/)`)

const decodeTheMail = "the mail is encoded for transport; decode it with `git mailinfo /dev/null fix.patch < MAIL`, and send fix.patch"
