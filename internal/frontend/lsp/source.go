package lsp

import (
	"go.lsp.dev/protocol"
)

// source is one kind of thing that is shown in the editor. Serve lists them. Their methods are called concurrently.
type source interface {
	// diagnose adds all of the source's diagnostics. Files that it reads through the view are polled for changes.
	diagnose(v *view, add func(document, protocol.Diagnostic))
	// lenses and actions are given only documents that have a text.
	lenses(v *view, doc document) []protocol.CodeLens
	actions(v *view, doc document) []protocol.Command
	// lensKey changes whenever the editor should ask for lenses again. It does so by itself after an edit.
	lensKey(v *view) string
	// commands holds the handlers of the source's commands, by name.
	commands(s *server) map[string]commandHandler
}
