package testoutput

import (
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/api"
)

// section is the part of pytest's output that a line is in.
type section int

const (
	outside section = iota
	// conftest is the traceback of a conftest that cannot be imported, which ends the session before it starts.
	conftest
	progress
	errorReports
	failureReports
	summary
	// otherSections are the warnings, the durations, and the reports of tests that did not fail.
	otherSections
)

// report is what pytest prints about one failure under FAILURES or ERRORS. With --tb=line it has no title.
type report struct {
	title   string
	isError bool
	traceback
	// captured says that the rest is the test's own output.
	captured bool
	// syntax says that the message comes after an excerpt of source.
	syntax bool
}

// pytest reads a session's reports, which have the lines, and its outcomes, which have the files, and joins them at its end.
type pytest struct {
	files    *tree
	found    *list
	section  section
	current  *report
	reports  []*report
	outcomes []outcome
}

func (p *pytest) read(line string) bool {
	if title, ok := banner(line, "="); ok && p.enter(title) {
		return true
	}
	if p.section == outside {
		return p.readOutside(line)
	}
	switch {
	case p.section != errorReports && p.section != failureReports && isTotals(line):
		p.finish()
	case p.section == conftest:
		return p.readConftest(line)
	case p.section == progress && isSummaryLine(line):
		p.readSummary(line)
	case p.section == progress:
		p.readProgress(line)
	case p.section == summary:
		p.readSummary(line)
	case p.section == otherSections:
	case isTotals(line) && (strings.Contains(line, " failed") || strings.Contains(line, " error")):
		p.finish()
	default:
		p.readReport(line)
	}
	return true
}

// readOutside takes the lines that need no heading. Options such as -q, and filters such as tail, leave the headings out.
func (p *pytest) readOutside(line string) bool {
	switch {
	case isSummaryLine(line):
		p.readSummary(line)
	case startsConftest(line):
		p.finish()
		p.section = conftest
		_, quoted, _ := strings.Cut(line, "'")
		p.begin(strings.TrimSuffix(quoted, "'."))
	default:
		return false
	}
	return true
}

func startsConftest(line string) bool {
	return strings.HasPrefix(line, "ImportError while loading conftest '") // whatever the exception is
}

func (p *pytest) readConftest(line string) bool {
	if p.current.message != "" && !strings.HasPrefix(line, "E ") {
		p.finish()
		return p.readOutside(line)
	}
	p.readReport(line)
	return true
}

// enter reports whether the title of a banner is pytest's.
func (p *pytest) enter(title string) bool {
	switch title {
	case "test session starts":
		p.finish()
		p.section = progress
	case "ERRORS":
		p.section = errorReports
	case "FAILURES":
		p.section = failureReports
	case "short test summary info":
		p.section = summary
	case "warnings summary", "warnings summary (final)", "PASSES", "XFAILURES", "XPASSES":
		p.section = otherSections
	default:
		if p.section == outside || !isTotals(title) {
			return false
		}
		p.finish()
	}
	p.current = nil
	return true
}

func (p *pytest) finish() {
	p.found.add(p.pending()...)
	*p = pytest{files: p.files, found: p.found}
}

func (p *pytest) begin(title string) {
	p.current = &report{title: title, isError: p.section == errorReports}
	if len(p.reports) < 2*maxFailures {
		p.reports = append(p.reports, p.current)
	}
}

func (p *pytest) readReport(line string) {
	if title, ok := banner(line, "_"); ok && strings.Trim(title, "_ ") != "" {
		for _, prefix := range []string{"ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting ", "[doctest] "} {
			title = strings.TrimPrefix(title, prefix)
		}
		p.begin(title)
		return
	}
	r := p.current
	if r == nil {
		if at, rest, ok := cutLocation(line); ok && filepath.IsAbs(at.file) {
			p.begin("")
			p.current.frames = p.files.push(nil, at)
			p.current.message = strings.TrimPrefix(rest, ": ")
			p.current = nil
		}
		return
	}
	if title, ok := banner(line, "-"); ok && strings.HasPrefix(title, "Captured ") {
		r.captured = true
	}
	if r.captured || r.read(line, p.files) {
		return
	}
	if text, ok := strings.CutPrefix(line, "E   "); ok {
		if at, ok := cutPythonFrame(text); ok && r.message == "" {
			r.frames = p.files.push(r.frames, at)
			r.syntax = true
		} else if r.message == "" && (!r.syntax || text == unindent(text)) {
			r.message = unindent(text)
		}
	} else if at, rest, ok := cutLocation(line); ok && line == unindent(line) {
		at.function = strings.TrimPrefix(rest, ": in ")
		r.frames = p.files.push(r.frames, at)
	}
}

func (p *pytest) pending() []api.TestFailure {
	var failures []api.TestFailure
	left := slices.Clone(p.reports)
	for _, o := range p.outcomes {
		file := p.files.file(o.file)
		var trace traceback
		if i := slices.IndexFunc(left, o.describes); i >= 0 {
			trace = left[i].traceback
			left = slices.Delete(left, i, i+1)
		}
		if trace.message == "" {
			trace.message = o.message
		}
		failures = append(failures, trace.failure(o.test, file))
	}
	for _, r := range left {
		if file := p.files.file(r.title); file != "" {
			failures = append(failures, r.failure("", file))
			continue
		}
		failures = append(failures, r.failure(replaceInName(r.title, ".", "::"), ""))
	}
	return failures
}

// banner returns the title in a line such as "=== title ===".
func banner(line, rule string) (title string, ok bool) {
	if !strings.HasPrefix(line, rule) || !strings.HasSuffix(line, rule) {
		return "", false
	}
	title, before := strings.CutPrefix(strings.Trim(line, rule), " ")
	title, after := strings.CutSuffix(title, " ")
	return title, before && after
}

// isTotals recognises the last line of a session: "1 failed, 2 passed in 0.12s".
func isTotals(line string) bool {
	if n, rest := cutNumber(line); (n == 0 || !strings.HasPrefix(rest, " ")) && !strings.HasPrefix(line, "no tests ran") {
		return false
	}
	_, duration, _ := strings.Cut(line, " in ")
	_, duration = cutNumber(duration)
	fraction, ok := strings.CutPrefix(duration, ".")
	_, unit := cutNumber(fraction)
	return ok && (unit == "s" || strings.HasPrefix(unit, "s ("))
}
