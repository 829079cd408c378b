package turn

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
	"shadowlens/internal/vfs"
)

const statePrefix = "root-"

// state is one directory tree as the turn first saw it.
type state struct {
	Root fspath.Abs
	Made time.Time
	// Project is the root's pyproject.toml. Its exclusions hold for the whole turn, or a change to them would look like new files.
	Project []byte
	// Nested lists the projects and checkouts under the root.
	Nested []fspath.Abs
	// Checkouts lists the checkouts alone.
	Checkouts []fspath.Abs
	Packs     [packCount]string
	// Named lists the files that only settings made worth recording. They are compared even if the turn takes their names out.
	Named []fspath.Abs
	// Executables holds the files that had the executable bit.
	Executables map[fspath.Rel]bool
	// Installs lists the records of the packages that are installed under the root.
	Installs []fspath.Abs
	// Oversized lists the notebooks that were too large to check.
	Oversized []fspath.Abs
}

// RecordRoot records a root's state, unless the turn has it already. earlier overrides the disk, for files that have just been edited.
func (t *Turn) RecordRoot(ctx context.Context, root fspath.Abs, earlier map[fspath.Abs]Version) error {
	states, _ := readStates(t.dir) // Changes reports a damaged one
	if slices.ContainsFunc(states, func(s state) bool { return s.Root == root || slices.Contains(s.Nested, root) }) {
		return nil
	}
	s := state{Root: root, Made: time.Now()}
	s.Project, _ = osutil.ReadFile(root.Child(project.SettingsFile)) // there need not be one
	now, err := t.scan(ctx, s)
	if err != nil {
		return err
	}
	s.Nested = slices.Concat(now.projects, now.checkouts)
	s.Checkouts = now.checkouts
	s.Named = slices.Collect(maps.Keys(now.names.files))
	s.Installs = now.installs
	s.Executables = now.executables
	s.Oversized = now.oversized
	for path, version := range earlier {
		rel, _ := root.Rel(path)
		if version.Exists {
			now.files[rel] = string(version.Content)
		} else {
			delete(now.files, rel)
		}
	}
	return t.share(ctx, func() error {
		for i, p := range split(now.files) {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if s.Packs[i], err = p.save(t.packs); err != nil {
				return err
			}
		}
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(s); err != nil {
			return err
		}
		// Of two hooks that record a root at once, the first to finish has seen it before any edit.
		if err := osutil.CreateAtomic(t.path(statePrefix, root.OS()), encoded.Bytes(), 0o600); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

// readStates returns a session's readable states, oldest first.
func readStates(dir fspath.Abs) (states []state, faults error) {
	entries, _ := os.ReadDir(dir.OS()) // a session need not have begun
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), statePrefix) {
			continue
		}
		var s state
		encoded, err := osutil.ReadFile(dir.Child(entry.Name()))
		if err == nil {
			err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&s)
		}
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("the turn's starting state is damaged in %s: %w", dir, err))
			continue
		}
		states = append(states, s)
	}
	slices.SortFunc(states, func(a, b state) int { return a.Made.Compare(b.Made) })
	return states, faults
}

// tree is what is on disk under a root.
type tree struct {
	// files holds contents by relative path, also those that are reached through a symlink.
	files                 map[fspath.Rel]string
	projects, checkouts   []fspath.Abs
	unreadable, oversized []fspath.Abs
	executables           map[fspath.Rel]bool
	installs              []fspath.Abs
	names                 *names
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

func (t *Turn) scan(ctx context.Context, s state) (tree, error) {
	settings, _ := t.settings.WithProject(s.Project) // the check reports a fault in it
	p := project.Project{Root: s.Root, Config: settings, Files: t.files}
	snapshot, err := new(vfs.Scanner).Scan(ctx, p)
	if err != nil {
		return tree{}, err
	}
	now := tree{files: map[fspath.Rel]string{}, executables: map[fspath.Rel]bool{}, unreadable: slices.Clone(snapshot.Unreadable())}
	now.names = findNames(p, snapshot)
	named := slices.Collect(maps.Keys(now.names.files))
	now.addUnscanned(snapshot, lists.Union(snapshot.Documents(), s.Named, named), settings.MaxChangedFileBytes)
	for _, dir := range snapshot.Excluded() {
		now.installs = append(now.installs, glob(dir, t.files.Installs...)...)
	}
	for dir := range snapshot.Tree().Dirs() {
		isNested := dir != snapshot.Root() && snapshot.Owns(dir.Child(".git"))
		if isNested && osutil.Exists(dir.Child(".git")) {
			now.checkouts = append(now.checkouts, dir)
		}
	}
	for path, file := range snapshot.Tree().Files() {
		now.add(snapshot.Rel(path), file)
		if !snapshot.Owns(path) || !t.files.MarksProject(path.Base()) {
			continue
		}
		now.projects = append(now.projects, path.Dir())
		for _, name := range t.files.Locks {
			lock := path.Dir().Child(name)
			if settings.IsSecret(name) {
				continue
			}
			if content, err := snapshot.Read(lock); err == nil {
				now.files[snapshot.Rel(lock)] = string(content)
			}
		}
	}
	return now, nil
}
