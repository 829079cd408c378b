package pyright

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/check/stored"
	"shadowlens/internal/finding"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
)

// storage is what a session knows of the stored baselines under one setup.
type storage struct {
	setup string
	// key was taken before pyright found anything under the setup. It is empty if nothing is to be stored.
	key string
	// saved is the sum of the files whose baseline was stored last.
	saved vfs.Hash
}

// maxSetups is how many a session remembers. It exceeds the states of a baseline, so old findings get no new key.
const maxSetups = 16

// storageOf returns nil for a view whose setup is new.
func (s *session) storageOf(v *view) *storage {
	found, _ := s.storages.Find(func(other *storage) bool { return other.setup == v.setup })
	return found
}

// loadBaseline adds to the baseline of a view what any daemon has stored for the same code. It looks once under each setup.
func (s *session) loadBaseline(ctx context.Context, v *view) {
	if s.storageOf(v) != nil {
		return
	}
	key, err := v.storageKey(ctx)
	if ctx.Err() != nil {
		return
	}
	s.storages.Add(&storage{setup: v.setup, key: key}, maxSetups)
	if err != nil {
		s.backend.Log.Debug().Err(err).Msg("the baseline is not stored")
		return
	}
	known := s.stateOf(v).Findings
	present := v.listing()
	for _, earlier := range stored.Load(s.backend.RuntimeDir, v.withImportRoots(key)) {
		for _, path := range v.outdatedIn(earlier, present) {
			delete(earlier.Findings, v.snapshot.Rel(path))
		}
		for file, findings := range earlier.Findings {
			if path := v.snapshot.Root().Join(file); !known.Has(path) {
				known[path] = findings
			}
		}
	}
}

// saveBaseline stores the findings of a view, unless a package has been edited since pyright began to read them.
func (s *session) saveBaseline(ctx context.Context, v *view, known check.ByFile) {
	sum := v.files.Sum(fspath.Top)
	storage := s.storageOf(v)
	if storage == nil || storage.key == "" || storage.saved == sum {
		return
	}
	isCurrent := s.packagesAreUnedited(ctx, v)
	if err := errors.Join(s.backend.Mirror.Verify(), s.confirmEnvironment(ctx, s.caller, v)); err != nil || !isCurrent {
		s.backend.Log.Debug().Err(err).Msg("the baseline is not stored, as it may be out of date")
		return
	}
	root := v.snapshot.Root()
	namesRoot := func(f finding.Finding) bool { return strings.Contains(f.Message, root.OS()) }
	baseline := v.listing()
	baseline.Findings = map[fspath.Rel][]finding.Finding{}
	for path, findings := range known {
		if file, inside := root.Rel(path); inside && !slices.ContainsFunc(findings, namesRoot) {
			baseline.Findings[file] = findings
		}
	}
	if err := stored.Save(s.backend.RuntimeDir, v.withImportRoots(storage.key), root, baseline); err != nil {
		s.backend.Log.Warn().Err(err).Msg("the baseline could not be stored")
	}
	storage.saved = sum
}

// packagesAreUnedited reports whether every installed file is surely as it was when the view's setup began.
// A setup itself notices only edits near the top of the packages that the workspace imports.
func (s *session) packagesAreUnedited(ctx context.Context, v *view) bool {
	storage := s.storageOf(v)
	if storage == nil || storage.key == "" {
		return false
	}
	key, err := v.storageKey(ctx)
	return err == nil && key == storage.key
}

// storageKey is a setup that lasts beyond the session, and is the same in another worktree.
func (v *view) storageKey(ctx context.Context) (string, error) {
	if wholeFiles(v, v.modulePaths()).size() < wideLines {
		return "", errors.New("the project is small enough to be checked again")
	}
	portable := v.withoutRoot()
	inPlace := lists.Filter(v.environment.SearchPaths, func(dir string) bool { return !v.files.HasDir(fspath.FromOS(dir)) })
	packages, packagesErr := v.environment.Digest(ctx, lists.Union(inPlace, v.libraries), portable)
	settings, settingsErr := v.config.MirrorFiles(pyrightconfig.AnyMirror)
	self, selfErr := os.Executable()
	if err := errors.Join(packagesErr, settingsErr, selfErr); err != nil {
		return "", err
	}
	tool := v.installation
	return portable(fmt.Sprintf("%s %q", settings, []string{
		packages, v.standIn(pyrightconfig.AnyMirror), fmt.Sprint(v.librarySums()), fileStamp(v.config.Versions),
		fileStamp(fspath.FromOS(self)), tool.stamp(ctx), tool.version(ctx, tool.variant.languageServer()),
	})), nil
}

// withImportRoots completes a key. A wildcard in extraPaths lets the roots change under one setup, and with them any import.
func (v *view) withImportRoots(key string) string {
	return fmt.Sprintf("%s %q", key, lists.Map(v.roots, v.withoutRoot()))
}

// withoutRoot returns a function that takes the workspace's path out of a text, unless an import can spell part of that path.
func (v *view) withoutRoot() func(string) string {
	root := v.snapshot.Root()
	isAbove := func(dir string) bool { return dir != root.OS() && fspath.FromOS(dir).Contains(root) }
	isPackage := v.files.Has(root.Child("__init__.py")) || v.files.Has(root.Child("__init__.pyi"))
	if isPackage || slices.ContainsFunc(slices.Concat(v.roots, v.environment.SearchPaths), isAbove) {
		return func(text string) string { return text }
	}
	return func(text string) string { return strings.ReplaceAll(text, root.OS(), "\x00") }
}

// listing returns the view's files and directories, as a baseline without findings.
func (v *view) listing() stored.Baseline {
	listed := stored.Baseline{Files: map[fspath.Rel]vfs.Hash{}, Dirs: map[fspath.Rel]bool{}}
	for path, file := range v.files.Files() {
		listed.Files[v.snapshot.Rel(path)] = file.Hash
	}
	for dir := range v.files.Dirs() {
		if v.files.HasDir(dir) && dir != v.snapshot.Root() {
			listed.Dirs[v.snapshot.Rel(dir)] = true
		}
	}
	return listed
}

// outdatedIn returns the import bound of the step from a stored state to the view, whose listing is present.
// The earlier text of a changed file is not needed: whatever imported it does so through unchanged files, or has changed itself.
func (v *view) outdatedIn(earlier, present stored.Baseline) []fspath.Abs {
	resolve := func(name fspath.Rel) fspath.Abs { return v.snapshot.Root().Resolve(string(name)) }
	var changed []string
	modules := map[string]*narrow.Module{}
	for _, name := range lists.DifferingKeys(earlier.Files, present.Files) {
		path := string(resolve(name))
		changed = append(changed, path)
		modules[path] = nil
		if _, existed := earlier.Files[name]; existed {
			modules[path] = narrow.Parse("")
		}
	}
	for _, name := range lists.DifferingKeys(earlier.Dirs, present.Dirs) {
		changed = append(changed, asPackage(resolve(name)))
	}
	return newScope(narrow.Bound(v.program.With(modules), v.program, changed), v, v).files
}
