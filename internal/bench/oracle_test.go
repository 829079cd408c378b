package bench

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
)

// fact is a finding, as far as the command lines and a report can be compared.
type fact struct {
	Source              finding.Source
	File, Code, Message string
	Line                int
}

func newFact(source finding.Source, file, code, message string, line int) fact {
	return fact{source, file, code, strings.Join(strings.Fields(message), " "), line}
}

// oracle runs the command lines on a project of its own. It shares no code with the product's checkers.
type oracle struct {
	*project
	// premises is all that an answer depends on, besides the sources.
	premises []string
	// wholeTimes has the milliseconds of each whole run of pyright.
	wholeTimes []float64
}

func newOracle(tb testing.TB, p *project) *oracle {
	tb.Helper()
	settings, err := os.ReadFile(p.root + "/pyproject.toml")
	testenv.Must(tb, err)
	o := &oracle{project: p, premises: []string{string(settings)}}
	for _, tool := range []string{"pyright", "ruff", "python3"} {
		o.premises = append(o.premises, string(o.output(tb, tool, "--version")))
	}
	installed, err := filepath.Glob(p.root + "/.venv/lib/python3*/site-packages/*")
	testenv.Must(tb, err)
	for _, path := range installed {
		o.premises = append(o.premises, filepath.Base(path))
	}
	return o
}

func (o *oracle) output(tb testing.TB, tool string, args ...string) []byte {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), tool, args...)
	cmd.Dir = o.root
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok {
		testenv.Must(tb, err)
	} else if exit.ExitCode() != 1 { // which says that there are findings
		tb.Fatalf("%s: %v\n%s\n%.2000s", tool, err, exit.Stderr, output)
	}
	return output
}

// pyright checks the files in the order given, or else the whole project.
func (o *oracle) pyright(tb testing.TB, files ...string) (facts []fact) {
	tb.Helper()
	var result struct {
		GeneralDiagnostics []struct {
			File, Rule, Message string
			Range               struct{ Start struct{ Line int } }
		}
	}
	args := append([]string{"--outputjson", "--pythonpath", o.root + "/.venv/bin/python"}, files...)
	var output []byte
	took := timed(func() { output = o.output(tb, "pyright", args...) })
	if len(files) == 0 {
		o.wholeTimes = append(o.wholeTimes, took)
	}
	testenv.Must(tb, json.Unmarshal(output, &result))
	for _, d := range result.GeneralDiagnostics {
		facts = append(facts, newFact("pyright", strings.TrimPrefix(d.File, o.root+"/"), d.Rule, d.Message, d.Range.Start.Line+1))
	}
	return facts
}

func (o *oracle) ruff(tb testing.TB) (facts []fact) {
	tb.Helper()
	var result []struct {
		Filename, Code, Message string
		Location                struct{ Row int }
	}
	testenv.Must(tb, json.Unmarshal(o.output(tb, "ruff", "check", "--no-cache", "--output-format=json"), &result))
	for _, d := range result {
		facts = append(facts, newFact("ruff", strings.TrimPrefix(d.Filename, o.root+"/"), d.Code, d.Message, d.Location.Row))
	}
	return facts
}

// timePyright makes sure of three timed runs, or of one that is long. Every ratio rests on their median.
// The runs that give right answers are timed too, but all of those may be cached.
func (o *oracle) timePyright(tb testing.TB) {
	tb.Helper()
	const runs, longMilliseconds = 3, 20_000
	o.facts(tb)
	for len(o.wholeTimes) == 0 || len(o.wholeTimes) < runs && o.wholeTimes[0] < longMilliseconds {
		o.pyright(tb)
	}
}

// facts returns what ruff says of the project as it stands, and pyright of the files or else of all.
func (o *oracle) facts(tb testing.TB, files ...string) []fact {
	tb.Helper()
	return cached(tb, []any{o.premises, o.files, files}, func() []fact { return append(o.pyright(tb, files...), o.ruff(tb)...) })
}
