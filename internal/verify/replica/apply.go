package replica

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
)

const existsNow = "it exists now, and the patch creates it; make the patch again"

// apply lays a patch over a replica that has just been synced.
func (r *Replica) apply(ctx context.Context, changes []patch.Change) error {
	vacated := map[fspath.Rel]bool{}
	for _, c := range changes {
		if err := check(r.toReplica(r.root), c); err != nil {
			return err
		}
		vacated[c.OldPath] = vacated[c.OldPath] || !c.Copy
	}
	for _, c := range changes {
		if c.NewPath != "" && !vacated[c.NewPath] && osutil.IsRegular(r.toReplica(r.root).Join(c.NewPath)) {
			return &patch.Error{File: string(c.NewPath), Reason: existsNow}
		}
	}
	return r.lay(ctx, r.Overlay(changes), false)
}

// check refuses a change that no longer fits, or that would write outside the replica.
func check(dir fspath.Abs, c patch.Change) error {
	for _, rel := range c.Paths() {
		if !filepath.IsLocal(string(rel)) {
			return &patch.Error{File: string(rel), Reason: "it is not inside the workspace"}
		}
		for part := rel; part != "."; part = part.Dir() {
			if _, err := os.Readlink(dir.Join(part).OS()); err == nil {
				return &patch.Error{File: string(rel), Reason: string(part) + " is a symbolic link"}
			}
		}
	}
	if c.OldPath == "" {
		return nil
	}
	content, err := os.ReadFile(dir.Join(c.OldPath).OS())
	if err != nil {
		return &patch.Error{File: string(c.OldPath), Reason: "it is gone, unreadable or left out of the shadow copy; make the patch again"}
	}
	if !bytes.Equal(content, c.Old) {
		return &patch.Error{File: string(c.OldPath), Reason: "it has changed since the patch was checked; make the patch again"}
	}
	return nil
}
