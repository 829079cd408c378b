package patch

import (
	"regexp"
	"strings"
)

const (
	// indexStart opens a file's part in the diffs of Subversion, CVS and quilt.
	indexStart      = "Index: "
	propertiesStart = "Property changes on: "
)

var (
	propertyChange = regexp.MustCompile(`^(Added|Deleted|Modified): (\S+)$`)
	propertyValue  = regexp.MustCompile(`^(## -\d.* ##$|_+$|[-+ \\]|$)`)
)

// readProperties reads the properties that Subversion lists below a file's hunks, if it does. Only two of them change a file.
func (p *parser) readProperties(s *Section) (found bool, err error) {
	start := p.skipBlank(p.at)
	if !strings.HasPrefix(p.line(start), propertiesStart) {
		return false, nil
	}
	p.draft.gitDisagrees = true
	for p.at = start + 1; !p.endsHunk(p.at); p.at++ {
		switch change := propertyChange.FindStringSubmatch(p.line(p.at)); {
		case change == nil && !propertyValue.MatchString(p.line(p.at)):
			return true, nil
		case change == nil:
		case change[2] == "svn:special":
			return true, p.errorHere(s.Path(), unsupportedMode(symlinkMode))
		case change[2] == "svn:executable" && p.draft.strict:
			return true, strictError(s.Path(), 0, movesAndModes)
		case change[2] == "svn:executable":
			s.executable = new(change[1] != "Deleted")
		}
	}
	return true, nil
}
