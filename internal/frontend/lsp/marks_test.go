package lsp_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

func TestMarksComeWithAProposalFollowTheirLinesAndGoWithIt(t *testing.T) {
	s := newFixture(t, files{"lib.py": lib, "app.py": app + "old: int = ''\n"})
	e, path := s.editor(lsptest.Plain()), s.path("app.py")
	s.breakLib()
	mark := e.AwaitMarks(path, call)[0]
	equal(t, "the mark", []any{mark.Source, mark.Severity, mark.Code}, []any{"shadowlens", 2, "reportCallIssue"})
	contains(t, mark.Message, `Proposed patch: Argument missing for parameter "tax"`)
	hunk := mark.RelatedInformation[0].Location
	equal(t, "the hunk", hunk.URI+" "+hunk.Range.String(), lsptest.URI(s.path("lib.py"))+" 0:0-1:16")

	s.editor(lsptest.Capabilities{}).AwaitMarks(path, call)

	s.write(files{"app.py": "# saved\n" + app})
	e.AwaitMarks(path, "3:0-3:8")
	e.Open(path, "\n\n"+app)
	e.AwaitMarks(path, "4:0-4:8")
	e.Type(path, &lsptest.Range{}, "# 🙂\r\n")
	e.AwaitMarks(path, "5:0-5:8")
	e.Type(path, nil, strings.Replace(app, "total(1)", "total(1, 2)", 1))
	e.AwaitMarks(path)
	e.Close(path)
	e.AwaitMarks(path, "3:0-3:8")

	equal(t, "dismiss", e.Execute(latest("dismiss")), "")
	e.AwaitMarks(path)
	s.breakLib()
	e.AwaitMarks(path, "3:0-3:8")
	s.write(files{"lib.py": libBroken})
	e.AwaitMarks(path)
}

func TestColumnsAreInTheEncodingThatTheEditorChose(t *testing.T) {
	s := newFixture(t, files{"lib.py": lib, "app.py": "\ufefffrom lib import total; print('é🙂', total(1))\r\n"})
	s.breakLib()
	for encoding, want := range map[string]string{"utf-8": "0:39-0:47", "utf-16": "0:36-0:44", "utf-32": "0:35-0:43"} {
		s.editor(lsptest.Capabilities{Encoding: encoding}).AwaitMarks(s.path("app.py"), want)
	}
}

func TestMarksUseTheEditorsNamesAndItsPresentFolders(t *testing.T) {
	s := newFixture(t, files{"lib.py": lib, "app.py": app, "sub dir/é.py": app})
	link := filepath.Join(filepath.Dir(s.root), "my link")
	testenv.Must(t, os.Symlink(s.root, link))
	below := s.editorIn(lsptest.Plain(), filepath.Join(link, "sub dir"))
	moving := s.editorIn(lsptest.Plain(), t.TempDir())
	old := lsptest.Start(t, s.command("lsp"), lsptest.Capabilities{})
	old.Initialize(object{"rootUri": lsptest.URI(link) + "/"})
	folderless := s.editorIn(lsptest.Plain())
	folderless.Open(s.path("app.py"), app)
	s.breakLib()

	below.AwaitMarks(filepath.Join(link, "sub dir/é.py"), call)
	below.AwaitMarks(filepath.Join(link, "app.py"), call)
	old.AwaitMarks(filepath.Join(link, "app.py"), call)
	folderless.AwaitMarks(s.path("app.py"), call)

	equal(t, "lenses outside the folders", len(moving.Lenses(s.path("lib.py"))), 0)
	moving.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": lsptest.Folders(s.root)}})
	moving.AwaitMarks(s.path("app.py"), call)
	moving.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"removed": lsptest.Folders(s.root)}})
	moving.AwaitMarks(s.path("app.py"))
}

func TestLensesGiveAnHonestVerdictAboveTheFirstHunk(t *testing.T) {
	s := newFixture(t, files{"lib.py": "# top\n" + lib, "app.py": app, "notes.txt": "a\n"})
	e := s.editor(lsptest.Plain())
	e.Open(s.path("lib.py"), "# unsaved\n# top\n"+lib)
	for _, c := range []struct {
		file, content, mode, verdict string
		line                         uint32
	}{
		{"lib.py", "# top\n" + libBroken, "standard", "✗ 1 new error · Patch by command line", 2},
		{"lib.py", "# top\n" + libBroken, "quick", "? only the changed files were checked · Patch by command line: no new problems", 2},
		{"notes.txt", "b\n", "standard", "? nothing was checked · Patch by command line", 0},
	} {
		s.proposeTo(e, s.diff(files{c.file: c.content}), "--mode", c.mode)
		var titles []string
		for _, lens := range e.Lenses(s.path(c.file)) {
			titles = append(titles, lens.Command.Title)
			equal(t, "the line", lens.Range.Start.Line, c.line)
		}
		equal(t, "the lenses", titles, []string{c.verdict, "Preview", "Apply", "Verify", "Dismiss"})
	}
}

func TestAVerdictNamesWhatWasNotChecked(t *testing.T) {
	s := newFixture(t, files{"lib.py": lib, "app.py": app, "notes.txt": "a\n"})
	e := s.editor(lsptest.Plain())
	s.propose(s.diff(files{"lib.py": lib + "# more\n", "notes.txt": "b\n"}))
	awaitRefresh(t, e)
	equal(t, "the verdict", e.Lenses(s.path("notes.txt"))[0].Command.Title, "? not checked: notes.txt · Patch by command line: no new problems")
}

func TestAnAgentsCheckShowsAsProgressAndItsNameStaysText(t *testing.T) {
	s := newShop(t)
	can := lsptest.Plain()
	can.StateNotifications = true
	e := s.editor(can)
	s.propose(s.diff(files{"notes.txt": "so that the editor is known to be watching\n"}))
	awaitRefresh(t, e)
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "$(bug)\n[x](command:quit)"}, nil).
		Connect(t.Context(), &mcp.CommandTransport{Command: s.command("mcp")}, nil)
	testenv.Must(t, err)
	defer agent.Close()
	_, err = agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "validate_patch", Arguments: object{"patch_unified_diff": s.diff(files{"lib.py": libBroken})}})
	testenv.Must(t, err)

	const name = `\$(bug) [x] (command:quit)`
	e.Await("the check to begin and end", func(seen lsptest.Seen) bool {
		return slices.Contains(seen.Progress, "beginChecking a patch by "+name) && seen.Progress[len(seen.Progress)-1] == "end"
	})
	e.AwaitMarks(s.path("app.py"), call)
	contains(t, e.Lenses(s.path("lib.py"))[0].Command.Title, name)
	equal(t, "the actions of two proposals", len(e.Actions(s.path("app.py"))), 11)
	e.Await("the state", func(seen lsptest.Seen) bool { return strings.Contains(string(seen.State), `"errors":1`) })
}
