package lsp_test

import (
	"testing"

	"shadowlens/internal/frontend/lsp/lsptest"
)

func rename(from, to string) string {
	return "diff --git a/" + from + " b/" + to + "\nsimilarity index 100%\nrename from " + from + "\nrename to " + to + "\n"
}

func TestApplyEditsTheBufferAroundUnsavedWorkUnlessThatIsUnderAHunk(t *testing.T) {
	s := newShop(t)
	e, path := s.editor(lsptest.Plain()), s.path("lib.py")
	e.Open(path, lib+"# below\n")
	s.breakLib()
	e.AwaitMarks(s.path("app.py"), call)
	apply := e.Lenses(path)[2].Command

	e.Type(path, nil, "def total(price: int) -> int:\n    return price * 2\n")
	contains(t, e.Execute(apply), "lib.py has been edited at line 1")
	e.Type(path, nil, "# above\n"+lib+"# below\n")
	e.AnswerEdits(`{"applied":false,"failureReason":"[read-only](command:x)"}`)
	contains(t, e.Execute(apply), "declined: [read-only] (command:x)")
	e.AnswerEdits(`{"applied":false,"failureReason":"disk full","failedChange":1}`)
	contains(t, e.Execute(apply), "may be applied in part")

	e.IgnoreEdits()
	e.SendRaw(`{"jsonrpc":"2.0","id":"slow","method":"workspace/executeCommand","params":{"command":"shadowlens.apply"}}`)
	e.Await("the edit", func(seen lsptest.Seen) bool { return seen.Edits == 3 })
	contains(t, e.Execute(apply), "being applied already")
	e.Notify("$/cancelRequest", object{"id": "slow"})
	equal(t, "the cancelled command", e.Reply(`"slow"`, nil).Code, -32800)

	e.AnswerEdits("")
	equal(t, "apply", e.Execute(apply), "")
	contains(t, e.Message(), "Still to be saved, since agents read the disk: lib.py.")
	equal(t, "the buffer", e.Text(path), "# above\n"+libBroken+"# below\n")
	equal(t, "the disk", s.read("lib.py"), lib)
	contains(t, e.Execute(apply), "has ended")
	e.AwaitMarks(s.path("app.py"))
}

func TestABareApplyRefusesOnceEachPatchThatReplacedThePreviewedOne(t *testing.T) {
	s := newFixture(t, files{"notes.txt": "none\n"})
	e := s.editor(lsptest.Plain())
	propose := func(text string) { s.proposeTo(e, s.diff(files{"notes.txt": text})) }
	propose("first\n")
	equal(t, "preview", e.Execute(latest("preview")), "")
	e.Next("window/showDocument", &struct{}{})
	for _, text := range []string{"second\n", "third\n"} {
		propose(text)
		contains(t, e.Execute(latest("apply")), "not the patch that you last previewed")
		equal(t, "the file after a refusal", s.read("notes.txt"), "none\n")
	}
	equal(t, "the second try", e.Execute(latest("apply")), "")
	contains(t, e.Message(), "Applied the patch")
	equal(t, "the file", s.read("notes.txt"), "third\n")

	propose("fourth\n")
	equal(t, "a later patch", e.Execute(latest("apply")), "")
	contains(t, e.Message(), "Applied the patch")
}

func TestApplyCreatesRenamesAndDeletesInOneEdit(t *testing.T) {
	s := newFixture(t, files{"a.txt": "a\n", "b.txt": "b\n", "gone.txt": "gone\n", "old.txt": "1\n2\n", "run.sh": "true\n"})
	e := s.editor(lsptest.Plain())
	limited := s.editor(lsptest.Capabilities{ApplyEdit: true, DocumentChanges: true, LensRefresh: true})
	s.propose(rename("a.txt", "b.txt") + rename("b.txt", "a.txt") +
		rename("old.txt", "dir/new.txt") + "--- a/old.txt\n+++ b/dir/new.txt\n@@ -1,2 +1,2 @@\n 1\n-2\n+two\n" +
		"diff --git a/gone.txt b/gone.txt\ndeleted file mode 100644\n--- a/gone.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n" +
		"diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n" + s.diff(files{"made.txt": "made\n"}))
	awaitRefresh(t, e)
	awaitRefresh(t, limited)
	contains(t, limited.Execute(latest("apply")), "does not let a language server rename files")

	e.Open(s.path("gone.txt"), "gone\nunsaved\n")
	contains(t, e.Execute(latest("apply")), "the patch would delete it")
	e.Close(s.path("gone.txt"))
	e.Open(s.path("made.txt"), "mine\n")
	contains(t, e.Execute(latest("apply")), "made.txt has unsaved text in the editor")
	e.Close(s.path("made.txt"))

	equal(t, "apply", e.Execute(latest("apply")), "")
	contains(t, e.Message(), "make run.sh executable")
	for name, want := range (files{"a.txt": "b\n", "b.txt": "a\n", "gone.txt": "", "old.txt": "", "dir/new.txt": "1\ntwo\n", "made.txt": "made\n"}) {
		equal(t, name, s.read(name), want)
	}
	e.Await("exactly one edit", func(seen lsptest.Seen) bool { return seen.Edits == 1 })
}

func TestAnEditorWithFewCapabilitiesGetsPlainEditsOrAReason(t *testing.T) {
	s := newShop(t)
	bare, old := s.editor(lsptest.Capabilities{}), s.editor(lsptest.Capabilities{ApplyEdit: true})
	contains(t, bare.Execute(latest("apply")), "no patch is proposed")
	s.breakLib()
	bare.AwaitAnyMark()
	old.AwaitAnyMark()
	contains(t, bare.Execute(latest("apply")), "does not take edits")
	equal(t, "preview", bare.Execute(latest("preview")), "")
	contains(t, bare.Message(), "the preview is in "+s.runtimeDir)
	equal(t, "apply", old.Execute(old.Actions(s.path("app.py"))[1]), "")
	contains(t, old.Message(), "Applied the patch")
	equal(t, "lib.py", s.read("lib.py"), libBroken)
}
