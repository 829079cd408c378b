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
	// maxFileBytes leaves room for ~/.claude.json, in which Claude Code also keeps its state.
	maxFileBytes = 50_000_000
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
	// Path is the client's name for the file, relative to the plan's root.
	Path          fspath.Rel
	Action        Action
	Before, After string
	// StillCalls says that a removal leaves a call of the hook, which the user has joined to another command.
	StillCalls bool
	// Edited says that a file which is ours alone is kept, since it holds more than we wrote.
	Edited bool
	// KeptFor is the title of another client for whose sake a removal leaves the file as it is.
	KeptFor string

	location location
	// target is Path with its symlinks resolved.
	target fspath.Rel
	exists bool
	// mode is that of the file, or else the one to create it with.
	mode fs.FileMode
}

// Plan holds a change for each of a client's files. Making one writes nothing.
type Plan struct {
	// Root is the project, or / for the user's own files.
	Root    fspath.Abs
	Changes []Change
}

// HasChanges reports whether the plan does anything.
func (p Plan) HasChanges() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Action != Keep })
}

// Add plans to register shadowlens, or to bring its entries up to date.
func (c Client) Add(scope Scope, options Options) (Plan, error) {
	return c.plan(scope, func(f file, change *Change, text string) (string, error) {
		if !change.exists {
			change.Action = Create
		}
		return f.format.add(text, options)
	})
}

// Remove plans the reverse of Add.
func (c Client) Remove(scope Scope) (Plan, error) {
	return c.plan(scope, func(f file, change *Change, text string) (string, error) {
		rest, emptied, err := f.format.remove(text)
		if rest != text && scope.isRegistered(f.sharedWith) {
			change.KeptFor = f.sharedWith.title
			return text, err
		}
		// Add writes no byte order mark, so a file that has one is the user's. Deleting a link's target would break the link.
		hasBOM := text != change.Before
		isUsersOwn := hasBOM || change.location.isUsersOwn
		if emptied && !isUsersOwn && !isSymlink(change.location.path()) {
			change.Action = Delete
			rest = ""
		}
		change.StillCalls = err == nil && hookCommand.MatchString(rest)
		return rest, err
	})
}

// IsRegistered reports whether the client's own files hold any of our entries.
func (c Client) IsRegistered(scope Scope) bool {
	c.files = slices.DeleteFunc(slices.Clone(c.files), func(f file) bool { return f.onlyIfThere })
	removal, err := c.Remove(scope)
	return err == nil && removal.HasChanges()
}

// edit returns a file's new text, and may set the change's action.
type edit func(f file, change *Change, text string) (string, error)

func (c Client) plan(scope Scope, edit edit) (Plan, error) {
	var plan Plan
	var errs []error
	for _, f := range c.files {
		locations, err := scope.toEdit(f)
		if err != nil {
			return Plan{}, err
		}
		for _, at := range locations {
			change, err := planFile(at, f, edit)
			if err == nil && slices.ContainsFunc(plan.Changes, func(other Change) bool { return other.target == change.target }) {
				err = fmt.Errorf("a symlink makes it the same file as another of %s's", c.Title)
			}
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", display(at.root, at.path()), err))
				continue
			}
			plan.Root = at.root
			plan.Changes = append(plan.Changes, change)
		}
	}
	if len(errs) > 0 {
		return Plan{}, errors.Join(errs...)
	}
	return plan, nil
}

func planFile(at location, f file, edit edit) (Change, error) {
	change, err := read(at)
	if err != nil {
		return Change{}, err
	}
	text, hasBOM := strings.CutPrefix(change.Before, byteOrderMark)
	change.After, err = edit(f, &change, text)
	change.Edited = errors.Is(err, errEdited)
	if err != nil && !change.Edited {
		return Change{}, err
	}
	if hasBOM {
		change.After = byteOrderMark + change.After
	}
	if change.Action == Keep && change.After != change.Before {
		change.Action = Update
	}
	return change, nil
}

// Name names a change's file from its project, or in full if it is one of the user's own.
func (p Plan) Name(c Change) string { return display(p.Root, c.location.path()) }

func display(root, path fspath.Abs) string {
	if root == fspath.Top {
		return path.OS()
	}
	return root.Display(path)
}

// read returns a change that holds the current state of a file, and no edit yet.
func read(at location) (Change, error) {
	path, _ := at.root.Rel(at.path())
	target, err := resolve(at.root, path)
	if err != nil {
		return Change{}, err
	}
	change := Change{Path: path, location: at, target: target, mode: at.newMode}
	info, err := os.Stat(at.root.Join(target).OS())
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
	content, err := osutil.ReadFile(at.root.Join(target))
	if err != nil {
		return Change{}, err
	}
	if !utf8.Valid(content) {
		return Change{}, errors.New("not UTF-8 text")
	}
	change.Before = string(content)
	change.exists = true
	change.mode = info.Mode().Perm()
	return change, nil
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
			return "", fmt.Errorf("the symlink %s leads nowhere: %w", display(root, resolved), err)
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
