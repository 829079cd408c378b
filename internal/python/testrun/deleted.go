package testrun

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
)

// deleted returns the tests that passed before a change, and that the files which it has edited or removed no longer have.
// It leaves out what newlySkipped has, the tests of a module that fails to import, and a case of a test that has others.
func deleted(before, after *record.Record) []*record.Test {
	function := func(test *record.Test) string {
		name, _, _ := strings.Cut(test.ID, "[")
		return name
	}
	remains := map[string]bool{}
	isCollected := map[fspath.Rel]bool{}
	for _, test := range after.Tests {
		remains[function(test)] = true
		if test.Subject == record.OneTest {
			isCollected[test.File] = true
		}
	}
	isGone := func(test *record.Test) bool {
		hash, fileExists := after.Files[test.File]
		isEdited := hash != before.Files[test.File]
		return isEdited && !remains[function(test)] && (!fileExists || isCollected[test.File])
	}
	return slices.DeleteFunc(slices.Clone(before.Tests), func(test *record.Test) bool {
		return test.Subject != record.OneTest || test.Outcome != record.Passed || !isGone(test)
	})
}
