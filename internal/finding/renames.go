package finding

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// renames maps the dotted names of the files, definitions and shared variables that a patch renames to their new ones.
// It is applied to both sides, so texts that were equal stay so.
type renames map[string]string

func (r renames) add(oldName, newName string) {
	if _, known := r[oldName]; known || oldName == newName {
		return
	}
	r[oldName] = newName
	if _, known := r[newName]; !known && strings.Contains(newName, ".") {
		r[newName] = newName // it may hold the old name, as app.shop holds shop
	}
}

// addFile records each name that a moved file and its folders may go by, since any folder above may be the root of imports.
// For src/old/m.py and src/new/m.py, these are src.old.m, src.old, old.m and old.
func (r renames) addFile(oldFile, newFile fspath.Rel) {
	if oldFile == "" || newFile == "" || oldFile == newFile {
		return
	}
	for a, b := nameParts(oldFile), nameParts(newFile); len(a) > 0 && len(b) > 0; a, b = a[1:], b[1:] {
		for i, j := len(a), len(b); i > 0 && j > 0; i, j = i-1, j-1 {
			r.add(strings.Join(a[:i], "."), strings.Join(b[:j], "."))
			if a[i-1] != b[j-1] {
				break
			}
		}
		if a[0] != b[0] {
			break
		}
	}
}

func nameParts(file fspath.Rel) []string {
	return strings.FieldsFunc(strings.TrimSuffix(string(file), path.Ext(string(file))), isSeparator)
}

func isSeparator(r rune) bool { return r == '.' || r == '/' }

// addNames records the definitions of a file that get another name, and the shared variables that keep their value under one.
func (r renames) addNames(before, after *version) {
	for _, d := range before.definitions {
		if d.other != nil {
			r.add(d.shortName(), d.other.shortName())
		}
	}
	isLocal := func(b Binding) bool { return !b.Shared }
	gone := slices.DeleteFunc(bindingsMissingFrom(before.statements, after.statements), isLocal)
	added := slices.DeleteFunc(bindingsMissingFrom(after.statements, before.statements), isLocal)
	zipGroups(gone, added, func(b Binding) string { return b.Value }, func(a, b Binding) { r.add(a.Name, b.Name) })
}

// maxNameParts bounds the search for a dotted name, which a long chain of attributes would make quadratic.
const maxNameParts = 16

var dottedName = regexp.MustCompile(`[\pL\pN_-]+(?:[./][\pL\pN_-]+)*`)

// apply spells a message or some code with the new names. The longest name wins.
func (r renames) apply(s string) string {
	if len(r) == 0 {
		return s
	}
	return dottedName.ReplaceAllStringFunc(strings.ReplaceAll(s, " . ", "."), func(name string) string {
		var renamed []string
		for parts := strings.FieldsFunc(name, isSeparator); len(parts) > 0; {
			start, length := r.longest(parts)
			renamed = append(renamed, start)
			parts = parts[length:]
		}
		return strings.Join(renamed, ".")
	})
}

// longest returns the new name for as many of the first parts as have one, and else the first part.
func (r renames) longest(parts []string) (name string, length int) {
	for length = min(len(parts), maxNameParts); length > 0; length-- {
		if name, ok := r[strings.Join(parts[:length], ".")]; ok {
			return name, length
		}
	}
	return parts[0], 1
}
