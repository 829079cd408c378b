// Package python describes the language to the engine. Its checkers are the packages below it.
package python

import (
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/python/suppress"
	"shadowlens/internal/python/syntax"
)

// Language returns what the engine must know of Python.
func Language() check.Language {
	return check.Language{
		Files: project.FileTypes{
			Sources:  []string{".py", ".pyi"},
			Settings: []string{"py.typed", "pyproject.toml"},
			Binaries: []string{".so", ".pyd", ".dylib"},
			Projects: []string{"pyproject.toml"},
			Hints:    []string{"setup.cfg", "requirements.txt", "Pipfile", ".venv"},
		},
		Anchors:      Anchors,
		Suppressions: suppress.Added,
	}
}

// IsSource reports whether path names a Python source or stub.
func IsSource(path fspath.Abs) bool { return path.Ext() == ".py" || path.Ext() == ".pyi" }

// IsImportable reports whether a file bears on what an import resolves to.
func IsImportable(path fspath.Abs) bool {
	return IsSource(path) || path.Base() == "py.typed" || Language().Files.IsBinary(path.Base())
}

// Anchors returns the innermost def or class, and the statement's first token, for each line of a source.
// A source that does not parse has none.
func Anchors(source string) finding.Anchors {
	anchors := finding.Anchors{Owners: map[string]bool{}}
	if file, err := syntax.Parse(source); err == nil {
		anchors.Lines = make([]finding.Anchor, len(text.PythonLines(source)))
		anchorBody(anchors, file.Body, "module")
	}
	return anchors
}

func anchorBody(anchors finding.Anchors, body []*syntax.Statement, owner string) {
	for _, s := range body {
		inner := owner
		if s.Keyword == "def" || s.Keyword == "class" {
			inner = owner + "." + s.Name
		}
		anchors.Owners[inner] = true
		lastLine := min(s.Tokens[len(s.Tokens)-1].Line, len(anchors.Lines))
		for line := s.Span.FirstLine - 1; line < lastLine; line++ {
			anchors.Lines[line] = finding.Anchor{Owner: inner, Lead: s.Tokens[0].Text}
		}
		anchorBody(anchors, s.Body, inner)
	}
}
