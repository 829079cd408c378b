package agentconfig

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Apply carries out the plan. Each file is replaced in one step, and none before all the new contents are on the disk.
// It writes through os.Root, which osutil.WriteAtomic does not, so that a new symlink cannot lead it out of the project.
func (p Plan) Apply() error {
	root, err := os.OpenRoot(p.Root.OS())
	if err != nil {
		return fmt.Errorf("open the project: %w", err)
	}
	defer root.Close()

	suffix := "." + rand.Text() + ".tmp"
	for _, c := range p.Changes {
		if c.Action == Keep {
			continue
		}
		// A directory such as .claude must not be left empty by a deletion or a failure, unless a symlink leads to it.
		dir := c.target.Dir()
		_, missing := root.Stat(string(dir))
		if (missing != nil || c.Action == Delete) && dir == c.Path.Dir() && dir != "." {
			defer func() { _ = root.Remove(string(dir)) }() // fails, as it should, unless the directory ends up empty
		}
		if c.Action == Delete {
			continue
		}
		defer func() { _ = root.Remove(string(c.target) + suffix) }() // gone already if all went well
		if err := c.stage(root, string(c.target)+suffix); err != nil {
			return fmt.Errorf("write %s: %w", c.Path, err)
		}
	}
	for _, c := range p.Changes {
		if now, err := read(p.Root, c.Path); err != nil || now.Before != c.Before || now.target != c.target {
			return fmt.Errorf("%s changed in the meantime, so nothing was written: run the command again", c.Path)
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
			return fmt.Errorf("replace %s: %w", c.Path, err)
		}
	}
	return nil
}

// stage writes the new content beside the file, with the file's permissions or else the user's default ones.
func (c Change) stage(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if c.exists {
		mode = c.mode
	}
	staged, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = staged.WriteString(c.After)
	if c.exists {
		err = errors.Join(err, staged.Chmod(mode)) // the umask may have narrowed it
	}
	return errors.Join(err, staged.Sync(), staged.Close())
}
