package pyright

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
)

// view is all that pyright sees of one side of a patch. It is immutable.
type view struct {
	snapshot *vfs.Snapshot
	config   *pyrightconfig.Config
	// files is what the mirror holds: the workspace, its neighbours and the generated configuration.
	files vfs.Files
	// scripts are the files without a Python extension that the configuration has pyright check.
	scripts []string
	// standIn is the script that answers in place of the project's interpreter.
	standIn string
	// setup is equal for two views when only their files can make pyright answer differently.
	setup string
	notes []api.Note

	// libraries are the directories of installed packages.
	libraries []string

	roots   []string
	modules map[string]*narrow.Module
	// imported holds the top-level names that this view, or one that it was made from, imports.
	imported map[string]bool
	program  *narrow.Program
}

// configure loads one side's configuration. A fault in it is a result, not an error.
func (c *Checker) configure(snapshot *vfs.Snapshot) (*pyrightconfig.Config, check.Configuration, error) {
	loaded, err := pyrightconfig.Load(snapshot, c.backend.mirror.Path)
	if fault, ok := errors.AsType[*pyrightconfig.Error](err); ok {
		return nil, check.Configuration{Fault: fault, FaultFile: fault.File}, nil
	} else if err != nil {
		return nil, check.Configuration{}, err
	}
	return loaded, check.Configuration{Sources: loaded.Sources, Outside: loaded.Outside}, nil
}

// newView gathers a snapshot's surroundings. like, if not nil, is an earlier view whose work can be reused.
func (c *Checker) newView(
	ctx context.Context, setting check.Setting, snapshot *vfs.Snapshot, cfg *pyrightconfig.Config, like *view,
) (*view, error) {
	root := snapshot.Root()
	env, err := c.environments.Find(ctx, env.Query{Root: root, Configured: cfg.Venv, Environ: setting.Environ, Tools: setting.Tools})
	if err != nil {
		return nil, fmt.Errorf("read the Python environment: %w", err)
	}
	v := &view{snapshot: snapshot, config: cfg}

	whole := snapshot
	dirs, tooWide := neighbours(snapshot, slices.Concat(cfg.ImportRoots, env.Sources), config.Home(setting.Environ))
	if len(dirs) > 0 {
		scanned, err := c.neighbours.ScanNeighbours(ctx, root, dirs, setting.Config)
		if err != nil {
			return nil, err
		}
		whole = snapshot.Including(scanned)
	}
	for _, dir := range tooWide {
		v.notes = append(v.notes, api.Notef("import_root_skipped", "%s is too wide to copy, so imports from it do not resolve", dir))
	}

	v.files = maps.Clone(whole.Files())
	maps.DeleteFunc(v.files, func(key, _ string) bool { return !vfs.IsImportable(key) })
	v.addScripts(setting.Config)
	for path, content := range cfg.Files {
		v.files[path] = string(content)
	}
	v.standIn = string(env.StandIn(func(dir string) string {
		if v.files.Has(dir+"/") || slices.Contains(env.Sources, dir) && fspath.Abs(root).Contains(fspath.Abs(dir)) {
			return c.backend.mirror.Path(dir) // or the real files would hide the patch
		}
		return dir
	}))
	v.libraries = slices.DeleteFunc(slices.Clone(env.SearchPaths), func(dir string) bool { return slices.Contains(env.Sources, dir) })
	for _, pattern := range cfg.Libraries {
		matches, _ := filepath.Glob(pattern) // a malformed pattern is a plain path
		v.libraries = append(append(v.libraries, pattern), matches...)
	}
	v.roots = slices.Concat(cfg.ImportRootsFor(whole.Paths()), env.Sources)
	v.outline(like)
	v.program = v.program.WithDependants(env.Dependants)
	if (like == nil || like == c.baseline.view || len(v.imported) > len(like.imported)) &&
		c.packages.Edited(env, slices.Collect(maps.Keys(v.imported))) {
		c.packageEdits++
	}
	v.setup = fmt.Sprintf("%q %d", []string{cfg.Fingerprint, env.Fingerprint, v.standIn, toolsKey(ctx, setting)}, c.packageEdits)
	return v, nil
}

