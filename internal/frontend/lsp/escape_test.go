package lsp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"shadowlens/internal/frontend/lsp/lsptest"
)

func TestMarkupIsEscapedUnlessTheEditorIsKnownToReadNone(t *testing.T) {
	const markup, escaped = "$(bug)[x](command:quit)", `\$(bug)[x] (command:quit)`
	s := newShop(t)
	s.propose(s.diff(files{markup + ".txt": "new\n"}))
	for editor, want := range map[string]string{"Neovim": markup, "helix": markup, "Visual Studio Code": escaped, "unheard of": escaped} {
		e := lsptest.Start(t, s.command("lsp"), lsptest.Plain())
		e.Initialize(object{"clientInfo": object{"name": editor}, "workspaceFolders": lsptest.Folders(s.root)})
		awaitRefresh(t, e)
		actions := e.Actions(s.path("app.py"))
		contains(t, actions[len(actions)-1].Title, "the new file "+want+".txt")

		refused := lsptest.Command{Command: "shadowlens.preview", Arguments: []json.RawMessage{[]byte(`{"path":"` + markup + `"}`)}}
		contains(t, e.Execute(refused), strings.TrimPrefix(want, `\`))
	}
}
