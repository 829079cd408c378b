package bench

import (
	"context"
	"encoding/json"
	"fmt"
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
	title, name, version string
	needs                []string
	// tests is where the environment has them, if they are not in the package.
	tests string
	// folders, if there are any, are the only ones whose tests run and whose code gets faults.
	folders []string
	options string
	faults  int
}

// BenchmarkAffected compares `verify --affected` with a whole run of pytest, on seeded faults in functions.
// A wrong verdict fails it, and so does blame for a test that a whole run does not find broken.
func BenchmarkAffected(b *testing.B) {
	whole := testedPackage{title: "networkx 3.7", name: "networkx", version: "3.7", needs: []string{"pytest"}, faults: 8}
	part := whole
	part.title = "networkx 3.7, classes and generators"
	part.folders = []string{"networkx/classes", "networkx/generators"}
	part.faults = 5
	b.Run("networkx-part", part.mutate)
	b.Run("h2", testedPackage{
		title: "h2 4.4.1", name: "h2", version: "4.4.1", needs: []string{"pytest", "hypothesis"}, faults: 3,
		tests: "etc/conda/test-files/h2/1/tests",
		// That profile has no deadlines and no chance, so a test's outcome depends on the code alone.
		options: "--hypothesis-profile=ci",
	}.mutate)
	if *thorough {
		b.Run("networkx-whole", whole.mutate)
	}
}

func (t testedPackage) mutate(b *testing.B) {
	r := newRig(b)
	p := t.checkout(b)
	truth := t.checkout(b)                            // what whole runs leave behind must not count as a change
	r.wholeRun(b, truth, time.Hour, "--collect-only") // it writes the bytecode
	var old outcome
	whole := timed(func() { old = r.wholeRun(b, truth, time.Hour) })
	_, recording := r.verifyAffected(b, p, "")

	a := newAuthor(nil)
	var times []float64
	var rightVerdicts, found, total int
	for len(times) < editsOr(t.faults) {
		e := a.fault(p.files, t.folders)
		now := cached(b, []any{t.name, t.version, t.settings(), e.path, e.text}, func() outcome {
			defer truth.apply(b, truth.apply(b, e))
			return r.wholeRun(b, truth, time.Minute+4*time.Duration(whole)*time.Millisecond)
		})
		if now.Hung {
			continue // There is no right answer to compare with.
		}
		listed, took := r.verifyAffected(b, p, diff(e.path, p.files[e.path], e.text))

		broken := slices.DeleteFunc(now.Failed, func(id string) bool { return slices.Contains(old.Failed, id) })
		right := count(listed, func(id string) bool { return slices.Contains(broken, id) })
		if right < len(listed) || len(broken) > 0 && len(listed) == 0 {
			b.Errorf("%s in %s: %q were called broken, and a whole run finds %q", e.kind, e.path, listed, broken)
		} else {
			rightVerdicts++
		}
		found += right
		total += len(broken)
		times = append(times, took)
		if testing.Verbose() {
			b.Logf("%6.0f ms, found %d of %d  %s in %s", took, right, len(broken), e.kind, e.path)
		}
	}
	beside := func(ms float64) string { return fmt.Sprintf("%s (%s)", asTime(ms), asRatio(whole/ms)) }
	publish(b, "affected",
		cell{"Suite", t.title},
		cell{"A whole run", asTime(whole)},
		cell{"Recording", asTime(recording)},
		cell{"Right verdicts", outOf(rightVerdicts, len(times))},
		cell{"Broken tests found", outOf(found, total)},
		cell{"Median", beside(quantile(times, 0.5))},
		cell{"Worst", beside(quantile(times, 1))})
}

func (t testedPackage) settings() string {
	return fmt.Sprintf("[pytest]\naddopts = %s\ntestpaths = %s\n", t.options, strings.Join(t.folders, " "))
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
	testenv.WriteFile(tb, p.root+"/pytest.ini", t.settings())
	run(tb, prefix+"/bin/python", "-m", "venv", "--without-pip", "--system-site-packages", p.root+"/.venv")
	return p
}

var failedTest = regexp.MustCompile(`(?m)^(?:FAILED|ERROR) (.+?)(?: - .*)?$`)

// outcome is how a whole run of pytest ended.
type outcome struct {
	Failed []string
	Hung   bool
}

func (r *rig) wholeRun(tb testing.TB, p *project, limit time.Duration, options ...string) (o outcome) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), limit)
	defer cancel()
	args := append([]string{"-m", "pytest", "-q", "--tb=no", "--continue-on-collection-errors"}, options...)
	pytest := exec.CommandContext(ctx, p.root+"/.venv/bin/python", args...)
	pytest.Dir = p.root
	pytest.Env = r.environ
	output, err := pytest.Output()
	if ctx.Err() != nil {
		return outcome{Hung: true}
	}
	for _, match := range failedTest.FindAllStringSubmatch(string(output), -1) {
		o.Failed = append(o.Failed, match[1])
	}
	if err != nil && len(o.Failed) == 0 {
		tb.Fatalf("pytest: %v\n%s", err, output)
	}
	return o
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
// If there are folders, it is in one of them.
func (a *author) fault(files tree, folders []string) edit {
	var faults []func() edit
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if len(folders) > 0 && !slices.Contains(folders, filepath.Dir(path)) {
			continue
		}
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
