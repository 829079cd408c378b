package narrow_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/testenv"
)

// scenario is one change, with sources by absolute path.
type scenario struct {
	name, dir     string
	before, after map[string]string
	changed       []string
}

// All the scenarios of an archive share one workspace, so that pyright runs only twice.
func TestTheScopeHoldsEveryFindingThatChangesInPyright(t *testing.T) {
	testenv.NeedsTools(t, "pyright")
	t.Run("leaks", func(t *testing.T) { playArchive(t, "leaks", true, expectLeak) })
	t.Run("names", func(t *testing.T) { playArchive(t, "names", false, expectLeak) })
	t.Run("sealed", func(t *testing.T) {
		playArchive(t, "sealed", true, func(t *testing.T, s *scenario, scope narrow.Scope, before, _ findings) {
			if !slices.Equal(scope.Files, s.changed) {
				t.Errorf("the scope is %v, want %v", scope.Files, s.changed)
			}
			if len(before[path.Join(s.dir, "use.py")]) == 0 {
				t.Error("use.py has no findings, so it could show no leak")
			}
		})
	})
}

func expectLeak(t *testing.T, s *scenario, _ narrow.Scope, before, after findings) {
	for file := range s.before {
		if !slices.Equal(before.within(file, 1, math.MaxInt), after.within(file, 1, math.MaxInt)) {
			return
		}
	}
	t.Error("pyright shows no leak, so the case proves nothing")
}

// playArchive fails a scenario if a finding changes outside its scope. cycles turns on reportImportCycles.
func playArchive(t *testing.T, name string, cycles bool, expect func(*testing.T, *scenario, narrow.Scope, findings, findings)) {
	root := testenv.TempDir(t)
	scenarios := readScenarios(t, root, "testdata/"+name+".txtar")
	before, after := map[string]string{}, map[string]string{}
	for _, s := range scenarios {
		maps.Copy(before, s.before)
		maps.Copy(after, s.after)
	}
	settings := fmt.Sprintf(`"reportImportCycles": %t`, cycles)
	oldFindings, newFindings := runPyright(t, root, before, settings), runPyright(t, root, after, settings)
	libraries := narrow.NewReader(stdlib(t), nil)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			// A program of its own, since another case's names could widen the scope and so hide a fault.
			old, changes := parseAll(s.before), map[string]*narrow.Module{}
			for _, file := range s.changed {
				changes[file] = parseAll(s.after)[file]
			}
			for _, module := range slices.AppendSeq(slices.Collect(maps.Values(old)), maps.Values(parseAll(s.after))) {
				libraries.Want(module)
			}
			program := narrow.NewProgram([]string{root}, old)
			scope := narrow.Narrow(t.Context(), program, program.With(changes), s.changed, narrow.Options{
				Libraries:     func() *narrow.LibraryFacts { return libraries.Read(t.Context(), math.MaxInt) },
				ReportsCycles: strings.Contains(s.name, "cycle"),
			})
			if scope.All {
				t.Error("the scope is everything")
			}
			same := func(what string, was, is []string) {
				if !slices.Equal(was, is) {
					t.Errorf("%s is out of the scope %v, but went from %q to %q", what, scope.Files, was, is)
				}
			}
			for file := range s.before {
				if !slices.Contains(scope.Files, file) {
					same(file, oldFindings.within(file, 1, math.MaxInt), newFindings.within(file, 1, math.MaxInt))
				}
				for _, f := range scope.Functions[file] {
					if !f.Reached {
						same(fmt.Sprintf("%s:%d", file, f.Before.FirstLine),
							oldFindings.within(file, f.Before.FirstLine, f.Before.LastLine), newFindings.within(file, f.After.FirstLine, f.After.LastLine))
					}
				}
			}
			expect(t, s, scope, oldFindings, newFindings)
		})
	}
}

// stdlib finds the stubs of the pyright that npm installs.
func stdlib(t *testing.T) string {
	t.Helper()
	program, err := exec.LookPath("pyright")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	dir := filepath.Join(filepath.Dir(program), "dist/typeshed-fallback/stdlib")
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

type located struct {
	line, column int
	message      string
}

// findings are by file.
type findings map[string][]located

// within describes the findings on some lines of a file, counting from the first of them.
func (f findings) within(file string, first, last int) (list []string) {
	for _, found := range f[file] {
		if first <= found.line && found.line <= last {
			list = append(list, fmt.Sprintf("%d:%d %s", found.line-first, found.column, found.message))
		}
	}
	slices.Sort(list)
	return list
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
			scenarios = append(scenarios, &scenario{name: name, dir: path.Join(root, name), before: map[string]string{}, after: map[string]string{}})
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

// runPyright makes root hold exactly the sources, and returns the findings by file.
func runPyright(t *testing.T, root string, sources map[string]string, settings string) findings {
	t.Helper()
	if err := os.RemoveAll(root); err != nil {
		t.Fatal(err)
	}
	files := maps.Clone(sources)
	files[path.Join(root, "pyrightconfig.json")] = `{"pythonVersion": "3.12", ` + settings + `}`
	for file, text := range files {
		testenv.WriteFile(t, file, text)
	}
	command := exec.CommandContext(t.Context(), "pyright", "--outputjson")
	command.Dir = root
	output, runErr := command.Output() // it exits 1 for findings, so its output is what tells success
	var report struct {
		Findings []struct {
			File    string `json:"file"`
			Message string `json:"message"`
			Range   struct{ Start struct{ Line, Character int } }
		} `json:"generalDiagnostics"`
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatalf("running pyright: %v", errors.Join(runErr, err))
	}
	found := findings{}
	for _, f := range report.Findings {
		found[f.File] = append(found[f.File], located{f.Range.Start.Line + 1, f.Range.Start.Character, f.Message})
	}
	return found
}
