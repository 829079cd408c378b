package engine

import (
	"context"
	"os"
	"slices"

	"shadowlens/internal/vfs"
)

// AdmitWarming returns the task of warming the target's workspace, or nil if that is no Python project or cannot be checked.
func (v *Validator) AdmitWarming(target Target) *Task {
	root, err := v.resolveRoot(target)
	if err != nil || !looksLikePython(root) {
		return nil
	}
	t := &Task{}
	t.outcome.Root = root
	if t.setting, err = v.configure(target, root); err != nil {
		return nil
	}
	return t
}

// looksLikePython goes by the root's own entries, so that a large folder in another language costs no scan.
func looksLikePython(root string) bool {
	entries, _ := os.ReadDir(root) // an unreadable folder has none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		switch entry.Name() {
		case "pyproject.toml", "pyrightconfig.json", "setup.cfg", "requirements.txt", "Pipfile", ".venv":
			return true
		}
		return vfs.IsSource(entry.Name())
	})
}

// Warm starts the workspace's pyright, unless one runs already. Settle then fills the baseline.
func (w *Workspace) Warm(ctx context.Context, task *Task) error {
	if pid, _ := w.Process(); pid != 0 {
		return nil
	}
	return w.recovering(func() error {
		disk, err := w.scanner.Scan(ctx, task.Root(), task.setting.Config)
		if err != nil {
			return err
		}
		return w.types.Warm(ctx, task.setting, disk)
	})
}
