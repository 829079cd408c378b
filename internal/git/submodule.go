package git

import (
	"context"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// withEditedSubmodules adds the submodules that have uncommitted changes.
// git could find those itself, but would run the filters that each submodule's settings name.
func (r Repository) withEditedSubmodules(ctx context.Context, found []Difference) ([]Difference, error) {
	entries, err := r.listFiles(ctx, r.Top, "--stage")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		header, name, _ := strings.Cut(entry, "\t")
		path := fspath.Rel(name)
		if !strings.HasPrefix(header, modeSubmodule) || slices.ContainsFunc(found, func(d Difference) bool { return d.Path == path }) {
			continue
		}
		if r.isEdited(ctx, r.Top.Join(path)) {
			found = append(found, Difference{Path: path, old: version{mode: modeSubmodule}, new: version{mode: modeSubmodule}})
		}
	}
	return found, nil
}

// isEdited reports whether a submodule is checked out, and cannot be shown to be as its HEAD has it.
func (r Repository) isEdited(ctx context.Context, submodule fspath.Abs) bool {
	if osutil.RealPath(submodule) != submodule || !osutil.Exists(submodule.Child(".git")) {
		return false
	}
	r.Top = submodule
	r.index = ""
	found, err := r.Since(ctx, "HEAD")
	return err != nil || len(found) > 0
}
