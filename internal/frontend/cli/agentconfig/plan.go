package agentconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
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
	Path          string
	Action        Action
	Before, After string
	// StillCalls says that a removal leaves a call of the hook, which the user has joined to another command.
	StillCalls bool

	// target is Path with its symlinks resolved.
	target string
	exists bool
	mode   fs.FileMode
}

// Plan holds a change for each of a client's files. Making one writes nothing.
type Plan struct {
	Root    string
	Changes []Change
}

// Add plans to register shadowlens in the project at root, which is absolute and has its symlinks resolved.
func (c Client) Add(root string) (Plan, error) {
	return c.plan(root, func(f format, change *Change, text string) (string, error) {
		if !change.exists {
			change.Action = Create
		}
		return f.add(text)
	})
}

// Remove plans the reverse of Add.
func (c Client) Remove(root string) (Plan, error) {
	return c.plan(root, func(f format, change *Change, text string) (string, error) {
		rest, emptied, err := f.remove(text)
		// Add writes no byte order mark, so such a file was there before. And deleting a link's target would break the link.
		if emptied && text == change.Before && !isSymlink(filepath.Join(root, change.Path)) {
			change.Action, rest = Delete, ""
		}
		change.StillCalls = hookCall.MatchString(rest)
		return rest, err
	})
}

func (c Client) plan(root string, edit func(format, *Change, string) (string, error)) (Plan, error) {
	plan := Plan{Root: root}
	var faults []error
	for _, f := range c.files {
		change, err := read(root, f.path)
		if err == nil && slices.ContainsFunc(plan.Changes, func(other Change) bool { return other.target == change.target }) {
			err = fmt.Errorf("a symlink makes it the same file as another of %s's", c.Title)
		}
		text, marked := strings.CutPrefix(change.Before, byteOrderMark)
		if err == nil {
			change.After, err = edit(f.format, &change, text)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", f.path, err))
			continue
		}
		if marked {
			change.After = byteOrderMark + change.After
		}
		if change.Action == Keep && change.After != change.Before {
			change.Action = Update
		}
		plan.Changes = append(plan.Changes, change)
	}
	if len(faults) > 0 {
		return Plan{}, errors.Join(faults...)
	}
	return plan, nil
}

// read returns a change that knows the file as it is now.
func read(root, path string) (Change, error) {
	target, err := resolve(root, path)
	if err != nil {
		return Change{}, err
	}
	change := Change{Path: path, target: target}
	info, err := os.Stat(filepath.Join(root, target))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return change, nil
	case err != nil:
		return Change{}, err
	case !info.Mode().IsRegular():
		return Change{}, errors.New("not a regular file")
	case info.Size() > maxFileBytes:
		return Change{}, fmt.Errorf("larger than %d bytes", maxFileBytes)
	}
	content, err := os.ReadFile(filepath.Join(root, target))
	if err != nil {
		return Change{}, err
	}
	if !utf8.Valid(content) {
		return Change{}, errors.New("not UTF-8 text")
	}
	change.Before, change.exists, change.mode = string(content), true, info.Mode().Perm()
	return change, nil
}

// resolve follows the symlinks in a path whose end need not exist, as long as they stay inside root.
func resolve(root, path string) (string, error) {
	resolved := ""
	for name := range strings.SplitSeq(path, "/") {
		resolved = filepath.Join(resolved, name)
		link := filepath.Join(root, resolved)
		if !isSymlink(link) {
			continue
		}
		target, err := filepath.EvalSymlinks(link)
		if err != nil {
			return "", fmt.Errorf("the symlink %s leads nowhere: %w", resolved, err)
		}
		inside, err := filepath.Rel(root, target)
		if err != nil || !filepath.IsLocal(inside) {
			return "", fmt.Errorf("the symlink %s leads out of the project, to %s", resolved, target)
		}
		resolved = inside
	}
	return resolved, nil
}

func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
