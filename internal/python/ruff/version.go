package ruff

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	releaseNumbers = regexp.MustCompile(`\d+(?:\.\d+)*`)
	versionClause  = regexp.MustCompile(`^\s*(===|==|!=|~=|<=|>=|<|>|)\s*v?(\d{1,9}(?:\.\d{1,9})*)(\.\*|[\w.+-]*)\s*$`)
)

// unmet reports whether version fails a `required-version`: PEP 440 specifiers, or one bare version.
// A requirement that does not parse is not unmet, but invalid, which is for ruff to say.
func unmet(required, version string) bool {
	have := release(version)
	for clause := range strings.SplitSeq(required, ",") {
		parts := versionClause.FindStringSubmatch(clause)
		if parts == nil || have == nil {
			return false
		}
		if !satisfies(have, parts[1], release(parts[2]), parts[3]) {
			return true
		}
	}
	return false
}

func satisfies(have []int, operator string, want []int, suffix string) bool {
	width := max(len(have), len(want))
	order := slices.Compare(padded(have, width), padded(want, width))
	switch {
	case suffix == ".*":
		order = slices.Compare(padded(have, len(want)), want)
	case suffix != "" && order == 0:
		return false // Rather than order pre- and post-releases, drop the requirement: that costs only a note.
	}
	switch operator {
	case "!=":
		return order != 0
	case "~=":
		return order >= 0 && slices.Equal(padded(have, len(want)-1), want[:len(want)-1])
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	case ">":
		return order > 0
	}
	return order == 0
}

// release returns the numbers of the first version in text.
func release(text string) []int {
	var numbers []int
	for part := range strings.SplitSeq(releaseNumbers.FindString(text), ".") {
		if number, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// padded cuts numbers to the width, or fills it with zeros.
func padded(numbers []int, width int) []int {
	result := make([]int, width)
	copy(result, numbers)
	return result
}

// isBefore reports whether a version is older than another.
func isBefore(version, other string) bool {
	return slices.Compare(release(version), release(other)) < 0
}
