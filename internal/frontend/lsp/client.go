package lsp

import (
	"bytes"
	"encoding/json"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/text"
)

// client is what the editor can do.
type client struct {
	encoding protocol.PositionEncodingKind
	unit     text.Unit

	applyEdit, documentChanges bool
	resourceOperations         []string
	lensRefresh, progress      bool
	showDocument               bool
	relatedInformation         bool
	actionLiterals             bool

	// messageButtons says that a notice can have buttons, and does not block the user until one is pressed.
	messageButtons bool
	// atomicEdits says that an edit which fails leaves nothing of itself behind.
	atomicEdits bool
	// emptyHasLine says that the editor gives an empty file one blank line, which new text must replace.
	emptyHasLine bool
	// savesOnRename says that the editor writes a file's buffer over it when it renames the file.
	savesOnRename bool
	// showsPlainText says that the editor is known to read no markup in titles and messages, and so would show an escape.
	showsPlainText bool

	// These are the initialization options of our own extensions.
	stateNotifications, clientPreview, clientCopy bool
	// clientApply says that the editor saves files for the server, and draws the notice after Apply.
	clientApply bool
	// noVerify says that nothing of the workspace may be run.
	noVerify bool
}

// initializeParams holds the little that is read of initialize.
type initializeParams struct {
	ProcessID        int
	ClientInfo       struct{ Name string }
	RootURI          string
	RootPath         string
	WorkspaceFolders []folderParam

	InitializationOptions struct {
		StateNotifications, ClientPreview bool
		ClientApply, ClientCopy           bool
		Verify                            *bool
	}
	Capabilities struct {
		General struct {
			PositionEncodings []protocol.PositionEncodingKind
		}
		Workspace struct {
			ApplyEdit     bool
			CodeLens      struct{ RefreshSupport bool }
			WorkspaceEdit struct {
				DocumentChanges    bool
				ResourceOperations []string
				FailureHandling    string
			}
		}
		TextDocument struct {
			PublishDiagnostics struct{ RelatedInformation bool }
			CodeAction         struct{ CodeActionLiteralSupport *struct{} }
		}
		Window struct {
			WorkDoneProgress bool
			ShowDocument     struct{ Support bool }
			ShowMessage      struct{ MessageActionItem *struct{} }
		}
	}
}

// parseInitialize takes a member of the wrong type for absent: some editors write an empty object as [].
func parseInitialize(raw json.RawMessage) (params initializeParams, err error) {
	if !bytes.HasPrefix(raw, []byte("{")) {
		return params, invalidParams("initialize takes an object")
	}
	_ = json.Unmarshal(raw, &params) // the JSON is valid, and decoding goes on after a mismatch
	return params, nil
}

func (p initializeParams) client() client {
	workspace := p.Capabilities.Workspace
	options := p.InitializationOptions
	c := client{
		encoding:           protocol.PositionEncodingKindUTF16,
		unit:               text.UTF16,
		applyEdit:          workspace.ApplyEdit,
		lensRefresh:        workspace.CodeLens.RefreshSupport,
		documentChanges:    workspace.WorkspaceEdit.DocumentChanges,
		resourceOperations: workspace.WorkspaceEdit.ResourceOperations,
		atomicEdits:        workspace.WorkspaceEdit.FailureHandling == "transactional",
		progress:           p.Capabilities.Window.WorkDoneProgress,
		showDocument:       p.Capabilities.Window.ShowDocument.Support,
		messageButtons:     p.Capabilities.Window.ShowMessage.MessageActionItem != nil,
		relatedInformation: p.Capabilities.TextDocument.PublishDiagnostics.RelatedInformation,
		actionLiterals:     p.Capabilities.TextDocument.CodeAction.CodeActionLiteralSupport != nil,
		stateNotifications: options.StateNotifications,
		clientPreview:      options.ClientPreview,
		clientApply:        options.ClientApply,
		clientCopy:         options.ClientCopy,
		noVerify:           options.Verify != nil && !*options.Verify,
	}
	// Resource operations travel as documentChanges, so they imply it. Neovim names only them.
	c.documentChanges = c.documentChanges || len(c.resourceOperations) > 0
	switch p.ClientInfo.Name {
	case "Neovim":
		c.emptyHasLine = true
		c.savesOnRename = true
		c.messageButtons = false // it would prompt in the middle of the user's typing
		c.showsPlainText = true
	case "helix":
		c.showDocument = true // it serves the request without offering to
		c.showsPlainText = true
	}
	units := map[protocol.PositionEncodingKind]text.Unit{"utf-8": text.Bytes, "utf-16": text.UTF16, "utf-32": text.CodePoints}
	for _, offered := range p.Capabilities.General.PositionEncodings {
		if unit, known := units[offered]; known {
			c.encoding = offered
			c.unit = unit
			break
		}
	}
	return c
}

// folders takes the first of the three ways in which LSP has let an editor name them.
func (p initializeParams) folders() []folder {
	for _, named := range [][]folderParam{p.WorkspaceFolders, {{p.RootURI}}, {{fileURI(p.RootPath)}}} {
		if folders := addFolders(nil, named); len(folders) > 0 {
			return folders
		}
	}
	return nil
}
