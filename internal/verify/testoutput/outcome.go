package testoutput

import (
	"slices"
	"strings"
)

// outcome is pytest's FAILED or ERROR for one test, or for a file that it could not collect.
type outcome struct {
	file, test string
	isError    bool
	message    string // may be cut to the width of the terminal
}

func newOutcome(id string, isError bool) outcome {
	file, test, _ := strings.Cut(id, "::")
	return outcome{file: file, test: test, isError: isError}
}

// describes reports whether r can be the outcome's report. Tests of the same name come in the same order in both lists.
func (v outcome) describes(r *report) bool {
	switch {
	case r.isError != v.isError:
		return false
	case r.title == "":
		return strings.HasPrefix(r.message, strings.TrimSuffix(v.message, "..."))
	case v.test == "":
		return r.title == v.file
	}
	return r.title == replaceInName(v.test, "::", ".")
}

// readProgress takes the outcomes of -v, which are all there is if the run is killed.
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
		v := newOutcome(id, word == "ERROR")
		v.message = strings.TrimSuffix(rest[end:], " - ")
		if slices.ContainsFunc(p.reports, func(r *report) bool { return r.title != "" && v.describes(r) }) {
			best = v
			break
		}
		if best.file == "" && (!strings.Contains(v.test, "[") || strings.HasSuffix(id, "]")) {
			best = v
		}
	}
	if best.file != "" {
		p.record(best)
	}
}

func (p *pytest) record(v outcome) {
	// With -v, an inherited test is followed by the file that defines it.
	v.test, _, _ = strings.Cut(v.test, " <- ")
	i := slices.IndexFunc(p.outcomes, func(w outcome) bool {
		return w.file == v.file && w.test == v.test && w.isError == v.isError
	})
	if i >= 0 {
		p.outcomes[i] = v
	} else if len(p.outcomes) < maxFailures {
		p.outcomes = append(p.outcomes, v)
	}
}

// replaceInName replaces a separator in a test's name, but not in its parameters.
func replaceInName(test, from, to string) string {
	name, _, _ := strings.Cut(test, "[")
	return strings.ReplaceAll(name, from, to) + test[len(name):]
}
