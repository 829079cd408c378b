package lsptest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"shadowlens/internal/testenv"
)

// Position is LSP's, in the encoding that was offered.
type Position struct {
	Line      uint32 `json:"line"`
	Character uint32 `json:"character"`
}

// Range is LSP's.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// String gives "line:character-line:character", from 0.
func (r Range) String() string {
	return fmt.Sprintf("%d:%d-%d:%d", r.Start.Line, r.Start.Character, r.End.Line, r.End.Character)
}

// Location is LSP's.
type Location struct {
	URI   string
	Range Range
}

// Diagnostic is LSP's.
type Diagnostic struct {
	Range                 Range
	Severity              int
	Code, Source, Message string
	RelatedInformation    []struct {
		Location Location
		Message  string
	}
}

// Command is LSP's.
type Command struct {
	Title     string            `json:"title"`
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments,omitempty"`
}

// Lens is a resolved code lens.
type Lens struct {
	Range   Range
	Command Command
}

func (e *Editor) receiveDiagnostics(raw json.RawMessage) error {
	var params struct {
		URI         string
		Diagnostics []Diagnostic
	}
	if err := decode(raw, &params); err != nil {
		return err
	}
	repeated := e.published[params.URI] == string(raw)
	if b := e.buffers[params.URI]; b != nil && b.mayRepeat && repeated {
		b.mayRepeat = false
		repeated = false
	}
	e.diagnostics[params.URI] = params.Diagnostics
	e.published[params.URI] = string(raw)
	hasRelated := slices.ContainsFunc(params.Diagnostics, func(d Diagnostic) bool { return d.RelatedInformation != nil })
	switch {
	case params.Diagnostics == nil:
		return errors.New("the diagnostics are not a list")
	case repeated:
		return errors.New("nothing has changed")
	case hasRelated && !e.can.RelatedInformation:
		return errors.New("the editor did not offer to take related information")
	}
	return nil
}

// AwaitMarks waits until a file's diagnostics have exactly these ranges, as Range.String gives them, and returns the diagnostics.
func (e *Editor) AwaitMarks(path string, ranges ...string) (marks []Diagnostic) {
	e.t.Helper()
	matched := false
	defer func() {
		if !matched {
			e.t.Logf("the marks were %+v", marks)
		}
	}()
	e.await(fmt.Sprintf("marks at %v in %s", ranges, path), func() bool {
		marks = e.diagnostics[URI(path)]
		matched = slices.EqualFunc(marks, ranges, func(d Diagnostic, r string) bool { return d.Range.String() == r })
		return matched
	})
	return marks
}

// AwaitAnyMark waits until some file has a diagnostic.
func (e *Editor) AwaitAnyMark() {
	e.t.Helper()
	e.await("a mark", func() bool {
		for _, marks := range e.diagnostics {
			if len(marks) > 0 {
				return true
			}
		}
		return false
	})
}

// Lenses asks for a file's lenses.
func (e *Editor) Lenses(path string) (lenses []Lens) {
	e.t.Helper()
	var raw json.RawMessage
	e.Call("textDocument/codeLens", Object{"textDocument": Object{"uri": URI(path)}}, &raw)
	testenv.Must(e.t, decode(raw, &lenses))
	return lenses
}

// Actions asks for the code actions at the top of a file, and returns their commands.
func (e *Editor) Actions(path string) (commands []Command) {
	e.t.Helper()
	var raw json.RawMessage
	params := Object{"textDocument": Object{"uri": URI(path)}, "range": Range{}, "context": Object{"diagnostics": []Object{}}}
	e.Call("textDocument/codeAction", params, &raw)
	if !e.can.ActionLiterals {
		testenv.Must(e.t, decode(raw, &commands))
		return commands
	}
	var actions []struct {
		Title, Kind string
		Command     Command
	}
	testenv.Must(e.t, decode(raw, &actions))
	for _, action := range actions {
		commands = append(commands, action.Command)
	}
	return commands
}

// Execute runs a command. It returns "", or the message with which the server refused.
func (e *Editor) Execute(command Command) (refusal string) {
	e.t.Helper()
	var result struct{ OK bool }
	e.Call("workspace/executeCommand", command, &result)
	if result.OK {
		return ""
	}
	return e.Message()
}
