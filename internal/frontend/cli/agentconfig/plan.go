package agentconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const (
	byteOrderMark = "\uFEFF"
	maxFileBytes  = 5_000_000
)

// Action is what happens to a file.
type Action int

// The actions.
const (
	Keep Action = iota
	Create
	Update
	Delete
)

// Change is what a plan does to one file.
type Change struct {
	// Path is the client's name for the file, relative to the project.
	Path          fspath.Rel
	Action        Action
	Before, After string
	// StillCalls says that a removal leaves a call of the hook, which the user has joined to another command.
	StillCalls bool

	// target is Path with its symlinks resolved.
	target fspath.Rel
	exists bool
	mode   fs.FileMode
}

// Plan holds a change for each of a client's files. Making one writes nothing.
type Plan struct {
	Root    fspath.Abs
	Changes []Change
}

// Add plans to register shadowlens in the project at root, which must be a real path.
func (c Client) Add(root fspath.Abs) (Plan, error) {
	return c.plan(root, func(f format, change *Change, text string) (string, error) {
		if !change.exists {
			change.Action = Create
		}
		return f.add(text)
	})
}

// Remove plans the reverse of Add.
func (c Client) Remove(root fspath.Abs) (Plan, error) {
	return c.plan(root, func(f format, change *Change, text string) (string, error) {
		rest, emptied, err := f.remove(text)
		// Add writes no byte order mark, so a file that has one is the user's. Deleting a link's target would break the link.
		hasBOM := text != change.Before
		if emptied && !hasBOM && !isSymlink(root.Join(change.Path)) {
			change.Action = Delete
			rest = ""
		}
		change.StillCalls = hookCommand.MatchString(rest)
		return rest, err
	})
}

func (c Client) plan(root fspath.Abs, edit func(format, *Change, string) (string, error)) (Plan, error) {
	plan := Plan{Root: root}
	var errs []error
	for _, f := range c.files {
		change, err := read(root, f.path)
		if err == nil && slices.ContainsFunc(plan.Changes, func(other Change) bool { return other.target == change.target }) {
			err = fmt.Errorf("a symlink makes it the same file as another of %s's", c.Title)
		}
		text, hasBOM := strings.CutPrefix(change.Before, byteOrderMark)
		if err == nil {
			change.After, err = edit(f.format, &change, text)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", f.path, err))
			continue
		}
		if hasBOM {
			change.After = byteOrderMark + change.After
		}
		if change.Action == Keep && change.After != change.Before {
			change.Action = Update
		}
		plan.Changes = append(plan.Changes, change)
	}
	if len(errs) > 0 {
		return Plan{}, errors.Join(errs...)
	}
	return plan, nil
}

// read returns a change that holds the current state of a file, and no edit yet.
func read(root fspath.Abs, path fspath.Rel) (Change, error) {
	target, err := resolve(root, path)
	if err != nil {
		return Change{}, err
	}
	info, err := os.Stat(root.Join(target).OS())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Change{Path: path, target: target}, nil
	case err != nil:
		return Change{}, err
	case !info.Mode().IsRegular():
		return Change{}, errors.New("not a regular file")
	case info.Size() > maxFileBytes:
		return Change{}, fmt.Errorf("larger than %d bytes", maxFileBytes)
	}
	content, err := osutil.ReadFile(root.Join(target))
	if err != nil {
		return Change{}, err
	}
	if !utf8.Valid(content) {
		return Change{}, errors.New("not UTF-8 text")
	}
	return Change{Path: path, Before: string(content), target: target, exists: true, mode: info.Mode().Perm()}, nil
}

// resolve follows the symlinks in a path whose end need not exist, as long as they stay inside root.
func resolve(root fspath.Abs, path fspath.Rel) (fspath.Rel, error) {
	resolved := root
	for name := range strings.SplitSeq(string(path), "/") {
		resolved = resolved.Child(name)
		if !isSymlink(resolved) {
			continue
		}
		target, err := osutil.EvalSymlinks(resolved)
		if err != nil {
			return "", fmt.Errorf("the symlink %s leads nowhere: %w", root.Display(resolved), err)
		}
		if !root.Contains(target) {
			return "", fmt.Errorf("the symlink %s leads out of the project, to %s", root.Display(resolved), target)
		}
		resolved = target
	}
	rel, _ := root.Rel(resolved) // it is empty for the root itself, which is no regular file
	return rel, nil
}

func isSymlink(path fspath.Abs) bool {
	info, err := os.Lstat(path.OS())
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
