package ruff

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/base/tomlfile"
)

// rewrittenMark opens a file whose lines are no longer the workspace's.
const rewrittenMark = "# Rewritten for the shadowlens mirror.\n"

// table is TOML on its way from the workspace to ruff. It stays untyped because every key must get through, known or not.
type table = map[string]any

// document is one TOML file that ruff may open.
type document struct {
	path    fspath.Abs
	text    []byte
	content table
	// settings is ruff's part of content; nil for a pyproject.toml without [tool.ruff].
	settings table
	// inForce is false for a file that another in its directory overrides, or that only gives `requires-python`.
	inForce bool
	// fault says why the file cannot be used, if it cannot.
	fault string
}

// open returns the document at path, or nil if there is none.
func (l *loader) open(path fspath.Abs) *document {
	if doc := l.documents[path]; doc != nil {
		return doc
	}
	data, found, err := l.read(path)
	if !found {
		return nil
	}
	doc := &document{path: path, text: data, content: table{}}
	l.documents[path] = doc
	if err == nil {
		err = toml.Unmarshal(bytes.TrimPrefix(data, []byte(text.BOM)), &doc.content)
	}
	syntax, isMalformed := errors.AsType[*toml.DecodeError](err)
	switch {
	case text.IsWide(data):
		doc.fault = "in UTF-16 or UTF-32, which ruff refuses; save it as UTF-8"
		doc.text = nil
	case isMalformed:
		line, column := syntax.Position()
		doc.fault = fmt.Sprintf("not valid TOML at line %d, column %d", line, column)
		// `extend` can name any file on the machine, and parsers quote what they choke on.
		if l.root.Contains(path) {
			doc.fault += ": " + syntax.Error()
		} else {
			doc.text = nil
		}
	case err != nil:
		doc.fault = err.Error()
		doc.text = nil
	case path.Base() == pyprojectTOML:
		doc.settings = subtable(subtable(doc.content, "tool"), "ruff")
	default:
		doc.settings = doc.content
	}
	return doc
}

// requiresPython returns the value from which ruff infers a target version, or nil.
func (d *document) requiresPython() any {
	project := subtable(d.content, "project")
	if value := project["requires-python"]; value != nil {
		return value
	}
	return project["requires_python"]
}

// emit gives the mirror its copy of doc: the same bytes wherever those work, since ruff lints these files too.
func (l *loader) emit(doc *document) error {
	if doc.fault != "" {
		// What we could not read, we could not confine: ruff must fail on it too.
		l.supply(doc.path, fmt.Appendf(nil, "%s\n= %q\n", doc.text, doc.fault))
		return nil
	}
	l.files[doc.path] = doc.text
	if doc.settings == nil && doc.requiresPython() == nil {
		return nil
	}
	l.meaning[doc.path] = fmt.Appendf(nil, "%#v %#v", doc.settings, doc.requiresPython())
	if !l.adapt(doc) {
		return nil
	}
	rewritten, err := toml.Marshal(doc.content)
	if err != nil {
		return &ConfigError{File: doc.path.OS(), Reason: err.Error()}
	}
	l.files[doc.path] = append([]byte(rewrittenMark), rewritten...)
	return nil
}

func subtable(parent table, key string) table {
	child, _ := parent[key].(table)
	return child
}

// requiresPythonIn returns the `requires-python` of a pyproject.toml, or nil.
func requiresPythonIn(tree Tree, path fspath.Abs) any {
	data, _ := tree.Read(path) // LoadConfig reports a file that cannot be read or parsed
	doc := document{content: tomlfile.Parse(string(data))}
	return doc.requiresPython()
}
