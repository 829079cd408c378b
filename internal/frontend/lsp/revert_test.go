package lsp_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

const (
	notes        = "1\n2\n3\n4\n5\n6\n7\n"
	notesPatched = "1\ntwo\n3\n4\n5\n7\n"
)

func change(from, to fspath.Rel, before, after string) patch.Change {
	return patch.Change{OldPath: from, NewPath: to, Old: []byte(before), New: []byte(after)}
}

// patchSession has a server in this process, and a patch with every kind of change.
type patchSession struct {
	*fixture
	e       *lsptest.Editor
	service fakeService
	start   files
	changes []patch.Change
}

func newPatchSession(t *testing.T) *patchSession {
	start := files{"notes.txt": notes, "old.txt": "a\nb\nc\n", "gone.bin": "\xff\x00\r\nno end", "left": "l\n", "right": "r\n"}
	s, service, e := serveInProcess(t, start)
	return &patchSession{s, e, service, start, []patch.Change{
		change("notes.txt", "notes.txt", notes, notesPatched),
		change("old.txt", "dir/new.txt", "a\nb\nc\n", "a\nb\nC\n"),
		change("gone.bin", "", start["gone.bin"], ""),
		change("", "pkg/sub/made.txt", "", "made\n"),
		change("left", "right", "l\n", "l\n"),
		change("right", "left", "r\n", "r\n"),
	}}
}

// apply proposes the patch and applies it, and returns the notice.
func (s *patchSession) apply() string {
	s.t.Helper()
	s.service.states <- api.State{Proposals: []*api.Proposal{{ID: "p", Root: fspath.FromOS(s.root), Changes: s.changes}}}
	s.awaitProposals(1)
	equal(s.t, "apply", s.e.Execute(latest("apply")), "")
	s.awaitProposals(0)
	return s.e.Message()
}

func (s *patchSession) awaitProposals(n int) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); len(s.state().Proposals) != n; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("the server never had %d proposals", n)
		}
	}
}

func (s *patchSession) revert() string {
	s.t.Helper()
	equal(s.t, "revert", s.e.Execute(latest("revert")), "")
	return s.e.Message()
}

type appliedState struct {
	Proposals []struct{}
	Applied   []struct{ Outcome string }
	Status    struct{ Lines []string }
}

func (s *patchSession) state() (state appliedState) {
	s.e.Call("shadowlens/state", object{}, &state)
	return state
}

func (s *patchSession) outcome() string {
	if applied := s.state().Applied; len(applied) > 0 {
		return applied[0].Outcome
	}
	return ""
}

// tree holds every file, and "/" for each directory.
func (s *patchSession) tree() files {
	found := files{}
	testenv.Must(s.t, fs.WalkDir(os.DirFS(s.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = s.read(name)
		} else if name != "." {
			found[name] = "/"
		}
		return err
	}))
	return found
}

func (s *patchSession) move(from, to string) {
	testenv.Must(s.t, os.Rename(s.path(from), s.path(to)))
}

func TestRevertRestoresEveryKindOfChangeAndThePatchAppliesAgain(t *testing.T) {
	s := newPatchSession(t)
	testenv.Must(t, os.Chmod(s.path("gone.bin"), 0o700))
	contains(t, s.e.Execute(latest("revert")), "no applied patch")
	for range 2 {
		contains(t, s.apply(), "A code action reverts it")
		equal(t, "the outcome", s.outcome(), "Applied")
		actions := s.e.Actions(s.path("left"))
		action := actions[len(actions)-1]
		contains(t, action.Title, "Revert the patch by an agent (notes.txt, dir/new.txt")
		equal(t, "revert", s.e.Execute(action), "")
		contains(t, s.e.Message(), "Reverted the patch by an agent.")
		equal(t, "the tree", s.tree(), s.start)
		contains(t, s.e.Execute(action), "undone already")
	}
	info, err := os.Stat(s.path("gone.bin"))
	testenv.Must(t, err)
	equal(t, "the mode", info.Mode().Perm(), 0o700)
}

