package agentconfig

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Apply carries out the plan. Each file is replaced in one step, and none before all the new contents are on the disk.
// It writes through os.Root, which osutil.WriteAtomic does not, so that a new symlink cannot lead it out of the project.
func (p Plan) Apply() error {
	root, err := os.OpenRoot(p.Root.OS())
	if err != nil {
		return fmt.Errorf("open %s: %w", p.Root, err)
	}
	defer root.Close()

	suffix := "." + rand.Text() + ".tmp"
	for _, c := range p.Changes {
		if c.Action == Keep {
			continue
		}
		// A directory such as .claude must not be left empty by a deletion or a failure.
		if _, missing := root.Stat(string(c.target.Dir())); missing != nil || c.Action == Delete {
			defer c.removeEmptyDirs(root)
		}
		if c.Action == Delete {
			continue
		}
		defer func() { _ = root.Remove(string(c.target) + suffix) }() // gone already if all went well
		if err := c.stage(root, string(c.target)+suffix); err != nil {
			return fmt.Errorf("write %s: %w", p.Name(c), err)
		}
	}
	for _, c := range p.Changes {
		if now, err := read(c.location); err != nil || now.Before != c.Before || now.target != c.target {
			return fmt.Errorf("%s changed in the meantime, so nothing was written: run the command again", p.Name(c))
		}
	}
	for _, c := range p.Changes {
		switch c.Action {
		case Create, Update:
			err = root.Rename(string(c.target)+suffix, string(c.target))
		case Delete:
			err = root.Remove(string(c.target))
		}
		if err != nil {
			return fmt.Errorf("replace %s: %w", p.Name(c), err)
		}
	}
	return nil
}

// removeEmptyDirs removes the directories in the file's name that are empty, unless a symlink leads to them.
func (c Change) removeEmptyDirs(root *os.Root) {
	if c.target != c.Path {
		return
	}
	dir := c.Path.Dir()
	for range strings.Count(string(c.location.name), "/") {
		_ = root.Remove(string(dir)) // fails, as it should, unless the directory is empty
		dir = dir.Dir()
	}
}

// stage writes the new content beside the file, with the file's permissions.
func (c Change) stage(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	staged, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, c.mode)
	if err != nil {
		return err
	}
	_, err = staged.WriteString(c.After)
	if c.exists {
		err = errors.Join(err, staged.Chmod(c.mode)) // the umask may have narrowed it
	}
	return errors.Join(err, staged.Sync(), staged.Close())
}
