package engine

import (
	"context"
)

// Warm starts the workspace's pyright, unless one runs already. Settle then fills the baseline.
func (w *Workspace) Warm(ctx context.Context, task *Task) error {
	if pid, _ := w.Process(); pid != 0 {
		return nil
	}
	return w.recovering(func() error {
		disk, err := w.scanner.Scan(ctx, string(task.Root), task.setting.Config)
		if err != nil {
			return err
		}
		return w.types.Warm(ctx, task.setting, disk)
	})
}
