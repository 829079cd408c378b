package text

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
)

var (
	emacsLineEnd = regexp.MustCompile(`-(unix|dos|mac)$`)
	isoPart      = regexp.MustCompile(`^iso-?8859-?`)
	latinPart    = regexp.MustCompile(`^(iso-)?latin-?`)
	windowsPage  = regexp.MustCompile(`^cp(125\d|874)$`)
)

// declared finds the encoding that a coding line names.
func declared(python string) (e Encoding, known bool) {
	name := registryName(python)
	// Python cannot read a coding line in a wide encoding, so a file that shows one in plain bytes is not stored in it.
	if name == "ascii" || name == "us-ascii" || strings.HasPrefix(name, "utf") {
		return Encoding{}, true
	}
	// The IANA registry goes first, since the web's takes Latin-1 to mean Windows-1252.
	codec, _ := ianaindex.IANA.Encoding(name)
	if codec == nil {
		codec, _ = htmlindex.Get(name)
	}
	if codec == nil {
		return Encoding{name: python}, false
	}
	if canonical, err := ianaindex.MIME.Name(codec); err == nil {
		name = canonical
	}
	return Encoding{name: name, codec: codec}, true
}

// registryName turns Python's spelling of an encoding into one that the registries know.
func registryName(python string) string {
	name := emacsLineEnd.ReplaceAllString(strings.ReplaceAll(strings.ToLower(python), "_", "-"), "")
	switch name {
	case "latin":
		return "latin1"
	case "latin9", "latin-9":
		return "iso-8859-15"
	case "cp932", "shiftjis":
		return "shift_jis"
	case "eucjp", "ujis":
		return "euc-jp"
	case "cp949", "euckr":
		return "euc-kr"
	case "cp950":
		return "big5"
	case "mac-roman", "macroman":
		return "macintosh"
	case "mac-cyrillic":
		return "x-mac-cyrillic"
	}
	name = isoPart.ReplaceAllString(name, "iso-8859-")
	name = latinPart.ReplaceAllString(name, "latin")
	return windowsPage.ReplaceAllString(name, "windows-$1")
}
