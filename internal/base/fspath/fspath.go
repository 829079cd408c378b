// Package fspath gives paths types, so that an absolute path cannot pass for a relative one.
// Both kinds are clean and use forward slashes. Nothing here looks at the disk.
package fspath

import (
	"iter"
	"path"
	"path/filepath"
	"strings"
)

// Abs is a clean absolute path. The zero value stands for no path.
type Abs string

// Rel is a clean path below some directory, most often a workspace's root. The zero value stands for no path.
type Rel string

// Top is the directory that holds all others.
const Top Abs = "/"

// FromOS converts an absolute path that the system or a tool has given. The empty string stays empty.
func FromOS(native string) Abs {
	if native == "" {
		return ""
	}
	return Abs(path.Clean(filepath.ToSlash(native)))
}

// OS returns the path in the form that the system and outside tools take.
func (a Abs) OS() string { return filepath.FromSlash(string(a)) }

// Join returns the path of rel below a.
func (a Abs) Join(rel Rel) Abs { return Abs(path.Join(string(a), string(rel))) }

// Child returns the path of a directory's entry. The name holds no slash, and is neither "." nor "..".
func (a Abs) Child(name string) Abs {
	if a == Top {
		return Abs("/" + name)
	}
	return Abs(string(a) + "/" + name)
}

// Resolve returns the path that a person who works in the directory a means by written, which may be absolute.
func (a Abs) Resolve(written string) Abs {
	if filepath.IsAbs(written) {
		return FromOS(written)
	}
	return a.Join(Rel(filepath.ToSlash(written)))
}

// Dir returns the parent directory. The parent of Top is Top.
func (a Abs) Dir() Abs { return Abs(path.Dir(string(a))) }

// Base returns the last name in the path.
func (a Abs) Base() string { return path.Base(string(a)) }

// Ext returns the extension of the last name, with its dot.
func (a Abs) Ext() string { return path.Ext(string(a)) }

// Contains reports whether other is a or lies below it. The zero path contains nothing.
func (a Abs) Contains(other Abs) bool {
	rest, ok := strings.CutPrefix(string(other), string(a))
	return ok && a != "" && (rest == "" || rest[0] == '/' || a == Top)
}

// Rel returns other as seen from a, and whether it lies strictly below a.
func (a Abs) Rel(other Abs) (Rel, bool) {
	if a == other || !a.Contains(other) {
		return "", false
	}
	return Rel(strings.TrimPrefix(string(other[len(a):]), "/")), true
}

// Display names other for a person who works in a: by its relative path if it lies below a, and otherwise in full.
func (a Abs) Display(other Abs) string {
	if rel, below := a.Rel(other); below {
		return string(rel)
	}
	return string(other)
}

// RelTo returns the way from a to any other path, through ".." if need be.
func (a Abs) RelTo(other Abs) Rel {
	rel, _ := filepath.Rel(a.OS(), other.OS()) // both are absolute
	return Rel(filepath.ToSlash(rel))
}

// Ancestors yields a and then each directory above it, up to Top.
func (a Abs) Ancestors() iter.Seq[Abs] {
	return func(yield func(Abs) bool) {
		dir := a
		for yield(dir) && dir != dir.Dir() {
			dir = dir.Dir()
		}
	}
}

// Base returns the last name in the path.
func (r Rel) Base() string { return path.Base(string(r)) }

// Dir returns the parent directory, which is "." for a single name.
func (r Rel) Dir() Rel { return Rel(path.Dir(string(r))) }

// Ext returns the extension of the last name, with its dot.
func (r Rel) Ext() string { return path.Ext(string(r)) }

// Strings converts a list of paths to plain text.
func Strings[P Abs | Rel](paths []P) []string {
	texts := make([]string, len(paths))
	for i, p := range paths {
		texts[i] = string(p)
	}
	return texts
}
