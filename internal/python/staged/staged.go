// Package staged lays one side of a job in a session's mirror, for a project's own command-line type checker.
//
// Sources and settings are copies, and all else beside them is a symlink to the real thing. An environment that imports
// from the sources is replaced by a replica that imports from the mirror. Only a confined program may be run there,
// since a write through a link would reach the workspace.
package staged

import (
	"maps"
	"os"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/python/env"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// Options say which files a checker reads beyond the sources.
type Options struct {
	// Settings holds the names of its settings files. They are copied from above the root too,
	// and absolute paths into the workspace are made to lead into the mirror.
	Settings []string
	// Documents holds the extensions of the notebooks and the like that it checks. Its Spec must list them too.
	Documents []string
}

// Stage is a session's use of its mirror. It is not safe for concurrent use.
type Stage struct {
	mirror  *mirror.Mirror
	options Options

	importRoots vfs.Scanner
	packages    env.Packages
	// imported holds the top-level names that lastFiles, or any side before it, imports.
	imported map[string]bool
	// named holds every name in those imports.
	named        map[string]bool
	lastFiles    vfs.Tree
	packageEdits int
}

// New returns a stage that has written nothing yet.
func New(m *mirror.Mirror, options Options) *Stage {
	return &Stage{mirror: m, options: options, imported: map[string]bool{}, named: map[string]bool{}}
}

// Layout says how to run a checker on the side that was written last.
type Layout struct {
	// Root is the mirror's copy of the workspace's root. No symlink leads to it.
	Root fspath.Abs
	// Prefix is the environment in which imports must resolve, and Python is its interpreter. Either is "" if there is none.
	// A checker that is written in Python must be run by that interpreter, as in `python -m mypy`, for its plugins' sake.
	Prefix, Python fspath.Abs
	// Environ holds the variables that activate the environment, to be added to a command's.
	Environ []string

	to relocation
}

// Path returns the place in the mirror of a real path.
func (l Layout) Path(path fspath.Abs) fspath.Abs { return l.to.inMirror(path) }

// Real takes the mirror's directory out of a path, or out of a message that quotes paths.
func (l Layout) Real(mirrored string) string {
	return strings.ReplaceAll(mirrored, l.to.mirror.OS(), "")
}

// Write makes the mirror hold a side. Only the files that differ from the last side's are written, so the others keep
// their times. Two versions of a file may well have one size and be written within a second.
func (s *Stage) Write(side *Side) (Layout, error) {
	if err := s.mirror.Create(); err != nil {
		return Layout{}, err
	}
	to := relocation{side: side, mirror: osutil.RealPath(s.mirror.Path(fspath.Top))}
	layout := Layout{Root: to.inMirror(side.Snapshot.Root()), Prefix: side.prefix(), Python: side.environment.Python, to: to}
	files := side.files
	links := maps.Clone(side.links)
	for _, path := range side.settings {
		files = files.Put(path, vfs.NewFile(to.Text(files.Content(path)), false))
	}
	if side.replicates() {
		replica := side.environment.Replicate(to)
		for path, content := range replica.Files {
			files = files.Put(path, vfs.NewFile(content, false))
		}
		maps.Copy(links, replica.Links)
		layout.Prefix = to.inMirror(layout.Prefix)
		if layout.Python != "" {
			layout.Python = layout.Prefix.Join("bin/python")
		}
	}
	switch {
	case side.replicates() || osutil.Exists(side.prefix().Child("pyvenv.cfg")):
		layout.Environ = append(layout.Environ, "VIRTUAL_ENV="+layout.Prefix.OS())
	case osutil.IsDir(side.prefix().Child("conda-meta")):
		layout.Environ = append(layout.Environ, "CONDA_PREFIX="+layout.Prefix.OS())
	}
	if dirs := lists.Map(side.environment.PythonPath, to.Path); len(dirs) > 0 {
		layout.Environ = append(layout.Environ, "PYTHONPATH="+strings.Join(fspath.Strings(dirs), string(os.PathListSeparator)))
	}
	return layout, s.mirror.SetLinked(files, links)
}
