package testoutput_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"shadowlens/internal/api"
	"shadowlens/internal/testenv"
	"shadowlens/internal/verify/testoutput"
)

var update = flag.Bool("update", false, "rewrite the expected failures in testdata")

// A project is a txtar file of sources and of runs. NAME.output has a command, after "$ ", and what the real tool
// printed, with $DIR for the project's directory. NAME.want has the failures.
type project struct {
	*txtar.Archive
	path, dir string
}

func projects(tb testing.TB, pattern string) []project {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", pattern+".txtar"))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no fixtures match %s: %v", pattern, err)
	}
	var all []project
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		files, err := txtar.FS(archive)
		if err != nil {
			tb.Fatal(err)
		}
		p := project{archive, path, tb.TempDir()}
		if err := os.CopyFS(p.dir, files); err != nil {
			tb.Fatal(err)
		}
		all = append(all, p)
	}
	return all
}

func (p project) file(name string) *txtar.File {
	return &p.Files[slices.IndexFunc(p.Files, func(f txtar.File) bool { return f.Name == name })]
}

func (p project) runs() (names []string) {
	for _, f := range p.Files {
		if name, ok := strings.CutSuffix(f.Name, ".output"); ok {
			names = append(names, name)
		}
	}
	return names
}

func (p project) run(name string) (command, output string) {
	command, output, _ = strings.Cut(string(p.file(name+".output").Data), "\n")
	return strings.TrimPrefix(command, "$ "), strings.ReplaceAll(output, "$DIR", p.dir)
}

func (p project) describe(output string) string {
	var b strings.Builder
	for _, f := range scan(p.dir, output) {
		source, _ := os.ReadFile(filepath.Join(p.dir, f.File))
		fmt.Fprintf(&b, "%s:%d:%d", f.File, f.Line, f.Column)
		if f.Test != "" {
			fmt.Fprintf(&b, " | %s, defined on %d", f.Test, testoutput.TestLine(string(source), f))
		}
		fmt.Fprintf(&b, " | %q\n", f.Message)
	}
	return b.String()
}

func scan(dir, output string) []api.TestFailure {
	s := testoutput.NewScanner(dir)
	for line := range strings.SplitSeq(output, "\n") {
		s.Line(line)
	}
	return s.Failures()
}

