package testoutput

import (
	"slices"
	"strings"
)

// verdict is pytest's FAILED or ERROR for one test, or for a file that it could not collect.
type verdict struct {
	file, test string
	isError    bool
	message    string // may be cut to the width of the terminal
}

func newVerdict(id string, isError bool) verdict {
	file, test, _ := strings.Cut(id, "::")
	return verdict{file: file, test: test, isError: isError}
}

// describes reports whether r can be the verdict's report. Namesakes come in the same order in both lists.
func (v verdict) describes(r *report) bool {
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

// readProgress takes the verdicts of -v, which are all there is if the run is killed.
func (p *pytest) readProgress(line string) {
	if !strings.Contains(line, ".py::") || strings.HasPrefix(line, "[gw") {
		return
	}
	if strings.HasSuffix(line, "%]") {
		line = strings.TrimRight(line[:max(strings.LastIndexByte(line, '['), 0)], " ")
	}
	if id, ok := strings.CutSuffix(line, " FAILED"); ok {
		p.record(newVerdict(id, false))
	} else if id, ok := strings.CutSuffix(line, " ERROR"); ok {
		p.record(newVerdict(id, true))
	}
}

func (p *pytest) readSummary(line string) {
	word, rest, _ := strings.Cut(line, " ")
	if word != "FAILED" && word != "ERROR" {
		return
	}
	// Parameters may hold the separator too. A split that gives a report's title is right;
	// failing that, take the first that does not leave the parameters open.
	var best verdict
	rest += " - "
	for end, tries := 0, 0; tries < 16; tries++ {
		i := strings.Index(rest[end:], " - ")
		if i < 0 {
			break
		}
		id := rest[:end+i]
		end += i + len(" - ")
		v := newVerdict(id, word == "ERROR")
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

func (p *pytest) record(v verdict) {
	// With -v, an inherited test is followed by the file that defines it.
	v.test, _, _ = strings.Cut(v.test, " <- ")
	i := slices.IndexFunc(p.verdicts, func(w verdict) bool {
		return w.file == v.file && w.test == v.test && w.isError == v.isError
	})
	if i >= 0 {
		p.verdicts[i] = v
	} else if len(p.verdicts) < maxFailures {
		p.verdicts = append(p.verdicts, v)
	}
}

// replaceInName replaces a separator in a test's name, but not in its parameters.
func replaceInName(test, from, to string) string {
	end := strings.IndexByte(test, '[')
	if end < 0 {
		end = len(test)
	}
	return strings.ReplaceAll(test[:end], from, to) + test[end:]
}
