package project

import (
	"os"
	"path"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// FileTypes says, by name, which files one or more checkers read.
type FileTypes struct {
	// Sources holds the extensions of source files, each with its dot.
	Sources []string
	// Documents holds the extensions of other files with code in them, such as notebooks.
	// They can be large, so a scan only lists them.
	Documents []string
	// Settings holds the names of the files that configure a checker, or that mark a package.
	Settings []string
	// Ignores holds the names of the files that take others out of a checker's sight.
	Ignores []string
	// Binaries holds the extensions of compiled modules. Only their existence matters.
	Binaries []string
	// Locks holds the names of lock files. They are large, so a scan leaves them to be read on demand.
	Locks []string
	// Places holds globs, from a project's root, of other files that a checker may read though no setting names them.
	Places []string
	// Installs holds globs, from an excluded directory that is an environment, with a match for each installed version of a package.
	Installs []string
	// ImportPaths holds such globs of the files that list directories to import from, one a line.
	ImportPaths []string
	// Projects holds the names of the files that make their directory a project's root.
	Projects []string
	// Hints holds the names of other entries which suggest that a directory is a project.
	Hints []string
	// Runners holds the names of the files by which a directory is installed or tested on its own.
	Runners []string
}

// Merge returns the types that either value has.
func (t FileTypes) Merge(other FileTypes) FileTypes {
	return FileTypes{
		Sources:     lists.Union(t.Sources, other.Sources),
		Documents:   lists.Union(t.Documents, other.Documents),
		Settings:    lists.Union(t.Settings, other.Settings),
		Ignores:     lists.Union(t.Ignores, other.Ignores),
		Binaries:    lists.Union(t.Binaries, other.Binaries),
		Locks:       lists.Union(t.Locks, other.Locks),
		Places:      lists.Union(t.Places, other.Places),
		Installs:    lists.Union(t.Installs, other.Installs),
		ImportPaths: lists.Union(t.ImportPaths, other.ImportPaths),
		Projects:    lists.Union(t.Projects, other.Projects),
		Hints:       lists.Union(t.Hints, other.Hints),
		Runners:     lists.Union(t.Runners, other.Runners),
	}
}

// IsSource reports whether a file with this base name is source code.
func (t FileTypes) IsSource(name string) bool { return slices.Contains(t.Sources, path.Ext(name)) }

// IsDocument reports whether a file with this base name is a notebook or the like.
func (t FileTypes) IsDocument(name string) bool { return slices.Contains(t.Documents, path.Ext(name)) }

// IsBinary reports whether a file with this base name is a compiled module.
func (t FileTypes) IsBinary(name string) bool { return slices.Contains(t.Binaries, path.Ext(name)) }

// IsConfig reports whether a file with this base name holds settings or ignore rules.
func (t FileTypes) IsConfig(name string) bool {
	return slices.Contains(t.Settings, name) || slices.Contains(t.Ignores, name)
}

// IsLock reports whether a file with this base name is a lock file.
func (t FileTypes) IsLock(name string) bool { return slices.Contains(t.Locks, name) }

// MarksProject reports whether a file with this base name makes its directory a project's root.
func (t FileTypes) MarksProject(name string) bool { return slices.Contains(t.Projects, name) }

// IsScanned reports whether a snapshot holds the content of files with this base name.
func (t FileTypes) IsScanned(name string) bool { return t.IsSource(name) || t.IsConfig(name) }

// Covers reports whether an edit to a file with this base name is worth a check.
func (t FileTypes) Covers(name string) bool {
	return t.IsSource(name) || t.IsDocument(name) || t.IsLock(name) || slices.Contains(t.Settings, name)
}

// LooksLikeProject reports whether a directory has source or a project's files.
// It goes by the directory's own entries, so that a large folder in another language costs no scan.
func (t FileTypes) LooksLikeProject(dir fspath.Abs) bool {
	entries, _ := os.ReadDir(dir.OS()) // an unreadable folder has none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		return t.IsSource(name) || t.MarksProject(name) || slices.Contains(t.Hints, name)
	})
}
