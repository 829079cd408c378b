package bench

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/testenv"
)

// testedPackage is a release that comes with its tests.
type testedPackage struct {
	name, version string
	needs         []string
	// tests is where the environment has them, if they are not in the package.
	tests string
	edits int
}

// BenchmarkAffected compares `verify --affected` with a whole run of pytest, on seeded faults in functions.
// A wrong verdict fails it, and so does blame for a test that a whole run does not find broken.
func BenchmarkAffected(b *testing.B) {
	for _, p := range []testedPackage{
		{name: "networkx", version: "3.7", needs: []string{"pytest"}, edits: 8},
		{name: "h2", version: "4.4.1", needs: []string{"pytest", "hypothesis"}, tests: "etc/conda/test-files/h2/1/tests", edits: 20},
	} {
		b.Run(p.name, p.mutate)
	}
}

func (t testedPackage) mutate(b *testing.B) {
	r, p := newRig(b), t.checkout(b)
	r.wholeRun(b, p) // it writes the bytecode
	old, whole := r.wholeRun(b, p)
	_, recording := r.verifyAffected(b, p, "")

	a := newAuthor(nil)
	var speedUps []float64
	found, total := 0, 0
	for range cmp.Or(*editCount, t.edits) {
		e := a.fault(p.files)
		listed, took := r.verifyAffected(b, p, diff(e.path, p.files[e.path], e.text))
		undo := p.apply(b, e)
		failed, _ := r.wholeRun(b, p)
		p.apply(b, undo)

		broken := slices.DeleteFunc(failed, func(id string) bool { return slices.Contains(old, id) })
		right := slices.DeleteFunc(slices.Clone(listed), func(id string) bool { return !slices.Contains(broken, id) })
		if len(right) < len(listed) || len(broken) > 0 && len(listed) == 0 {
			b.Errorf("%s in %s: %q were called broken, and a whole run finds %q", e.kind, e.path, listed, broken)
		}
		found += len(right)
		total += len(broken)
		speedUps = append(speedUps, whole/took)
		if testing.Verbose() {
			b.Logf("%5.1fx %6.0f ms, found %d of %d  %s in %s", whole/took, took, len(right), len(broken), e.kind, e.path)
		}
	}
	figure(b, whole, "whole-ms")
	figure(b, recording/whole, "recording/whole")
	figure(b, quantile(speedUps, 0.5), "median-speedup")
	figure(b, quantile(speedUps, 0.1), "p90-speedup")
	figure(b, 100*float64(found)/float64(total), "found-%")
}

// checkout lays the release out as a project. Its root comes first on the path, ahead of the installed copy.
func (t testedPackage) checkout(tb testing.TB) *project {
	tb.Helper()
	prefix := release(tb, t.name, t.version, t.needs...)
	p := &project{root: testenv.TempDir(tb), files: sources(tb, t.name, t.version)}
	testenv.Must(tb, os.CopyFS(filepath.Join(p.root, t.name), os.DirFS(filepath.Join(prefix, sitePackages, t.name))))
	if t.tests != "" {
		testenv.Must(tb, os.CopyFS(p.root+"/tests", os.DirFS(filepath.Join(prefix, t.tests))))
	}
	testenv.WriteFile(tb, p.root+"/pytest.ini", "[pytest]\n")
	run(tb, prefix+"/bin/python", "-m", "venv", "--without-pip", "--system-site-packages", p.root+"/.venv")
	return p
}

var failedTest = regexp.MustCompile(`(?m)^(?:FAILED|ERROR) (.+?)(?: - .*)?$`)

// wholeRun returns the tests that fail, and the milliseconds.
func (r *rig) wholeRun(tb testing.TB, p *project) (failed []string, took float64) {
	tb.Helper()
	pytest := exec.CommandContext(tb.Context(), p.root+"/.venv/bin/python", "-m", "pytest", "-q", "--tb=no", "--continue-on-collection-errors")
	pytest.Dir = p.root
	pytest.Env = r.environ
	start := time.Now()
	output, err := pytest.Output()
	took = milliseconds(time.Since(start))
	for _, match := range failedTest.FindAllStringSubmatch(string(output), -1) {
		failed = append(failed, match[1])
	}
	if err != nil && len(failed) == 0 {
		tb.Fatalf("pytest: %v\n%s", err, output)
	}
	return failed, took
}

// verifyAffected returns the tests that are called broken, and the milliseconds.
func (r *rig) verifyAffected(tb testing.TB, p *project, patch string) (broken []string, took float64) {
	tb.Helper()
	command := r.command(p.root, "verify", "--affected", "--json")
	if patch != "" {
		command.Args = append(command.Args, "--patch", "-")
		command.Stdin = strings.NewReader(patch)
	}
	start := time.Now()
	output, exit := command.Output()
	took = milliseconds(time.Since(start))
	var report struct {
		Tests struct{ Broken []struct{ ID string } }
	}
	if err := json.Unmarshal(output, &report); err != nil {
		tb.Fatalf("verify: %v\n%s", exit, output)
	}
	for _, test := range report.Tests.Broken {
		broken = append(broken, test.ID)
	}
	return broken, took
}

// fault returns an edit that makes a function outside the tests return before its last statement.
func (a *author) fault(files tree) edit {
	var faults []func() edit
	for _, path := range slices.Sorted(maps.Keys(files)) {
		source := files[path]
		for _, function := range functions(source) {
			start := function.Body[len(function.Body)-1].Span.Start
			indent := source[strings.LastIndexByte(source[:start], '\n')+1 : start]
			isStatement := !slices.Contains([]string{"elif", "else", "except", "finally"}, function.Body[len(function.Body)-1].Keyword)
			if isStatement && strings.TrimSpace(indent) == "" && !strings.Contains(path, "test") {
				faults = append(faults, func() edit {
					return edit{function.Name, path, source[:start] + "return None\n" + indent + source[start:]}
				})
			}
		}
	}
	return pick(a, faults)()
}
