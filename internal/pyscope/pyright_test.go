package pyscope_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"shadowlens/internal/pyscope"
)

// scenario is one change, with sources by absolute path.
type scenario struct {
	name          string
	before, after map[string]string
	changed       []string
}

// All the scenarios share one workspace, so that pyright runs only twice.
func TestTheScopeHoldsEveryFileWhoseFindingsChangeInPyright(t *testing.T) {
	root := realTempDir(t)
	leaks, sealed := readScenarios(t, root, "testdata/leaks.txtar"), readScenarios(t, root, "testdata/sealed.txtar")
	before, after := map[string]string{}, map[string]string{}
	for _, s := range slices.Concat(leaks, sealed) {
		maps.Copy(before, s.before)
		maps.Copy(after, s.after)
	}
	oldFindings, newFindings := runPyright(t, root, before), runPyright(t, root, after)
	program := pyscope.NewProgram([]string{root}, parseAll(before))

	// check returns the scope, and the untouched files whose findings changed.
	check := func(t *testing.T, s *scenario) (scope pyscope.Scope, affected []string) {
		changes := map[string]*pyscope.Module{}
		for _, file := range s.changed {
			changes[file] = parseAll(s.after)[file]
		}
		scope = pyscope.Reach(program, program.With(changes), s.changed)
		if scope.All {
			t.Error("the scope is everything")
		}
		for file := range s.before {
			if slices.Contains(s.changed, file) || slices.Equal(oldFindings[file], newFindings[file]) {
				continue
			}
			affected = append(affected, file)
			if !slices.Contains(scope.Files, file) {
				t.Errorf("%s is not in %v, but went from %q to %q", file, scope.Files, oldFindings[file], newFindings[file])
			}
		}
		return scope, affected
	}
	for _, s := range leaks {
		t.Run("leaks/"+s.name, func(t *testing.T) {
			if _, affected := check(t, s); len(affected) == 0 {
				t.Error("pyright shows no leak, so the case proves nothing")
			}
		})
	}
	for _, s := range sealed {
		t.Run("sealed/"+s.name, func(t *testing.T) {
			if scope, _ := check(t, s); !slices.Equal(scope.Files, s.changed) {
				t.Errorf("the scope is %v, want %v", scope.Files, s.changed)
			}
			if len(oldFindings[path.Join(root, s.name, "use.py")]) == 0 {
				t.Error("use.py has no findings, so it could show no leak")
			}
		})
	}
}

func readScenarios(t *testing.T, root, archive string) []*scenario {
	t.Helper()
	parsed, err := txtar.ParseFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	var scenarios []*scenario
	for _, entry := range parsed.Files {
		name, _, _ := strings.Cut(entry.Name, "/")
		if len(scenarios) == 0 || scenarios[len(scenarios)-1].name != name {
			scenarios = append(scenarios, &scenario{name: name, before: map[string]string{}, after: map[string]string{}})
		}
		s := scenarios[len(scenarios)-1]
		relative, state, _ := strings.Cut(entry.Name, " ")
		file := path.Join(root, relative)
		s.after[file] = string(entry.Data)
		if state == "" {
			s.before[file] = string(entry.Data)
			continue
		}
		s.changed = append(s.changed, file)
		if state == "deleted" {
			delete(s.after, file)
		}
	}
	return scenarios
}

// realTempDir resolves symbolic links, as pyright does in the paths that it reports.
func realTempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return path.Join(dir, "workspace")
}

// runPyright makes root hold exactly the sources, and returns the findings by file.
func runPyright(t *testing.T, root string, sources map[string]string) map[string][]string {
	t.Helper()
	if err := os.RemoveAll(root); err != nil {
		t.Fatal(err)
	}
	files := maps.Clone(sources)
	files[path.Join(root, "pyrightconfig.json")] = `{"pythonVersion": "3.12", "reportImportCycles": true}`
	for file, text := range files {
		if err := errors.Join(os.MkdirAll(path.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "pyright", "--outputjson")
	command.Dir = root
	output, runErr := command.Output() // it exits 1 for findings, so its output is what tells success
	var report struct {
		Findings []struct {
			File    string          `json:"file"`
			Message string          `json:"message"`
			Range   json.RawMessage `json:"range"`
		} `json:"generalDiagnostics"`
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatalf("running pyright: %v", errors.Join(runErr, err))
	}
	findings := map[string][]string{}
	for _, f := range report.Findings {
		findings[f.File] = append(findings[f.File], f.Message+strings.Join(strings.Fields(string(f.Range)), ""))
	}
	return findings
}
