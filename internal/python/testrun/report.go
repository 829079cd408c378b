package testrun

import (
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/testrun/record"
)

// report returns a pass's command with its verdict.
func (s *session) report(p *pass, tests *api.Tests, failed bool) api.Command {
	command := api.Command{Status: api.Passed}
	if p != nil {
		command = p.exit.Report
	}
	command.Duration = time.Since(s.started)
	command.Tests = tests
	if !failed {
		return api.Command{Status: api.Passed, Duration: command.Duration, Log: command.Log, Lines: command.Lines, Tests: tests}
	}
	command.Status = api.Failed
	hasBroken := tests != nil && len(tests.Broken) > 0
	if command.Ending == "" || p != nil && p.exit.Code == noTestsStatus && hasBroken {
		command.Ending = "failed"
	}
	// What the runner prints is all there is to know of a failure that it has told nothing of.
	if hasBroken && (tests.Broken[0].ID != outsideTests || len(command.Failures) == 0) {
		command.Failures = tests.Broken
	}
	return command
}

// failures turns tests into what a report lists, with files as seen from the verified directory.
func (s *session) failures(tests []*record.Test) []api.TestFailure {
	return lists.Map(tests, func(test *record.Test) api.TestFailure {
		failure := api.TestFailure{ID: test.ID, File: s.shown(test.File), Line: test.Line, Message: test.Message}
		if test.Subject == record.OneTest {
			failure.Test = nameInFile(test.ID)
		}
		return failure
	})
}

// nameInFile returns "Cart::test_a[1]" for pytest's "test_shop.py::Cart::test_a[1]", and "Cart.test_a" for "shop.tests.Cart.test_a".
func nameInFile(id string) string {
	if _, name, isNodeID := strings.Cut(id, "::"); isNodeID {
		return name
	}
	dotted, _, _ := strings.Cut(id, " ")
	owner := dotted[:max(strings.LastIndexByte(dotted, '.'), 0)]
	return id[strings.LastIndexByte(owner, '.')+1:]
}

func (s *session) shown(file fspath.Rel) string {
	if file == "" {
		return ""
	}
	return string(s.job.Dir.RelTo(s.original.Join(file)))
}