func TestRecordedOutputGivesItsFailures(t *testing.T) {
	for _, p := range projects(t, "*") {
		for _, name := range p.runs() {
			_, output := p.run(name)
			got, want := p.describe(output), p.file(name+".want")
			if *update {
				want.Data = []byte(got)
			}
			if diff := cmp.Diff(string(want.Data), got); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", p.path, name, diff)
			}
		}
		if *update {
			if err := os.WriteFile(p.path, txtar.Format(p.Archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestInstalledToolsGiveTheRecordedFailures(t *testing.T) {
	testenv.NeedsTools(t, "pytest", "go")
	for _, name := range []string{"pytest", "pytest-collection", "pytest-headless", "go-test"} {
		t.Run(name, func(t *testing.T) {
			p := projects(t, name)[0]
			command, _ := p.run("default")
			cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
			cmd.Dir = p.dir
			cmd.Env = append(os.Environ(), "GOFLAGS=") // -trimpath would take the real paths out of a stack
			output, err := cmd.CombinedOutput()
			if err == nil {
				t.Fatalf("%s passed:\n%s", command, output)
			}
			if diff := cmp.Diff(string(p.file("default.want").Data), p.describe(string(output))); diff != "" {
				t.Errorf("(-want +got):\n%s\nin:\n%s", diff, output)
			}
		})
	}
}

func TestGeneralFormsCountOnlyForTheProjectsFiles(t *testing.T) {
	dir, other := projects(t, "ruff")[0].dir, projects(t, "ruff")[0].dir
	if err := os.Symlink(other, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	got := scan(dir, strings.Join([]string{
		"absent.py:1: no", other + "/app.py:1: no", "../" + filepath.Base(other) + "/app.py:1: no", "link/app.py:1: no",
		"12:30:45: no", "app.py:1: warning: no", "app.py:1: UserWarning: no", "app.py:1: note: no",
		"./app.py:2: yes", dir + "/app.py:2: yes", "  app.py:3:4 - error: also",
	}, "\n"))
	want := []api.TestFailure{{File: "app.py", Line: 2, Message: "yes"}, {File: "app.py", Line: 3, Column: 4, Message: "error: also"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheFirstTwoHundredFailuresSurviveANoisyLog(t *testing.T) {
	s := testoutput.NewScanner(projects(t, "ruff")[0].dir)
	for i := range 20000 {
		s.Line(fmt.Sprintf("worker%d.log:1: started", i))
	}
	for i := range 600 {
		s.Line(fmt.Sprintf("app.py:%d: wrong", 1+i/2))
	}
	if got := s.Failures(); len(got) != 200 || got[199].Line != 200 {
		t.Errorf("got %d failures: %v", len(got), got)
	}
}

func TestOrdinaryLinesAllocateNothing(t *testing.T) {
	s := testoutput.NewScanner(t.TempDir())
	lines := []string{"", "compiling module", "12:30:45 INFO served: 200", "=== RUN   TestA", "--- PASS: TestA (0.00s)", "server.go:12: up"}
	if n := testing.AllocsPerRun(100, func() {
		for _, line := range lines {
			s.Line(line)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestATestIsToldFromOthersOfItsName(t *testing.T) {
	const (
		python = "class A:\n    def test_a(self): ...\nclass B:\n    async def test_a(self): ...\n    def test_b(self): ...\ndef test_a(): ...\n'''\ndef test_a(): ...\n'''\n"
		golang = "func TestAB(t *testing.T) {}\nfunc TestA(t *testing.T) {\n\tcases := []c{\n\t\t{name: \"a/b c\"},\n\t}\n}\nvar s = \"x\"\n"
		rust   = "fn t() {}\nmod a {\n    #[test]\n    fn t() {}\n}\nmod b {\n    #[tokio::test]\n    async fn t() {}\n}\n"
	)
	for _, c := range []struct {
		source, file, test string
		want               int
	}{
		{python, "a.py", "A::test_a[x::y.z]", 2},
		{python, "a.py", "B.test_a (i=1)", 4},
		{python, "a.py", "Heir::test_b", 5},
		{python, "", "test_a", 6},
		{python, "a.py", "test_c", 0},
		{golang, "a.go", "TestA/a/b_c", 4},
		{golang, "a.go", "TestA/x", 2},
		{rust, "a.rs", "outer::b::t", 8},
		{rust, "a.rs", "t", 0},
	} {
		if got := testoutput.TestLine(c.source, api.TestFailure{File: c.file, Test: c.test}); got != c.want {
			t.Errorf("%s: line %d, want %d", c.test, got, c.want)
		}
	}
}

func FuzzAnyOutputGivesWellFormedFailures(f *testing.F) {
	for _, p := range projects(f, "*") {
		for _, name := range p.runs() {
			_, output := p.run(name)
			f.Add(output[:min(len(output), 4096)])
		}
	}
	dir := projects(f, "pytest")[0].dir
	f.Fuzz(func(t *testing.T, output string) {
		found := scan(dir, output)
		for i, one := range found {
			if i >= 200 || slices.Index(found, one) != i || strings.ContainsAny(one.Message, "\r\n") {
				t.Errorf("failure %d is surplus or spans lines: %+v", i, one)
			}
			if _, err := os.Stat(filepath.Join(dir, one.File)); err != nil || one.File != "" && !filepath.IsLocal(one.File) {
				t.Errorf("not a file of the project: %+v", one)
			}
			if line := testoutput.TestLine(output, one); line < 0 || line > len(output) {
				t.Errorf("defined on line %d: %+v", line, one)
			}
		}
	})
}
