package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/python/references"
	"shadowlens/internal/python/ruff"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/testenv"
)

const pyrightSource finding.Source = "pyright"

// oracle asks git and the two command lines what a patch does, and shares no code with the product.
// It remembers the findings of each state of the disk.
type oracle map[string][]finding.Finding

// confirm checks that the reply's findings are real, and that they account for the whole difference.
func (o oracle) confirm(t *testing.T, s *fixture, st step, report *reply.Report) {
	t.Helper()
	if !finished(report) || len(report.Impact.Introduced) < report.Impact.IntroducedCount {
		return
	}
	if st.batchTool != "" {
		confirmBatch(t, s, st, report)
		return
	}
	relevant := func(findings []finding.Finding) []finding.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
			isUncompared := f.Source == uv.Name || f.Source == references.Name || f.Code == "unformatted" || slices.Contains(st.unlike, f.Source)
			return isUncompared || st.Patch == nil && !slices.Contains(st.ChangedFiles, string(f.File))
		})
	}
	var before, after []finding.Finding
	if st.Patch == nil {
		after = relevant(o.findings(t, s, st, ""))
	} else {
		patch := st.Patch
		if report.Impact.NormalizedPatch != nil {
			patch = report.Impact.NormalizedPatch
		}
		before, after = relevant(o.findings(t, s, st, "")), relevant(o.findings(t, s, st, *patch))
	}

	// without returns the messages of the findings that the reply does not list.
	without := func(all, listed []finding.Finding) (rest []string) {
		for _, f := range relevant(listed) {
			i := slices.IndexFunc(all, func(other finding.Finding) bool {
				return finding.ByPosition(f, other) == 0 && f.Range == other.Range && f.Severity == other.Severity
			})
			if i < 0 {
				t.Errorf("%s: no command line says %+v; they say %+v", st.title, f, all)
				continue
			}
			all = slices.Delete(all, i, i+1)
		}
		for _, f := range all {
			rest = append(rest, f.Code+" "+strings.Map(withoutDigits, f.Message))
		}
		return slices.Sorted(slices.Values(rest))
	}
	diff := cmp.Diff(without(before, plain(report.Impact.Fixed)), without(after, plain(report.Impact.Introduced)))
	if diff != "" && report.Mode != config.Quick {
		t.Errorf("%s: the answer leaves out (-fixed +introduced):\n%s", st.title, diff)
	}
}

// withoutDigits hides the line numbers that some messages quote.
func withoutDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

// findings runs both command lines in a copy of the fixture, to which git has applied the patch.
func (o oracle) findings(t *testing.T, s *fixture, st step, patch string) []finding.Finding {
	t.Helper()
	state := fmt.Sprint(listTree(t, s.top), patch, st.unlike, st.typeChecker, st.linter)
	if known, ok := o[state]; ok {
		return known
	}
	top, root := patchedCopy(t, s, st, patch)
	typeChecker := pyrightSource
	if st.typeChecker != "" {
		typeChecker = st.typeChecker
	}
	var found []finding.Finding
	if !slices.Contains(st.unlike, pyrightSource) {
		found = pyrightSays(t, typeChecker, root)
	}
	if !slices.Contains(st.unlike, ruff.Name) {
		found = append(found, ruffSays(t, strings.ReplaceAll(st.linter, s.top, top), root)...)
	}
	found = slices.DeleteFunc(found, func(f finding.Finding) bool { return !strings.HasPrefix(string(f.File), root+"/") })
	for i, f := range found {
		found[i].File, found[i].Message = fspath.Rel(strings.TrimPrefix(string(f.File), root+"/")), strings.ReplaceAll(f.Message, top, s.top)
	}
	o[state] = found
	return found
}

// patchedCopy copies the fixture, and has git apply the patch there.
func patchedCopy(t *testing.T, s *fixture, st step, patch string) (top, root string) {
	t.Helper()
	entries := listTree(t, s.top)
	top = testenv.TempDir(t)
	relocate := strings.NewReplacer(s.top, top).Replace
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		switch e := entries[path]; {
		case e.Mode.IsDir():
			testenv.Must(t, os.MkdirAll(relocate(path), 0o700))
		case e.Mode&fs.ModeSymlink != 0:
			testenv.Must(t, os.Symlink(relocate(e.Content), relocate(path)))
		case e.Mode.IsRegular():
			testenv.Must(t, os.WriteFile(relocate(path), []byte(relocate(e.Content)), e.Mode.Perm()))
		}
	}
	root = relocate(s.root)
	if patch != "" {
		file := filepath.Join(t.TempDir(), "patch")
		testenv.Must(t, os.WriteFile(file, []byte(relocate(patch)), 0o600))
		if output, err := commandIn(root, "git", "apply", "--unidiff-zero", file).CombinedOutput(); err != nil {
			t.Fatalf("%s: git apply: %v\n%s", st.title, err, output)
		}
	}
	return top, root
}

