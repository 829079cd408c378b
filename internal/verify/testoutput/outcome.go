package testoutput

import (
	"slices"
	"strings"
)

// outcome is pytest's FAILED or ERROR for one test, or for a file that it could not collect.
type outcome struct {
	file, test string
	isError    bool
	// message may be cut to the width of the terminal.
	message string
}

func newOutcome(id string, isError bool) outcome {
	file, test, _ := strings.Cut(id, "::")
	return outcome{file: file, test: test, isError: isError}
}

// describes reports whether r can be the outcome's report. Tests of the same name come in the same order in both lists.
func (o outcome) describes(r *report) bool {
	switch {
	case r.isError != o.isError:
		return false
	case r.title == "":
		return strings.HasPrefix(r.message, strings.TrimSuffix(o.message, "..."))
	case o.test == "":
		return r.title == o.file
	}
	return r.title == replaceInName(o.test, "::", ".")
}

// readProgress takes the outcomes of -o, which are all there is if the run is killed.
func (p *pytest) readProgress(line string) {
	if !strings.Contains(line, ".py::") || strings.HasPrefix(line, "[gw") {
		return
	}
	if strings.HasSuffix(line, "%]") {
		line = strings.TrimRight(line[:max(strings.LastIndexByte(line, '['), 0)], " ")
	}
	if id, ok := strings.CutSuffix(line, " FAILED"); ok {
		p.record(newOutcome(id, false))
	} else if id, ok := strings.CutSuffix(line, " ERROR"); ok {
		p.record(newOutcome(id, true))
	}
}

// isSummaryLine recognises a line of the short summary by itself: "FAILED tests/test_a.py::test_b - message".
func isSummaryLine(line string) bool {
	word, rest, _ := strings.Cut(line, " ")
	if word != "FAILED" && word != "ERROR" {
		return false
	}
	id, _, _ := strings.Cut(rest, " - ")
	file, _, namesTest := strings.Cut(id, "::")
	if strings.ContainsAny(file, " :") {
		return false
	}
	return namesTest && strings.Contains(file, ".") || word == "ERROR" && strings.HasSuffix(file, ".py")
}

func (p *pytest) readSummary(line string) {
	word, rest, _ := strings.Cut(line, " ")
	if word != "FAILED" && word != "ERROR" {
		return
	}
	// Parameters may hold the separator too. A split that gives a report's title is right;
	// failing that, take the first that does not leave the parameters open.
	var best outcome
	rest += " - "
	for end, tries := 0, 0; tries < 16; tries++ {
		i := strings.Index(rest[end:], " - ")
		if i < 0 {
			break
		}
		id := rest[:end+i]
		end += i + len(" - ")
		o := newOutcome(id, word == "ERROR")
		o.message = strings.TrimSuffix(rest[end:], " - ")
		if slices.ContainsFunc(p.reports, func(r *report) bool { return r.title != "" && o.describes(r) }) {
			best = o
			break
		}
		if best.file == "" && (!strings.Contains(o.test, "[") || strings.HasSuffix(id, "]")) {
			best = o
		}
	}
	if best.file != "" {
		p.record(best)
	}
}

func (p *pytest) record(o outcome) {
	// With -o, an inherited test is followed by the file that defines it.
	o.test, _, _ = strings.Cut(o.test, " <- ")
	i := slices.IndexFunc(p.outcomes, func(other outcome) bool {
		return other.file == o.file && other.test == o.test && other.isError == o.isError
	})
	if i >= 0 {
		p.outcomes[i] = o
	} else if len(p.outcomes) < maxFailures {
		p.outcomes = append(p.outcomes, o)
	}
}

// replaceInName replaces a separator in a test's name, but not in its parameters.
func replaceInName(test, from, to string) string {
	name, _, _ := strings.Cut(test, "[")
	return strings.ReplaceAll(name, from, to) + test[len(name):]
}
