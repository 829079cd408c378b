// Package python describes the language to the engine. Its checkers are the packages below it.
package python

import (
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/python/anchor"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/notebook"
	"shadowlens/internal/python/sample"
	"shadowlens/internal/python/suppress"
)

// Language returns what the engine must know of Python.
func Language() check.Language {
	return check.Language{
		Files: project.FileTypes{
			Sources:     []string{".py", ".pyi"},
			Settings:    []string{"py.typed", "pyproject.toml"},
			Binaries:    []string{".so", ".pyd", ".dylib"},
			Installs:    []string{"lib/python*/site-packages/*.dist-info"},
			ImportPaths: []string{"lib/python*/site-packages/*.pth"},
			Projects:    []string{"pyproject.toml"},
			Hints:       []string{"setup.cfg", "requirements.txt", "Pipfile", ".venv"},
			Runners:     []string{"setup.py", "manage.py", "pytest.ini", "tox.ini"},
		},
		Sample:       sample.Break,
		Anchors:      Anchors,
		Cells:        cells,
		Suppressions: suppress.Added,
	}
}

// TouchesCode is the reason that a checker gives for having run.
const TouchesCode = "the patch touches Python code or its configuration"

// IsSource reports whether path names a Python source or stub.
func IsSource(path fspath.Abs) bool { return imports.IsPython(string(path)) }

// IsImportable reports whether a file bears on what an import resolves to.
func IsImportable(path fspath.Abs) bool {
	return IsSource(path) || path.Base() == "py.typed" || Language().Files.IsBinary(path.Base())
}

// CountsByPresence reports whether a file bears on imports only by being there, as py.typed does. Checking the importers covers it.
func CountsByPresence(path fspath.Abs) bool { return IsImportable(path) && !IsSource(path) }

// Anchors describes the statements of a source, so that findings can be followed through an edit.
func Anchors(source string) finding.Anchors { return anchor.Parse(source) }

func cells(file fspath.Rel, content string, findings []finding.Finding) map[string]finding.CellPosition {
	if file.Ext() != ".ipynb" {
		return nil
	}
	n := notebook.Parse(content)
	positions := map[string]finding.CellPosition{}
	for _, f := range findings {
		if cell, at := n.InCell(notebook.Position{Row: f.Range.StartLine, Column: f.Range.StartColumn}); cell > 0 {
			positions[f.ID] = finding.CellPosition{Cell: cell, ID: n.Cells[cell-1].ID, Line: at.Row, Column: at.Column}
		}
	}
	return positions
}
