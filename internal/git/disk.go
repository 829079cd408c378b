package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
)

// diffDisk is diff for a command whose second state is the disk.
func (r Repository) diffDisk(ctx context.Context, command string, args ...string) ([]Difference, error) {
	r, err := r.withoutFilters(ctx)
	if err != nil {
		return nil, err
	}
	found, err := r.diff(ctx, command, args...)
	if err != nil {
		return nil, err
	}
	if found, err = r.withUnwatched(ctx, found); err != nil {
		return nil, err
	}
	if found, err = r.withUntracked(ctx, found); err != nil {
		return nil, err
	}
	if found, err = r.withoutTouched(ctx, found); err != nil {
		return nil, err
	}
	for i, d := range found {
		found[i].new.object = "" // the disk may have other line endings than the object
		if d.new.isFile() && !osutil.Exists(r.Top.Join(d.Path)) {
			found[i].new.mode = modeSparse
		}
	}
	return found, nil
}

// withUnwatched adds the files at which git has been told not to look, with --assume-unchanged or --skip-worktree.
// A file that a sparse checkout leaves out is not among them.
func (r Repository) withUnwatched(ctx context.Context, found []Difference) ([]Difference, error) {
	entries, err := r.listFiles(ctx, r.Top, "-v", "--stage")
	for _, entry := range entries {
		header, name, _ := strings.Cut(entry, "\t")
		var tag string
		d := Difference{Path: fspath.Rel(name)}
		if _, err := fmt.Sscan(header, &tag, &d.old.mode, &d.old.object); err != nil {
			return nil, fmt.Errorf("read the output of git ls-files: %w", err)
		}
		isAssumedUnchanged := tag == "h"
		isSkipped := strings.EqualFold(tag, "s")
		if !isAssumedUnchanged && !isSkipped || !d.old.isFile() {
			continue
		}
		d.new.mode = modeOnDisk(r.Top.Join(d.Path))
		if isSkipped && d.new.mode == modeAbsent {
			continue
		}
		if i := slices.IndexFunc(found, func(listed Difference) bool { return listed.Path == d.Path }); i >= 0 {
			found[i].new = d.new
		} else {
			found = append(found, d)
		}
	}
	return found, err
}

// withUntracked adds the files that git neither tracks nor ignores. It leaves out other repositories.
func (r Repository) withUntracked(ctx context.Context, found []Difference) ([]Difference, error) {
	untracked, err := r.Files(ctx, r.Top, "--others", "--exclude-standard")
	indexes := map[fspath.Rel]int{}
	for i, d := range found {
		indexes[d.Path] = i
	}
	for _, path := range untracked {
		onDisk := version{mode: modeOnDisk(r.Top.Join(path))}
		switch i, isListed := indexes[path]; {
		case onDisk.mode == modeAbsent:
		case isListed: // after `git rm --cached`
			found[i].new = onDisk
		default:
			found = append(found, Difference{Path: path, old: version{mode: modeAbsent}, new: onDisk})
		}
	}
	return found, err
}

func modeOnDisk(path fspath.Abs) string {
	info, err := os.Lstat(path.OS())
	switch {
	case err != nil || info.IsDir():
		return modeAbsent
	case !info.Mode().IsRegular():
		return modeSymlink
	case osutil.IsExecutable(info.Mode()):
		return modeExecutable
	}
	return modeRegular
}

// withoutTouched leaves out the files that git has listed only for their time stamps.
func (r Repository) withoutTouched(ctx context.Context, found []Difference) ([]Difference, error) {
	const pathsPerCommand = 500
	suspects := lists.Filter(found, func(d Difference) bool {
		return d.new.isFile() && d.new.mode == d.old.mode && d.new.object == ""
	})
	same := map[fspath.Rel]bool{}
	for some := range slices.Chunk(suspects, pathsPerCommand) {
		paths := lists.Map(some, func(d Difference) string { return string(d.Path) })
		objects, err := r.run(ctx, "", append([]string{"hash-object", "--"}, paths...)...)
		if err != nil {
			return nil, err
		}
		for i, object := range strings.Fields(objects) {
			same[some[i].Path] = object == some[i].old.object
		}
	}
	return slices.DeleteFunc(found, func(d Difference) bool { return same[d.Path] }), nil
}
