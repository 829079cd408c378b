package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

// The modes that git gives to what it tracks.
const (
	modeAbsent     = "000000"
	modeRegular    = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

// modeSparse is our own, for a file that a sparse checkout leaves off the disk.
const modeSparse = "sparse"

// Difference is a path at which two states differ. Read gives its contents.
type Difference struct {
	Path     fspath.Rel
	old, new version
	// skipsNew keeps Read from reading the second state.
	skipsNew bool
}

// version is what one state has at a path.
type version struct {
	mode string
	// object names the content. It is "" for what is absent, or is to be read from the disk.
	object string
}

func (v version) isFile() bool { return v.mode == modeRegular || v.mode == modeExecutable }

// IsCreation reports whether the first state lacks the path.
func (d Difference) IsCreation() bool { return d.old.mode == modeAbsent }

// OldOnly returns the difference for a caller that only undoes it. Read then leaves its new content out, whatever the size of that.
func (d Difference) OldOnly() Difference {
	d.skipsNew = true
	return d
}

// Opaque says what is at the path if either side is no regular file, and is otherwise "".
func (d Difference) Opaque() string {
	switch {
	case d.old.mode == modeSymlink || d.new.mode == modeSymlink:
		return patch.Symlink
	case d.old.mode == modeSubmodule || d.new.mode == modeSubmodule:
		return patch.Submodule
	case d.new.mode == modeSparse:
		return "not checked out"
	}
	return ""
}

// Since returns how the disk differs from a revision. Untracked files count, unless git ignores them.
// Before the first commit, HEAD is empty. A submodule differs if it is at another commit, or has uncommitted changes.
func (r Repository) Since(ctx context.Context, revision string) ([]Difference, error) {
	tree, err := r.tree(ctx, revision)
	if err != nil {
		return nil, err
	}
	found, err := r.diffDisk(ctx, "diff-index", tree)
	if err != nil {
		return nil, err
	}
	return r.withEditedSubmodules(ctx, found)
}

// Staged returns how the index differs from HEAD.
func (r Repository) Staged(ctx context.Context) ([]Difference, error) {
	unmerged, err := r.listFiles(ctx, r.Top, "--unmerged")
	if err != nil {
		return nil, err
	}
	if len(unmerged) > 0 {
		_, name, _ := strings.Cut(unmerged[0], "\t")
		return nil, fmt.Errorf("%s has a merge conflict; resolve it and run `git add`", name)
	}
	tree, err := r.tree(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	return r.diff(ctx, "diff-index", "--cached", tree)
}

// Unstaged returns how the disk differs from the index. Untracked files count, unless git ignores them.
func (r Repository) Unstaged(ctx context.Context) ([]Difference, error) {
	return r.diffDisk(ctx, "diff-files")
}

// tree returns the name of a revision's tree.
func (r Repository) tree(ctx context.Context, revision string) (string, error) {
	name, err := r.run(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	switch {
	case foundNothing(err) && revision == "HEAD":
		name, err = r.run(ctx, "", "hash-object", "-t", "tree", "--stdin")
	case foundNothing(err) && strings.Contains(revision, ".."):
		return "", fmt.Errorf("%q is a range; name one revision, such as the output of `git merge-base`", revision)
	case foundNothing(err):
		return "", fmt.Errorf("git knows no revision %q in %s; a shallow clone may have to fetch it", revision, r.Top)
	}
	return strings.TrimSpace(name), err
}

// diff runs one of git's commands that compare two states.
func (r Repository) diff(ctx context.Context, command string, args ...string) ([]Difference, error) {
	flags := []string{command, "--raw", "-z", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=dirty"}
	output, err := r.run(ctx, "", slices.Concat(flags, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var found []Difference
	for pair := range slices.Chunk(fields(output), 2) {
		var d Difference
		if _, err := fmt.Sscanf(pair[0], ":%s %s %s %s", &d.old.mode, &d.new.mode, &d.old.object, &d.new.object); err != nil {
			return nil, fmt.Errorf("read the output of git %s: %w", command, err)
		}
		for _, v := range []*version{&d.old, &d.new} {
			if strings.Trim(v.object, "0") == "" {
				v.object = ""
			}
		}
		d.Path = fspath.Rel(pair[1])
		found = append(found, d)
	}
	return found, nil
}
