package lsp_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

func TestRequestsAreServedOnlyBetweenInitializeAndShutdown(t *testing.T) {
	s := newFixture(t, nil)
	e := lsptest.Start(t, s.command("lsp"), lsptest.Capabilities{})
	equal(t, "before initialize", e.Try("shadowlens/state", nil, nil).Code, -32002)
	e.Call("initialize", object{"processId": math.MaxInt32, "rootUri": "", "capabilities": object{"workspace": []int{}, "window": true}}, nil)
	equal(t, "a second initialize", e.Try("initialize", object{}, nil).Code, -32600)
	e.Notify("initialized", object{})
	e.Call("shutdown", nil, nil)
	equal(t, "after shutdown", e.Try("shadowlens/state", nil, nil).Code, -32600)
	e.Notify("exit", nil)
	equal(t, "the exit status", e.ExitStatus(), 0)

	abrupt := s.editor(lsptest.Plain())
	abrupt.Notify("exit", nil)
	equal(t, "the exit status without shutdown", abrupt.ExitStatus(), 1)
}

func TestABadMessageCostsThatRequestOnly(t *testing.T) {
	s := newShop(t)
	e := s.editor(lsptest.Plain())
	e.SendRaw(`{"jsonrpc":`)
	equal(t, "broken JSON", e.Reply("null", nil).Code, -32700)
	equal(t, "an unknown method", e.Try("textDocument/hover", object{}, nil).Code, -32601)
	equal(t, "bad params", e.Try("textDocument/codeLens", object{"textDocument": 1}, nil).Code, -32602)
	equal(t, "an unknown command", e.Try("workspace/executeCommand", latest("x"), nil).Code, -32602)
	e.Notify("$/unknown", nil)
	e.Notify("textDocument/didChange", object{"textDocument": object{"uri": "untitled:1"}, "contentChanges": []object{}})
	e.Open(s.path("lib.py"), lib)
	e.Notify("textDocument/didChange", object{"textDocument": object{"uri": lsptest.URI(s.path("lib.py"))}, "contentChanges": "?"})

	s.breakLib()
	e.AwaitMarks(s.path("app.py"), call)
	contains(t, e.Execute(latest("apply")), "close and reopen")
	e.Type(s.path("lib.py"), nil, lib)
	equal(t, "apply after the whole text came", e.Execute(latest("apply")), "")
	contains(t, e.Message(), "Applied the patch")
}

func TestTheServerEndsWithItsEditor(t *testing.T) {
	s := newFixture(t, nil)
	parent := exec.Command("sleep", "600")
	testenv.Must(t, parent.Start())
	defer parent.Process.Kill() //nolint:errcheck // it is dead unless the test has failed
	byParams := lsptest.Start(t, s.command("lsp"), lsptest.Capabilities{})
	byParams.Initialize(object{"processId": parent.Process.Pid})
	byFlag := lsptest.Start(t, s.command("lsp", "--clientProcessId="+strconv.Itoa(parent.Process.Pid)), lsptest.Capabilities{})
	byFlag.Initialize(object{})
	testenv.Must(t, parent.Process.Kill())
	_ = parent.Wait()
	equal(t, "the exit statuses", []int{byParams.ExitStatus(), byFlag.ExitStatus()}, []int{1, 1})
}

func TestPythonFoldersAreWarmedAsTheEditorOpensThem(t *testing.T) {
	s := newFixture(t, files{"first/lib.py": lib, "second/lib.py": lib, "prose/notes.txt": "a\n"})
	awaitBackends := func(want ...string) {
		t.Helper()
		var got []string
		for deadline := time.Now().Add(time.Minute); !slices.Equal(got, want) && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			out, _ := s.command("daemon", "status", "--json").Output() // it fails until the daemon runs
			var status struct{ Backends []struct{ Workspace string } }
			_ = json.Unmarshal(out, &status)
			got = nil
			for _, backend := range status.Backends {
				got = append(got, backend.Workspace)
			}
		}
		equal(t, "the warm workspaces", got, want)
	}
	e := s.editorIn(lsptest.Plain(), s.path("prose"), s.path("first"))
	awaitBackends(s.path("first"))
	e.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": lsptest.Folders(s.path("second"))}})
	awaitBackends(s.path("first"), s.path("second"))
}

func TestTheUserIsToldWhenThereIsNoDaemon(t *testing.T) {
	s := newFixture(t, nil)
	// A directory in the socket's place stands in for a sandbox that forbids sockets.
	testenv.Must(t, os.MkdirAll(s.runtimeDir+"/daemon.sock/occupied", 0o700))
	defer os.RemoveAll(s.runtimeDir + "/daemon.sock")
	contains(t, s.editor(lsptest.Plain()).Message(), "daemon")
}

func TestNeovimShowsPreviewsAndAppliesAProposal(t *testing.T) {
	testenv.NeedsTools(t, "nvim")
	script, err := os.ReadFile("testdata/neovim.lua")
	testenv.Must(t, err)
	s := newFixture(t, files{"lib.py": lib, "app.py": app, "old.txt": "old\n", "empty.txt": "", "../neovim.lua": string(script)})
	s.propose(s.diff(files{"lib.py": libBroken, "new.py": "x = 1\n"}) + rename("old.txt", "new.txt") +
		"diff --git a/empty.txt b/empty.txt\n--- a/empty.txt\n+++ b/empty.txt\n@@ -0,0 +1 @@\n+full\n")
	home := t.TempDir()
	nvim := exec.CommandContext(t.Context(), "nvim", "--clean", "-n", "--headless", "-l", "../neovim.lua", "shadowlens")
	nvim.Dir = s.root
	nvim.Env = s.command().Env
	nvim.Env = append(nvim.Env, "XDG_STATE_HOME="+home, "XDG_CACHE_HOME="+home)
	if out, err := nvim.CombinedOutput(); err != nil {
		t.Fatalf("nvim: %v\n%s", err, out)
	}
	for name, want := range (files{"lib.py": "# unsaved\n" + libBroken, "new.py": "x = 1\n", "new.txt": "old\n", "old.txt": "", "empty.txt": "full\n"}) {
		equal(t, name, s.read(name), want)
	}
}