func (v *view) addScripts(cfg config.Config) {
	for _, path := range v.config.Named() {
		root, rel := v.snapshot.Root(), v.snapshot.Rel(path)
		if vfs.IsSource(path) || v.files.Has(path+"/") || !fspath.Abs(root).Contains(fspath.Abs(path)) || (project.Project{Root: fspath.Abs(root), Config: cfg}).CheckTarget(fspath.Rel(rel)) != nil {
			continue
		}
		if content, err := v.snapshot.Read(path); err == nil && v.config.Tracks(path) {
			v.files[path], v.scripts = string(content), append(v.scripts, path)
		}
	}
}

// isCode reports whether pyright reads the file as Python.
func (v *view) isCode(path string) bool {
	return vfs.IsSource(path) || slices.Contains(v.scripts, path)
}

// neighbours picks the outermost import roots that the workspace's own scan does not reach: those outside it,
// and those in a directory such as build. What the user has excluded stays out.
func neighbours(snapshot *vfs.Snapshot, importRoots []string, home string) (dirs, tooWide []string) {
	root := snapshot.Root()
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(importRoots))) {
		switch {
		case fspath.Abs(root).Contains(fspath.Abs(dir)):
			if !snapshot.Files().Has(dir+"/") && (project.Project{Root: fspath.Abs(root), Config: config.Default()}).CheckTarget(fspath.Rel(snapshot.Rel(dir)+"/__init__.py")) != nil {
				dirs = append(dirs, dir)
			}
		case slices.ContainsFunc(dirs, func(outer string) bool { return fspath.Abs(outer).Contains(fspath.Abs(dir)) }):
		case dir == "/" || home != "" && fspath.Abs(dir).Contains(fspath.Abs(home)):
			tooWide = append(tooWide, dir)
		default:
			dirs = append(dirs, dir)
		}
	}
	return dirs, tooWide
}

// outline reads the imports of each module, where like has not already.
func (v *view) outline(like *view) {
	if like == nil {
		like = &view{modules: map[string]*narrow.Module{}, imported: map[string]bool{}}
	}
	v.modules, v.imported = maps.Clone(like.modules), maps.Clone(like.imported)
	changes := map[string]*narrow.Module{}
	for _, path := range vfs.Diff(like.files, v.files) {
		switch {
		case vfs.IsDir(path) || !vfs.IsImportable(path):
		case v.files.Has(path):
			changes[path] = narrow.Parse(v.source(path))
			v.modules[path] = changes[path]
			for _, name := range changes[path].TopLevelImports() {
				v.imported[name] = true
			}
		default:
			changes[path] = nil
			delete(v.modules, path)
		}
	}
	if like.program != nil && slices.Equal(like.roots, v.roots) {
		v.program = like.program.With(changes)
	} else {
		v.program = narrow.NewProgram(v.roots, v.modules)
	}
}

// source returns a file's text as pyright reads it.
func (v *view) source(path string) string {
	raw := v.files[path]
	if source := text.Source([]byte(raw)); source != raw {
		return source
	}
	return raw // the same text, in memory that is shared
}

// reported returns those of the paths on which the command line reports, in its order.
func (v *view) reported(paths []string) []string {
	var kept []string
	for _, path := range paths {
		if v.isReported(path) {
			kept = append(kept, path)
		}
	}
	slices.SortFunc(kept, v.config.Compare)
	return kept
}

func (v *view) isReported(path string) bool {
	isOwn := vfs.IsSource(path) && v.snapshot.Files().Has(path) && v.snapshot.Owns(path) || slices.Contains(v.scripts, path)
	return isOwn && v.config.Tracks(path) && !v.config.Ignores(path)
}

// tracked counts the source files that pyright should find in the mirror.
func (v *view) tracked() int {
	count := 0
	for path := range v.files {
		if v.isCode(path) && v.config.Tracks(path) {
			count++
		}
	}
	return count
}
