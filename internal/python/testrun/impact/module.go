package impact

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/suite"
)

// Tree is one state of a project's files.
type Tree struct {
	Files map[fspath.Rel]suite.Hash
	Read  func(fspath.Rel) ([]byte, error)
}

// Has reports whether the file exists.
func (t Tree) Has(file fspath.Rel) bool {
	_, exists := t.Files[file]
	return exists
}

// source returns "" for a file that does not exist.
func (t Tree) source(file fspath.Rel) (string, error) {
	if !t.Has(file) {
		return "", nil
	}
	content, err := t.Read(file)
	return string(content), err
}

// module is one version of a Python file.
type module struct {
	file   fspath.Rel
	source string
	parts  []*part
}

func (t Tree) module(file fspath.Rel) (*module, error) {
	m := &module{file: file}
	var err error
	if m.source, err = t.source(file); err == nil {
		m.parts, err = split(m.source)
	}
	return m, err
}

// partAt returns the part that holds a line, or nil. Of several on one line, it prefers a function.
func (m *module) partAt(line int) (found *part) {
	for _, p := range m.parts {
		if p.first <= line && line <= p.last && (found == nil || found.kind != functionPart) {
			found = p
		}
	}
	return found
}

// isPython is false for stubs, which never run.
func isPython(file fspath.Rel) bool { return file.Ext() == ".py" }

// address returns a module's path without what an import does not spell.
func address(file fspath.Rel) string { return imports.Address("/" + string(file)) }

func moduleName(file fspath.Rel) string { return imports.ModuleName(string(file)) }

// mayImport reports whether an import in the file importer may run the given file, as the module or as a name in it.
func (p *part) mayImport(importer, file fspath.Rel) bool {
	if p.kind != importPart {
		return false
	}
	base := ""
	if p.imported.Level > 0 {
		dir := importer
		for range p.imported.Level {
			dir = dir.Dir()
		}
		base = strings.TrimSuffix("/"+string(dir), "/.")
	}
	for _, dotted := range [][]string{p.imported.Module, slices.Concat(p.imported.Module, p.imported.Names)} {
		if path := strings.Join(slices.Concat([]string{base}, dotted), "/"); path != "" && strings.HasSuffix(address(file), path) {
			return true
		}
	}
	return false
}

// edit is a Python file in both states.
type edit struct {
	before, after *module
	// later leads from each part whose head is kept to that part afterwards.
	later map[*part]*part
	// removed and added hold the other parts. One whose head has changed, or that has moved, is in both.
	removed, added []*part
}

func newEdit(before, after *module) *edit {
	e := &edit{before: before, after: after, later: map[*part]*part{}}
	head := func(p *part) string { return p.head }
	hunks := text.Compare(lists.Map(before.parts, head), lists.Map(after.parts, head))
	old, current := 0, 0
	for _, hunk := range append(hunks, text.Hunk{OldStart: len(before.parts), NewStart: len(after.parts)}) {
		for i, p := range before.parts[old:hunk.OldStart] {
			e.later[p] = after.parts[current+i]
		}
		old = hunk.OldStart + hunk.OldLines
		current = hunk.NewStart + hunk.NewLines
		e.removed = append(e.removed, before.parts[hunk.OldStart:old]...)
		e.added = append(e.added, after.parts[hunk.NewStart:current]...)
	}
	return e
}

// rewritten returns the functions, as they were, whose bodies alone have changed.
func (e *edit) rewritten() []*part {
	return slices.DeleteFunc(slices.Clone(e.before.parts), func(p *part) bool { return e.later[p] == nil || e.later[p].body == p.body })
}
