package staged

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/vfs"
)

// Side is all that a checker sees of one side of a job. It is immutable, and holds no path of any mirror.
type Side struct {
	Snapshot *vfs.Snapshot
	// Key is equal for two sides of which a checker says the same, so findings can be remembered under it.
	Key Key
	// Packages is equal for two sides that have the same installed packages.
	Packages string

	environment *env.Env
	// top is the outermost directory whose entries are all in the mirror, as files or as links.
	top   fspath.Abs
	files vfs.Tree
	links map[fspath.Abs]fspath.Abs
	// settings are the files in which a path to the real sources would hide the patch.
	settings []fspath.Abs
}

// Key identifies a side.
type Key [sha256.Size]byte

// Read gathers one side, and writes nothing. importRoots are the directories that the checker's settings put on the import path.
func (s *Stage) Read(
	ctx context.Context, caller check.Env, snapshot *vfs.Snapshot, environment *env.Env, importRoots ...fspath.Abs,
) (*Side, error) {
	side := &Side{Snapshot: snapshot, environment: environment, top: caller.Root}
	if top, found := project.RepositoryTop(caller.Root); found && !project.IsTooWide(top, caller.Environ) {
		side.top = top
	}
	whole := snapshot
	roots := slices.Concat(fspath.Strings(importRoots), environment.Sources, environment.LinkedDirs())
	if dirs, _ := python.UnscannedRoots(caller, snapshot, roots); len(dirs) > 0 { // a root that is too wide is read in place
		others, err := s.importRoots.ScanImportRoots(ctx, caller.Project, dirs)
		if err != nil {
			return nil, err
		}
		whole = snapshot.Including(others)
	}
	side.files = whole.Tree()
	side.addSettings(s.options.Settings)
	side.addUnscanned(caller.Files, s.options.Documents)
	s.noticePackageEdits(side)
	side.dropIgnoredData(s.named, append(lists.Map(roots, fspath.FromOS), side.prefix()))
	side.addLinks()
	side.Packages = fmt.Sprint(environment.Fingerprint, s.packageEdits)
	side.Key = side.sum(s.packageEdits)
	return side, nil
}

// Files returns those of which the mirror holds a copy, by their real paths.
func (side *Side) Files() vfs.Tree { return side.files }

// Has reports whether the mirror holds a copy of the file, and not a link to it.
func (side *Side) Has(path fspath.Abs) bool { return side.files.Has(path) }

// copy puts a file in the tree, if it can be read.
func (side *Side) copy(path fspath.Abs) {
	if file, err := side.Snapshot.File(path); err == nil {
		side.files = side.files.Put(path, file)
	}
}

func (side *Side) addSettings(names []string) {
	for dir := range side.Snapshot.Root().Ancestors() {
		for _, name := range names {
			side.copy(dir.Child(name))
		}
	}
	for path := range side.files.Files() {
		if slices.Contains(names, path.Base()) {
			side.settings = append(side.settings, path)
		}
	}
}

// addUnscanned copies the files that a link would not show rightly, and takes out the empty stand-ins for compiled modules.
func (side *Side) addUnscanned(types project.FileTypes, documents []string) {
	for path := range side.files.Files() {
		if types.IsBinary(path.Base()) {
			side.files = side.files.Remove(path)
		}
	}
	for _, path := range side.Snapshot.Documents() {
		if slices.Contains(documents, path.Ext()) {
			side.copy(path)
		}
	}
	for _, path := range side.Snapshot.Edited() {
		side.copy(path)
	}
}

// addLinks links whatever else lies in the mirrored directories, since a plugin or an import may need it.
func (side *Side) addLinks() {
	side.links = map[fspath.Abs]fspath.Abs{}
	around := side.files
	if side.replicates() {
		// These are the replica's. It may lie in a directory that is left out, as .tox/py312 does.
		for _, name := range []string{"bin", "lib", "lib64"} {
			around = around.Put(side.prefix().Child(name), vfs.NewFile("", false))
		}
	}
	for dir := range around.Dirs() {
		if !side.top.Contains(dir) && !side.files.HasDir(dir) {
			continue
		}
		for _, entry := range side.Snapshot.List(dir) {
			if name := entry.Path.Base(); name != "__pycache__" && !around.Holds(dir, name) {
				side.links[entry.Path] = entry.Path
			}
		}
	}
}

// replicates reports whether the real environment would hide the patch.
func (side *Side) replicates() bool { return side.prefix() != "" && side.environment.ImportsSources() }

func (side *Side) prefix() fspath.Abs { return fspath.FromOS(side.environment.Path) }

// sum covers a linked file by its stamp, and a linked directory by its name alone.
func (side *Side) sum(packageEdits int) Key {
	sum := sha256.New()
	fmt.Fprintln(sum, side.files.Sum(fspath.Top), side.environment.Fingerprint, packageEdits)
	for _, path := range slices.Sorted(maps.Keys(side.links)) {
		fmt.Fprintln(sum, path)
		if !osutil.IsDir(path) {
			stamp, _ := osutil.Stat(path) // a dangling link has the zero stamp
			fmt.Fprintln(sum, stamp)
		}
	}
	return Key(sum.Sum(nil))
}

// noticePackageEdits counts the edits inside the installed packages that any side has imported.
func (s *Stage) noticePackageEdits(side *Side) {
	for _, change := range vfs.DiffFiles(s.lastFiles, side.files) {
		if !python.IsSource(change.Path) {
			continue
		}
		module := imports.Parse(side.files.Content(change.Path))
		for _, name := range module.Names() {
			s.named[name] = true
		}
		for _, name := range module.TopLevelNames() {
			s.imported[name] = true
		}
	}
	s.lastFiles = side.files
	if s.packages.Edited(side.environment, slices.Collect(maps.Keys(s.imported))) {
		s.packageEdits++
	}
}
