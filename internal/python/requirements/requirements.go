// Package requirements reads which packages a project declares, and knows by what names they are imported.
// It does no I/O, and knows no checker.
package requirements

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Requirement is one declared package.
type Requirement struct {
	// Name is in lower case, with hyphens between its words.
	Name string
	// Terms is all that follows the name, without spaces: its extras, versions, address and markers.
	Terms string
}

var (
	declaration = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~;@].*)`)
	separators  = regexp.MustCompile(`[-_.]+`)
	bound       = regexp.MustCompile(`^(==|>=|<=|!=|>|<)(\d+(?:\.\d+)*)$`)
)

// parse returns the requirement that a line has in the form of PEP 508, or none.
func parse(line string) []Requirement {
	match := declaration.FindStringSubmatch(strings.TrimSpace(line))
	if match == nil {
		return nil
	}
	return []Requirement{newRequirement(match[1], match[2])}
}

func newRequirement(name, terms string) Requirement {
	return Requirement{Name: Normalize(name), Terms: strings.Join(strings.Fields(terms), "")}
}

// Normalize spells a package's name as PEP 503 does.
func Normalize(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

// IsMetBy reports whether an installed version certainly meets the requirement.
// It compares plain release numbers only, so the answer is no for extras, an address or a pre-release.
func (r Requirement) IsMetBy(version string) bool {
	terms, _, _ := strings.Cut(r.Terms, ";")
	for term := range strings.FieldsFuncSeq(terms, func(c rune) bool { return strings.ContainsRune("(,)", c) }) {
		wanted := bound.FindStringSubmatch(term)
		if wanted == nil || !bound.MatchString("=="+version) {
			return false
		}
		relation := "<=>"[1+slices.Compare(release(version), release(wanted[2]))]
		if operator := wanted[1]; strings.Contains(operator, string(relation)) == (operator == "!=") {
			return false
		}
	}
	return true
}

// release returns a version's numbers without the zeros at its end, since 2.0 is 2.
func release(version string) (numbers []int) {
	for field := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(field) // the pattern admits only digits
		numbers = append(numbers, number)
	}
	for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}
