package agentconfig

import (
	"errors"
	"regexp"
	"strings"
)

// errEdited says that a whole file of ours holds the user's own work, and is left as it is.
var errEdited = errors.New("it differs from what `shadowlens init` writes")

// hookFlags matches a call of the hook in a string, with its flags.
var hookFlags = regexp.MustCompile(`"` + plainCall + `[^"\n]*"`)

// wholeFile is the format of a file that is ours alone, and has this text. The user may give the hook in it flags.
type wholeFile string

func (f wholeFile) add(text string, options Options) (string, error) {
	switch {
	case isBlank(text):
		return withFlags(string(f), options), nil
	case f.matches(text):
		return withFlags(text, options), nil
	default:
		return text, errEdited
	}
}

func (f wholeFile) remove(text string) (string, bool, error) {
	switch {
	case isBlank(text):
		return text, false, nil
	case f.matches(text):
		return "", true, nil
	default:
		return text, false, errEdited
	}
}

func (f wholeFile) matches(text string) bool {
	return hookFlags.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), `"`+plainCall+`"`) == string(f)
}
