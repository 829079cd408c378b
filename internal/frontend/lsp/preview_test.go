package lsp_test

import (
	"os"
	"path/filepath"
	"testing"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

const newModule = "import lib\n\nlib.total()\n"

func TestANewFileIsReachedByACodeActionAndPreviewedReadOnly(t *testing.T) {
	s := newShop(t)
	e := s.editor(lsptest.Plain())
	s.propose(s.diff(files{"new.py": newModule}))
	awaitRefresh(t, e)
	equal(t, "preview", e.Execute(e.Actions(s.path("app.py"))[0]), "")
	var shown struct{ URI string }
	e.Next("window/showDocument", &shown)
	path := lsptest.Path(shown.URI)
	content, err := os.ReadFile(path)
	testenv.Must(t, err)
	info, err := os.Stat(path)
	testenv.Must(t, err)
	equal(t, "the preview", []any{info.Name(), info.Mode(), string(content)}, []any{"new.py", os.FileMode(0o400), newModule})
	equal(t, "the severity", e.AwaitMarks(path, "2:0-2:11")[0].Severity, 1)

	equal(t, "apply from the preview", e.Execute(e.Lenses(path)[1].Command), "")
	contains(t, e.Message(), "Applied the patch")
	equal(t, "new.py", s.read("new.py"), newModule)
	e.AwaitMarks(path)
	e.Notify("exit", nil)
	e.ExitStatus()
	left, err := filepath.Glob(filepath.Join(s.runtimeDir, "scratch", "preview-*"))
	testenv.Must(t, err)
	equal(t, "previews left behind", len(left), 0)
}

func TestOurOwnClientsGetTextsStateAndHealth(t *testing.T) {
	s := newShop(t)
	e := s.editor(lsptest.Capabilities{ClientPreview: true})
	s.propose(s.diff(files{"lib.py": libBroken, "new.py": newModule}))
	e.AwaitAnyMark()

	var state struct {
		Proposals []struct {
			ID, Author, Decision string
			Files                []struct {
				Findings []struct{ Location *lsptest.Location }
			}
		}
	}
	e.Call("shadowlens/state", nil, &state)
	p := state.Proposals[0]
	equal(t, "the proposal", []string{p.Author, p.Decision}, []string{"command line", "revise_patch"})
	equal(t, "the place of a new file's finding", p.Files[1].Findings[0].Location, nil)
	equal(t, "the place of a real file's finding", p.Files[2].Findings[0].Location.Range.String(), call)

	var preview struct {
		Files []struct {
			Path, OldURI, Status, Original, Patched string
			Diagnostics                             []lsptest.Diagnostic
		}
	}
	e.Call("shadowlens/preview", object{"proposalId": p.ID}, &preview)
	var got [][]any
	for _, f := range preview.Files {
		got = append(got, []any{f.Path, f.OldURI, f.Status, f.Original, f.Patched, len(f.Diagnostics)})
	}
	equal(t, "the files", got, [][]any{
		{"lib.py", lsptest.URI(s.path("lib.py")), "modified", lib, libBroken, 0},
		{"new.py", "", "created", "", newModule, 1},
		{"app.py", lsptest.URI(s.path("app.py")), "untouched", app, app, 1},
	})
	contains(t, e.Try("shadowlens/preview", object{"proposalId": "x"}, nil).Message, "has ended")
	contains(t, e.Try("shadowlens/preview", object{"path": "../x"}, nil).Message, "has no file")

	equal(t, "preview", e.Execute(e.Lenses(s.path("lib.py"))[1].Command), "")
	var asked map[string]string
	e.Next("shadowlens/showPreview", &asked)
	equal(t, "the notification", asked, files{"proposalId": p.ID, "path": "lib.py"})

	var health struct {
		Folders []struct {
			Tools map[string]struct{ Available bool }
		}
	}
	e.Call("shadowlens/health", nil, &health)
	equal(t, "ruff is available", health.Folders[0].Tools["ruff"].Available, true)
}
