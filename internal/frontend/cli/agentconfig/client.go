// Package agentconfig adds shadowlens to a coding agent's configuration files, in a project or for the user, and takes it out again.
// It splices text, so that whatever else a file holds keeps its bytes.
package agentconfig

import (
	"fmt"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// Program is the command that the files name, and the name of the server's entry. It has no directory, because the files get committed.
const Program = "shadowlens"

// Client is a coding agent that shadowlens can be registered with.
type Client struct {
	// Name is what a user types, and Title the name of the product.
	Name, Title string
	// NextStep is what a user must still do in the client for a project's files, and UserStep the same for the user's own.
	NextStep, UserStep string
	// Approval says which of the tools the client still asks about.
	Approval string
	// MissedBelowRoot is what the client does not load from a project when it starts in a subdirectory. It may be empty.
	MissedBelowRoot string
	// ServerOnly says that it gets no hooks.
	ServerOnly bool

	files []file
}

// Options say what to register.
type Options struct {
	// Tests has the hooks run the affected tests too.
	Tests bool
	// Variables are those that the server reads. Codex passes on only those that its entry names.
	Variables []string
}

// file is one of a client's files. It lacks one of its two paths if it is needed only in a project, or only for the user.
type file struct {
	inProject fspath.Rel
	forUser   userPath
	format    format
	// onlyIfThere says that the file is never created.
	onlyIfThere bool
	// hasJSONC says that the client also reads a file of the same name that ends in ".jsonc".
	hasJSONC   bool
	sharedWith otherReader
}

// otherReader is another client that reads a project's file. While its own file of hooks calls ours, a removal leaves the shared one.
type otherReader struct {
	title string
	hooks fspath.Rel
}

// format edits a file's text, which has no byte order mark. Both edits return the text itself when there is nothing to do.
type format interface {
	// add also brings what an earlier release wrote up to date.
	add(text string, options Options) (string, error)
	// remove also reports whether the file holds nothing else, and so can be deleted.
	remove(text string) (rest string, emptied bool, err error)
}

// Clients lists the supported clients by name.
func Clients() []Client {
	return []Client{claude(), codex(), copilot(), cursor(), gemini(), opencode(), vscode()}
}

// Names lists the names that Find knows.
func Names() []string {
	return lists.Map(Clients(), func(c Client) string { return c.Name })
}

// Find returns the client of that name.
func Find(name string) (Client, error) {
	for _, client := range Clients() {
		if client.Name == name {
			return client, nil
		}
	}
	return Client{}, fmt.Errorf("unknown client %q: choose one of %s", name, strings.Join(Names(), ", "))
}
