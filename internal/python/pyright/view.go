package pyright

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
)

// view is all that pyright sees of one side of a patch. It is immutable, and holds no path of any mirror.
type view struct {
	snapshot     *vfs.Snapshot
	config       *pyrightconfig.Config
	installation *Installation
	environment  *env.Env
	// environmentStamps were taken when the environment was found.
	environmentStamps []osutil.Stamp
	// others is the scan of otherDirs, the import roots that the workspace's own scan does not reach.
	others    *vfs.Snapshot
	otherDirs []fspath.Abs
	// files holds all that an import can resolve to, in the workspace and under its other import roots, and the scripts.
	files vfs.Tree
	// scripts are the files without a Python extension that the configuration has pyright check.
	scripts []fspath.Abs
	// setup is equal for two views when only their files can make pyright answer differently.
	setup string
	notes []api.Note

	// libraries are the directories of installed packages.
	libraries []string
	roots     []string
	// imported holds the top-level names that this view, or one that it was made from, imports.
	imported map[string]bool
	program  *narrow.Program
}

// newView gathers a snapshot's surroundings. For a patched side, original is the view of the other side, and otherwise nil.
// The two share what they can of the surroundings, so that a change there in the meantime is not taken for the patch's.
func (s *session) newView(
	ctx context.Context, caller check.Env, snapshot *vfs.Snapshot, cfg *pyrightconfig.Config, original *view,
) (*view, error) {
	v := &view{snapshot: snapshot, config: cfg, installation: s.installation}
	var err error
	if original != nil && original.config.Venv == cfg.Venv {
		v.environment = original.environment
		v.environmentStamps = original.environmentStamps
	} else {
		if v.environment, err = s.environments.ForCheck(ctx, caller, cfg.Venv); err != nil {
			return nil, err
		}
		v.environmentStamps = v.environment.Stamps()
	}
	environment := v.environment
	v.libraries = librariesOf(cfg, environment)

	whole := snapshot
	dirs, tooWide := python.UnscannedRoots(caller, snapshot, slices.Concat(cfg.ImportRoots, environment.Sources, environment.LinkedDirs()))
	if len(dirs) > 0 {
		v.otherDirs = dirs
		if original != nil && slices.Equal(original.otherDirs, dirs) {
			v.others = original.others
		} else if v.others, err = s.importRoots.ScanImportRoots(ctx, caller.Project, dirs); err != nil {
			return nil, err
		}
		whole = snapshot.Including(v.others)
	}
	for _, dir := range tooWide {
		v.notes = append(v.notes, api.Notef("import_root_skipped", "%s is too wide to copy, so imports from it do not resolve", dir))
	}
	v.files = whole.Tree()
	for _, path := range whole.Configs() {
		if !python.IsImportable(path) {
			v.files = v.files.Remove(path)
		}
	}
	v.addScripts(caller.Project)
	v.roots = slices.Concat(cfg.ImportRootsIn(whole.Tree()), environment.Sources)
	v.addLinked()
	v.readImports(cmp.Or(original, s.disk))
	v.dropUnseenDirs()

	// The patched side need not look again at the packages that the original side has just looked at.
	mustLook := original == nil || len(v.imported) > len(original.imported)
	if mustLook && s.packages.Edited(environment, slices.Collect(maps.Keys(v.imported))) {
		s.packageEdits++
	}
	tool := v.installation.stamp(ctx)
	v.setup = fmt.Sprintf("%q %d", []string{cfg.Fingerprint, v.surroundings(), tool}, s.packageEdits)
	return v, nil
}

func librariesOf(cfg *pyrightconfig.Config, environment *env.Env) (dirs []string) {
	for _, dir := range environment.SearchPaths {
		if !slices.Contains(environment.Sources, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, pattern := range cfg.Libraries {
		matches, _ := filepath.Glob(pattern) // a malformed pattern is a plain path
		dirs = slices.Concat(dirs, []string{pattern}, matches)
	}
	return dirs
}

// standIn returns the script that answers in place of the project's interpreter.
func (v *view) standIn(mirrored func(fspath.Abs) fspath.Abs) string {
	return string(v.environment.StandIn(v.searchPaths(mirrored)))
}

func (v *view) addScripts(p project.Project) {
	for _, path := range v.config.Named() {
		rel, inside := p.Root.Rel(path)
		if !inside || python.IsSource(path) || v.files.HasDir(path) || p.CheckTarget(rel) != nil {
			continue
		}
		if content, err := v.snapshot.Read(path); err == nil && v.config.Tracks(path) {
			v.files = v.files.Put(path, vfs.NewFile(string(content), false))
			v.scripts = append(v.scripts, path)
		}
	}
}

// readImports parses each module that the earlier view has not.
func (v *view) readImports(earlier *view) {
	if earlier == nil {
		earlier = &view{imported: map[string]bool{}, program: narrow.NewProgram(nil, nil)}
	}
	v.imported = maps.Clone(earlier.imported)
	changes := map[string]*narrow.Module{}
	for _, change := range vfs.DiffFiles(earlier.files, v.files) {
		if !python.IsImportable(change.Path) {
			continue
		}
		var module *narrow.Module
		if change.Kind != vfs.Removed {
			module = narrow.Parse(v.source(change.Path))
			for _, name := range module.TopLevelImports() {
				v.imported[name] = true
			}
		}
		changes[string(change.Path)] = module
	}
	v.program = earlier.program.With(changes)
	if !slices.Equal(earlier.roots, v.roots) {
		v.program = narrow.NewProgram(v.roots, maps.Collect(v.program.Modules()))
	}
	v.program = v.program.WithDependants(v.environment.Dependants)
}

// Distance implements check.View.
func (v *view) Distance(other *view) int {
	if v.setup != other.setup {
		return check.Unrelated
	}
	return len(vfs.Diff(v.files, other.files))
}

// module returns nil for a file that the view lacks.
func (v *view) module(path fspath.Abs) *narrow.Module { return v.program.Module(string(path)) }

func (v *view) modulePaths() (paths []fspath.Abs) {
	for path := range v.program.Modules() {
		paths = append(paths, fspath.Abs(path))
	}
	return paths
}

// source returns a file's text as pyright reads it.
func (v *view) source(path fspath.Abs) string {
	raw := v.files.Content(path)
	if source := text.Source([]byte(raw)); source != raw {
		return source
	}
	return raw // It is the same text, and its memory is shared.
}

// isCode reports whether pyright reads the file as Python.
func (v *view) isCode(path fspath.Abs) bool {
	return python.IsSource(path) || slices.Contains(v.scripts, path)
}

// countTracked counts the source files that pyright should find in the mirror.
func (v *view) countTracked() (count int) {
	for path := range v.files.Files() {
		if v.isCode(path) && v.config.Tracks(path) {
			count++
		}
	}
	return count
}
