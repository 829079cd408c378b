package testrun

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
	"shadowlens/internal/suite"
)

// maxReadBytes bounds what is read of one file. It is enough for the lock file of a large project.
const maxReadBytes = 16 << 20

// projectFiles are a project's files as its patch would leave them. Their paths are relative, with slashes.
type projectFiles struct {
	project.Project
	patch suite.Overlay
	// sources holds the sorted paths of the Python files, once list has run.
	sources []string
}

func newProjectFiles(p suite.Project) *projectFiles {
	return &projectFiles{Project: project.Project{Root: p.Dir, Config: p.Config}, patch: p.Patch}
}

func (f *projectFiles) has(name string) bool {
	if file, patched := f.patch[fspath.Rel(name)]; patched {
		return file != nil
	}
	return osutil.IsRegular(f.Root.Resolve(name))
}

func (f *projectFiles) isPackage(dir string) bool { return f.has(path.Join(dir, "__init__.py")) }

// read returns "" for a file that cannot be read. That is for the runner to report.
func (f *projectFiles) read(name string) string {
	if !f.has(name) {
		return ""
	}
	if file := f.patch[fspath.Rel(name)]; file != nil {
		return string(file.Content)
	}
	content, _, _ := osutil.ReadUpTo(f.Root.Resolve(name), maxReadBytes)
	return string(content)
}

// firstMatch returns a file for the first of the patterns that has one, or "".
func (f *projectFiles) firstMatch(patterns []string) string {
	for _, pattern := range patterns {
		onDisk, _ := fs.Glob(os.DirFS(f.Root.OS()), pattern) // only a bad pattern is an error
		matches := func(name string) bool { return matchesName(pattern, name) }
		if found := f.afterPatch(onDisk, matches); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// afterPatch turns a list of files on disk into the sorted list after the patch. belongs says which of the patch's files to add.
func (f *projectFiles) afterPatch(names []string, belongs func(name string) bool) []string {
	names = slices.DeleteFunc(names, func(name string) bool {
		_, patched := f.patch[fspath.Rel(name)]
		return patched
	})
	for name, file := range f.patch {
		if file != nil && belongs(string(name)) {
			names = append(names, string(name))
		}
	}
	slices.Sort(names)
	return names
}

// list finds the sources. Like the runners, it passes over hidden directories.
func (f *projectFiles) list(ctx context.Context) error {
	isSource := func(name string) bool { return path.Ext(name) == ".py" && !strings.Contains("/"+name, "/.") }
	var onDisk []string
	err := fs.WalkDir(os.DirFS(f.Root.OS()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && f.skips(name):
			return fs.SkipDir
		case !entry.IsDir() && isSource(name):
			onDisk = append(onDisk, name)
		}
		return ctx.Err()
	})
	f.sources = f.afterPatch(onDisk, isSource)
	return err
}

func (f *projectFiles) skips(dir string) bool {
	holds := func(name string) bool { return osutil.Exists(f.Root.Resolve(dir).Child(name)) }
	base := path.Base(dir)
	return strings.HasPrefix(base, ".") || base == "site-packages" || f.ExcludesDir(f.Root, fspath.Rel(dir), holds)
}

// named returns the sources with a base name.
func (f *projectFiles) named(base string) []string {
	return lists.Filter(f.sources, func(name string) bool { return path.Base(name) == base })
}

// modulesIn returns the names of the modules and regular packages in a directory.
func (f *projectFiles) modulesIn(dir string) (modules []string) {
	for _, name := range f.sources {
		module := strings.TrimSuffix(strings.TrimSuffix(name, ".py"), "/__init__")
		if path.Dir(module) == dir {
			modules = append(modules, path.Base(module))
		}
	}
	return modules
}

func matchesName(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // the patterns are constants
	return matched
}

func isBelow(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }
