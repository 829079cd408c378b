package turn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
	"shadowlens/internal/vfs"
)

// tree is what is on disk under a root.
type tree struct {
	// files holds contents by relative path, also those that are reached through a symlink.
	files                 map[fspath.Rel]string
	projects, checkouts   []fspath.Abs
	unreadable, oversized []fspath.Abs
	executables           map[fspath.Rel]bool
	installs              []fspath.Abs
	named                 *settingsPaths
}

func (t *tree) add(rel fspath.Rel, file *vfs.File) {
	t.files[rel] = file.Content
	if file.Executable {
		t.executables[rel] = true
	}
}

// addUnscanned reads files that a scan does not keep, apart from those that a check would refuse for their size.
func (t *tree) addUnscanned(snapshot *vfs.Snapshot, paths []fspath.Abs, maxBytes int) {
	for _, path := range paths {
		if !snapshot.Owns(path) {
			continue
		}
		if stamp, _ := osutil.Stat(path); stamp.Size > int64(maxBytes) {
			t.oversized = append(t.oversized, path)
		} else if file, err := snapshot.File(path); err == nil {
			t.add(snapshot.Rel(path), file)
		} else if !osutil.IsMissing(err) {
			t.unreadable = append(t.unreadable, path)
		}
	}
}

// scanners spare a scan the reading of the files that have not changed since the last one of its root.
type scanners map[fspath.Abs]*vfs.Scanner

func (s scanners) of(root fspath.Abs) *vfs.Scanner {
	scanner := cmp.Or(s[root], new(vfs.Scanner))
	if s != nil {
		s[root] = scanner
	}
	return scanner
}

func (t *Turn) projectOf(s state) project.Project {
	settings, _ := t.options.Settings.WithProject(s.Project) // the check reports a fault in it
	return project.Project{Root: s.Root, Config: settings, Files: t.options.Files}
}

func (t *Turn) scan(ctx context.Context, s state) (tree, error) {
	p := t.projectOf(s)
	snapshot, err := t.scanners.of(s.Root).Scan(ctx, p)
	if err != nil {
		return tree{}, err
	}
	now := tree{files: map[fspath.Rel]string{}, executables: map[fspath.Rel]bool{}, unreadable: slices.Clone(snapshot.Unreadable())}
	now.named = findSettingsPaths(p, snapshot)
	named := slices.Collect(maps.Keys(now.named.files))
	now.addUnscanned(snapshot, lists.Union(snapshot.Documents(), s.Named, named), p.Config.MaxChangedFileBytes)
	for _, dir := range snapshot.Excluded() {
		now.installs = append(now.installs, glob(dir, p.Files.Installs...)...)
	}
	for _, dir := range snapshot.Repositories() {
		isNested := dir != snapshot.Root() && snapshot.Owns(dir.Child(".git"))
		if isNested && osutil.Exists(dir.Child(".git")) {
			now.checkouts = append(now.checkouts, dir)
		}
	}
	for path, file := range snapshot.Tree().Files() {
		now.add(snapshot.Rel(path), file)
		if !snapshot.Owns(path) || !p.Files.MarksProject(path.Base()) {
			continue
		}
		now.projects = append(now.projects, path.Dir())
		for _, name := range p.Files.Locks {
			lock := path.Dir().Child(name)
			if p.Config.IsSecret(name) {
				continue
			}
			if content, err := snapshot.Read(lock); err == nil {
				now.files[snapshot.Rel(lock)] = string(content)
			}
		}
	}
	return now, nil
}