func TestRevertFinishesAnUndoAndKeepsLaterWork(t *testing.T) {
	s := newPatchSession(t)
	s.apply()
	s.move("dir/new.txt", "old.txt")
	s.move("left", "swap")
	s.move("right", "left")
	s.move("swap", "right")
	work := files{"left": "l\nmine\n", "pkg/mine.txt": "mine\n"}
	s.write(work)
	s.write(files{"notes.txt": "top\n1\n2\n3\n4\n5\n7\nend\n", "old.txt": "mine\na\nb\nC\n", "pkg/sub/made.txt": ""})
	equal(t, "the outcome", s.outcome(), "Applied, undone in part")
	s.revert()

	want := files{"notes.txt": "top\n" + notes + "end\n", "old.txt": "mine\na\nb\nc\n", "pkg": "/", "gone.bin": s.start["gone.bin"], "right": "r\n"}
	maps.Copy(want, work)
	equal(t, "the tree", s.tree(), want)
}

func TestRevertRefusesWholeWhereWorkIsInTheWay(t *testing.T) {
	for _, c := range []struct{ name, text, reason string }{
		{"notes.txt", "1\ntwo!\n3\n4\n5\n7\n", "notes.txt has been edited at or beside line 2"},
		{"notes.txt", "1\ntwo\n3\n4\n5\nsix\n7\n", "notes.txt has been edited at or beside line 7"},
		{"pkg/sub/made.txt", "made\nmine\n", "made.txt has been edited since the patch created it"},
		{"old.txt", "mine\n", "old.txt "},
		{"gone.bin", "mine\n", "gone.bin "},
	} {
		t.Run(filepath.Base(c.name), func(t *testing.T) {
			s := newPatchSession(t)
			s.apply()
			applied := s.tree()
			s.e.Open(s.path(c.name), c.text)
			contains(t, s.e.Execute(latest("revert")), c.reason)
			equal(t, "the tree after unsaved work", s.tree(), applied)

			s.e.Close(s.path(c.name))
			s.write(files{c.name: c.text})
			applied[c.name] = c.text
			contains(t, s.e.Execute(latest("revert")), c.reason)
			equal(t, "the tree after saved work", s.tree(), applied)
		})
	}
}

func TestUnsavedFilesAreNamedUntilTheDiskAgreesWithTheEditor(t *testing.T) {
	s := newPatchSession(t)
	path := s.path("notes.txt")
	s.e.Open(path, "mine\n"+notes)
	contains(t, s.apply(), "Still to be saved, since agents read the disk: notes.txt.")
	equal(t, "before the editor reports the edit", s.outcome(), "Applied, not saved: notes.txt")
	contains(t, s.e.Execute(latest("revert")), "has not reported its text of notes.txt")

	s.e.Type(path, nil, s.e.Text(path))
	title := "⚠ Applied, not saved: notes.txt · Patch by an agent"
	equal(t, "the lenses", titles(s.e.Lenses(s.path("dir/new.txt"))), []string{"0 " + title, "0 Revert"})
	contains(t, strings.Join(s.state().Status.Lines, "\n"), title)
	s.write(files{"notes.txt": s.e.Text(path)})
	s.e.Type(path, nil, s.e.Text(path)+"later\n")
	equal(t, "after a save and more work", s.outcome(), "Applied")

	contains(t, s.revert(), "Still to be saved, since agents read the disk: notes.txt.")
	equal(t, "the buffer", s.e.Text(path), "mine\n"+notes+"later\n")
	s.e.Type(path, nil, s.e.Text(path))
	equal(t, "after the revert", s.outcome(), "Reverted, not saved: notes.txt")
	s.write(files{"notes.txt": s.e.Text(path)})
	equal(t, "after the last save", s.outcome(), "")
}

func TestTheBufferOfAFileThatIsGoneIsNotInThePatchsWay(t *testing.T) {
	s := newPatchSession(t)
	for _, name := range []string{"dir/new.txt", "pkg/sub/made.txt"} {
		s.write(files{name: "from\nbefore\n"})
		s.e.Open(s.path(name), s.read(name))
		s.state() // the server has seen the file once it answers
		testenv.Must(t, os.Remove(s.path(name)))
	}
	s.apply()
	equal(t, "the renamed file", s.read("dir/new.txt"), "a\nb\nC\n")
	equal(t, "the new file", s.e.Text(s.path("pkg/sub/made.txt")), "made\n")
}
