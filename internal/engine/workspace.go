package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/engine/board"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// workspace is the warm state of one project. Only processes, isWarm, isGone, memory and shrink are safe for concurrent use.
type workspace struct {
	root    fspath.Abs
	core    *core
	board   *board.Board
	log     zerolog.Logger
	scanner vfs.Scanner
	// lanes has one for each of the core's checkers.
	lanes []*lane

	// env is that of the latest request. Work in the background goes on in its name.
	env check.Env
	// lastCheck is when the latest check ended.
	lastCheck time.Time
	// confirmations holds the proposals whose answer rests on a narrowed scope, the newest last.
	confirmations []*confirmation
	// late holds the slow checks that their requests did not wait for.
	late []*slowCheck
}

// newWorkspace returns a workspace that has started nothing yet. It must be stopped.
func newWorkspace(root fspath.Abs, c *core, b *board.Board, runtimeDir fspath.Abs, log zerolog.Logger) *workspace {
	w := &workspace{root: root, core: c, board: b, log: log}
	for _, checker := range c.checkers {
		w.lanes = append(w.lanes, newLane(check.NewRunner(checker, runtimeDir, log), log))
	}
	return w
}

// processes yields each running process with its checker's name.
func (w *workspace) processes(yield func(finding.Source, *proc.Child) bool) {
	for _, l := range w.lanes {
		for _, process := range []*proc.Child{l.runner.Process(), l.runner.SecondProcess()} {
			if process != nil && !yield(l.runner.Spec().Name, process) {
				return
			}
		}
	}
}

func (w *workspace) isWarm() bool {
	return slices.ContainsFunc(w.lanes, func(l *lane) bool { return l.runner.Process() != nil })
}

func (w *workspace) shrink() {
	for _, l := range w.lanes {
		if second := l.runner.SecondProcess(); second != nil {
			second.Stop()
		}
	}
}

func (w *workspace) lastChecked() time.Time { return w.lastCheck }

func (w *workspace) isGone() bool { return !osutil.IsDir(w.root) }

func (w *workspace) memory() (resident int64) {
	for _, process := range w.processes {
		resident += process.RSS()
	}
	return resident
}

func (w *workspace) stop() {
	for _, l := range w.lanes {
		l.stop()
	}
}

// warm starts the workspace's checkers, unless they run already. prefetch then fills their baselines.
func (w *workspace) warm(ctx context.Context, env check.Env) error {
	if w.isWarm() {
		return nil
	}
	w.env = env
	return w.recovering(func() error {
		disk, err := w.scanner.Scan(ctx, env.Project)
		if err != nil {
			return err
		}
		var failures []error
		for _, i := range w.core.choose(ctx, env, disk).indexes {
			if l := w.lanes[i]; l.runner.Spec().Slow {
				l.detach(env.Config.RequestTimeout(), func(ctx context.Context, runner *check.Runner) {
					_ = runner.Warm(ctx, env, disk) // the first check will meet any fault itself
				})
			} else {
				_ = l.use(ctx, func(runner *check.Runner) { // the caller sees that ctx has ended
					failures = append(failures, runner.Warm(ctx, env, disk))
				})
			}
		}
		return errors.Join(failures...)
	})
}

// recovering turns a panic outside the checkers into an error. Each runner looks after its own session.
func (w *workspace) recovering(work func() error) error {
	err := check.Recover(w.log, work)
	if errors.Is(err, check.ErrPanic) {
		w.scanner = vfs.Scanner{}
	}
	return err
}