func commandIn(dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	return command
}

// decodeOutput runs a checker, whose exit status 1 means only that it has findings.
func decodeOutput(t *testing.T, command *exec.Cmd, into any) {
	t.Helper()
	var complaint strings.Builder
	command.Stderr = &complaint
	output, err := command.Output()
	if code := command.ProcessState.ExitCode(); code != 0 && code != 1 {
		t.Fatalf("%s: %v\n%s", command, err, &complaint)
	}
	output = output[max(bytes.IndexAny(output, "[{"), 0):] // basedpyright may first say that its baseline file is out of date
	testenv.Must(t, json.Unmarshal(output, into))
}

// interpreter returns a real Python that sees the packages of the workspace's .venv, which may be a pretended one.
func interpreter(t *testing.T, root string) string {
	t.Helper()
	own := root + "/.venv/bin/python"
	if base, _ := os.Readlink(own); base == testenv.Checker(t, "python") {
		return own
	}
	venv := t.TempDir()
	testenv.Must(t, commandIn(venv, "python3", "-m", "venv", "--without-pip", ".").Run())
	pretended, _ := filepath.Glob(root + "/.venv/lib/*/site-packages")
	actual, _ := filepath.Glob(venv + "/lib/*/site-packages")
	for _, dir := range pretended {
		testenv.Must(t, os.WriteFile(actual[0]+"/workspace.pth", fmt.Appendf(nil, "import site; site.addsitedir(%q)\n", dir), 0o600))
	}
	return venv + "/bin/python"
}

func pyrightSays(t *testing.T, tool finding.Source, root string) (found []finding.Finding) {
	t.Helper()
	type position struct{ Line, Character int }
	var output struct {
		GeneralDiagnostics []struct {
			File, Severity, Message, Rule string
			Range                         struct{ Start, End position }
		}
	}
	args := []string{"--outputjson", "--pythonpath", interpreter(t, root)}
	if tool != pyrightSource {
		args = append(args, "--baselinemode", "discard")
	}
	decodeOutput(t, commandIn(root, string(tool), args...), &output)
	for _, d := range output.GeneralDiagnostics {
		source, err := os.ReadFile(d.File)
		testenv.Must(t, err)
		column := func(at position) int {
			units := utf16.Encode([]rune(strings.Split(string(source)+"\n", "\n")[at.Line]))
			before := string(utf16.Decode(units[:min(at.Character, len(units))]))
			return len([]rune(strings.TrimPrefix(before, "\uFEFF"))) + max(at.Character-len(units), 0) + 1
		}
		found = append(found, finding.Finding{
			Source: tool, Severity: finding.Severity(strings.TrimSuffix(d.Severity, "rmation")),
			Code: d.Rule, Message: d.Message, File: fspath.Rel(d.File),
			Range: finding.Range{
				StartLine: d.Range.Start.Line + 1, StartColumn: column(d.Range.Start),
				EndLine: d.Range.End.Line + 1, EndColumn: column(d.Range.End),
			},
		})
	}
	return found
}

// ruffSays asks the project's own ruff, or for "" the one on PATH.
func ruffSays(t *testing.T, program, root string) (found []finding.Finding) {
	t.Helper()
	args := []string{"check", "--no-cache", "--output-format", "json"}
	if program == "" {
		program = "ruff"
		if settings, _ := commandIn(root, program, "check", "--show-settings").Output(); !strings.Contains(string(settings), "Settings path:") {
			args = append(args, "--select", "E9,F")
		}
	}
	type position struct{ Row, Column int }
	var output []struct {
		Filename, Code, Message string
		Start                   position `json:"location"`
		End                     position `json:"end_location"`
	}
	decodeOutput(t, commandIn(root, program, args...), &output)
	for _, d := range output {
		found = append(found, finding.Finding{
			Source: ruff.Name, Severity: finding.Warning, Code: d.Code, Message: d.Message, File: fspath.Rel(d.Filename),
			Range: finding.Range{StartLine: d.Start.Row, StartColumn: d.Start.Column, EndLine: d.End.Row, EndColumn: d.End.Column},
		})
	}
	return found
}
