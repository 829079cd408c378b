package admit

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

// relativeTo returns a clean absolute path as seen from the root, or unchanged if it is not inside. Symlinks are followed
// only on the way to the root, so that those within it are still there to be refused.
func relativeTo(root fspath.Abs, path string) string {
	inside := string(root) + "/"
	if rel, ok := strings.CutPrefix(path, inside); ok {
		return rel
	}
	parts := strings.Split(path, "/")
	for i := 2; i < len(parts) && !slices.Contains(parts[:i], ".."); i++ {
		dir, err := filepath.EvalSymlinks(strings.Join(parts[:i], "/"))
		if err != nil {
			break
		}
		if below, ok := strings.CutPrefix(dir+"/", inside); ok {
			return below + strings.Join(parts[i:], "/")
		}
	}
	return path
}

// fromOrigin turns a path that starts at the real directory origin into one from the root.
// It cleans only a leading "..", and leaves in a form that is refused any path that does not end up in the root.
func fromOrigin(root, origin fspath.Abs, name string) string {
	if origin == "" || path.IsAbs(name) {
		return name
	}
	dir := origin
	rest := patch.Clean(name)
	for strings.HasPrefix(rest, "../") {
		dir = dir.Dir()
		rest = strings.TrimPrefix(rest, "../")
	}
	whole := string(dir) + "/" + rest
	if rel, inside := strings.CutPrefix(whole, string(root)+"/"); inside {
		return rel
	}
	if dir != origin {
		return name
	}
	return whole
}

// Restate returns changes in one root as another root sees them, and the rest by paths from the top of the file system.
// A file that moves across the edge is deleted on one side and created on the other.
func Restate(changes []patch.Change, from, to fspath.Abs) (inside, outside []patch.Change) {
	holds := func(rel fspath.Rel) bool { return to.Contains(from.Join(rel)) }
	add := func(c patch.Change) {
		start := fspath.Top
		list := &outside
		if holds(c.Path()) {
			start = to
			list = &inside
		}
		for _, rel := range []*fspath.Rel{&c.OldPath, &c.NewPath} {
			if *rel != "" {
				*rel, _ = start.Rel(from.Join(*rel))
			}
		}
		*list = append(*list, c)
	}
	for _, c := range changes {
		if holds(cmp.Or(c.OldPath, c.NewPath)) == holds(c.Path()) {
			add(c)
			continue
		}
		if !c.Copy {
			add(c.Deletion())
		}
		add(c.Creation())
	}
	return inside, outside
}
