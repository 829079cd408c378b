// Package impact chooses the tests that a change can reach, from a record of what they reached before it.
//
// A test is chosen if it entered a function that has changed, or that mentions a name which has; or if it read a changed file.
// What happens as a module is imported outlasts any test, so there only a plain binding of names is followed.
// Every other change at import, and every doubt, chooses all tests.
package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
)

// Selection is what must run after a change.
type Selection struct {
	// WhyAll, if set, says why every test must.
	WhyAll string
	// Tests holds the chosen tests. Those that are true have reached one of the Watched sites.
	Tests map[string]bool
	// Files holds the files whose tests are all chosen, and that may have new ones.
	Files map[fspath.Rel]bool
	// CollectAll says that imports have changed, so that the order in which all test files load may matter.
	CollectAll bool
	// Watched holds the changed files and directories, and the lines of the changed functions as they now are.
	Watched map[fspath.Rel][][2]int
	// Imports holds the changed modules that are to be imported, and Compiles the scripts, which must not be.
	Imports, Compiles []fspath.Rel

	edits map[fspath.Rel]*edit
}

// selector holds what is known while one selection is made.
type selector struct {
	Selection
	record        *record.Record
	before, after Tree

	// These index the record. A file is loaded if any of its code ran.
	sites                     map[record.Site][]int32
	loaded, handed, withTests map[fspath.Rel]bool

	sources    map[fspath.Rel]string
	modules    map[fspath.Rel]*module
	plainBases map[string]bool

	// changed holds the indexes of the sites that have changed, and queue the names whose users are still to be found.
	changed      map[int32]bool
	changedNames map[name]bool
	queue        []name
	// changedCaches holds the files for which changeCaches has run.
	changedCaches map[fspath.Rel]bool
}

// Select compares the state of a record, which before holds, with another. Variables names those that have another value.
func Select(r *record.Record, before, after Tree, variables []string) *Selection {
	s := newSelector(r, before, after)
	if r.IsIncomplete() {
		s.all("the last run did not get to the tests")
	}
	for _, file := range record.ChangedFiles(before.Files, after.Files) {
		if before.Has(file) != after.Has(file) {
			s.changeListings(file)
		}
		if isPython(file) {
			s.changeSource(file)
		} else {
			s.changeData(file)
		}
	}
	for _, variable := range variables {
		s.changeSite(record.Variable, variable)
	}
	s.spread()
	s.chooseTests()
	return &s.Selection
}

func newSelector(r *record.Record, before, after Tree) *selector {
	s := &selector{
		Selection: Selection{
			Tests: map[string]bool{}, Files: map[fspath.Rel]bool{}, Watched: map[fspath.Rel][][2]int{}, edits: map[fspath.Rel]*edit{},
		},
		record: r, before: before, after: after, sites: map[record.Site][]int32{},
		loaded: map[fspath.Rel]bool{}, handed: map[fspath.Rel]bool{}, withTests: map[fspath.Rel]bool{},
		sources: map[fspath.Rel]string{}, modules: map[fspath.Rel]*module{}, plainBases: map[string]bool{},
		changed: map[int32]bool{}, changedNames: map[name]bool{}, changedCaches: map[fspath.Rel]bool{},
	}
	for i, site := range r.Sites {
		file := fspath.Rel(site.Name)
		site.Line = 0
		s.sites[site] = append(s.sites[site], int32(i))
		switch site.Kind {
		case record.Module, record.Function:
			s.loaded[file] = true
		case record.Handed:
			s.handed[file] = true
		}
	}
	for _, test := range r.Tests {
		s.withTests[test.File] = true
	}
	return s
}

// all chooses every test. The first reason stands.
func (s *selector) all(format string, args ...any) {
	if s.WhyAll == "" {
		s.WhyAll = fmt.Sprintf(format, args...)
	}
}

// sitesOf returns the indexes of the sites of a kind and a name, on any line.
func (s *selector) sitesOf(kind record.Kind, name string) []int32 {
	return s.sites[record.Site{Kind: kind, Name: name}]
}

// changeSite reports whether anything has reached the site.
func (s *selector) changeSite(kind record.Kind, name string) bool {
	indexes := s.sitesOf(kind, name)
	for _, i := range indexes {
		s.changeIndex(i)
	}
	return len(indexes) > 0
}

func (s *selector) changeIndex(i int32) {
	if s.changed[i] {
		return
	}
	s.changed[i] = true
	site := s.record.Sites[i]
	if site.Kind == record.Module {
		return // Only the tests that run a module as a script are meant.
	}
	if _, found := slices.BinarySearch(s.record.Unclaimed, i); found {
		s.all("the record does not say which tests now use %s", s.describe(site))
	}
	for _, file := range slices.Sorted(maps.Keys(s.record.Shared)) {
		if _, found := slices.BinarySearch(s.record.Shared[file], i); !found {
			continue
		}
		if file == record.StartUp {
			s.all("%s is used before any test starts", s.describe(site))
		} else {
			s.changeModule(file, fmt.Sprintf("%s is used while %s is imported", s.describe(site), file))
			s.changeCaches(file)
		}
	}
}

func (s *selector) describe(site record.Site) string {
	switch site.Kind {
	case record.Function:
		return fmt.Sprintf("the code at %s:%d", site.Name, site.Line)
	case record.Unknown:
		return "another Python process"
	default:
		return fmt.Sprintf("the %s %s", site.Kind, site.Name)
	}
}

// isTestModule reports whether a file exists for its tests, so that what it does at import is meant for those alone.
func (s *selector) isTestModule(file fspath.Rel) bool {
	if !isPython(file) {
		return s.withTests[file]
	}
	name := strings.TrimSuffix(file.Base(), ".py")
	if !s.before.Has(file) { // Only the name can tell, and a testing.py is rather a library.
		return name == "tests" || strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test")
	}
	return s.withTests[file] && (strings.HasPrefix(name, "test") || strings.HasSuffix(name, "_test"))
}

func (s *selector) chooseTests() {
	// Another process may run any of the project's code, and read any file.
	if len(record.ChangedFiles(s.before.Files, s.after.Files)) > 0 {
		s.changeSite(record.Unknown, "")
		s.spread()
	}
	isChanged := make([]bool, len(s.record.Sites))
	for i := range s.changed {
		isChanged[i] = true
	}
	for _, test := range s.record.Tests {
		for _, i := range test.Reach {
			if !isChanged[i] {
				continue
			}
			s.Choose(test)
			if kind := s.record.Sites[i].Kind; kind == record.Function || kind == record.File || kind == record.Directory {
				s.Tests[test.ID] = true
			}
		}
	}
}

// Choose adds a test, with the rest of its file if it cannot run without that.
func (s *Selection) Choose(test *record.Test) {
	if _, isChosen := s.Tests[test.ID]; !isChosen {
		s.Tests[test.ID] = false
	}
	if test.NeedsFile || test.Subject == record.TestModule {
		s.Files[test.File] = true
	}
}

// Move returns where a site of the record is after the change, and false if it is gone.
func (s *Selection) Move(site record.Site) (record.Site, bool) {
	e := s.edits[fspath.Rel(site.Name)]
	if e == nil || site.Kind != record.Function {
		return site, true
	}
	later := e.later[e.before.partAt(site.Line)]
	if later == nil {
		return site, false
	}
	site.Line = later.first
	return site, true
}
