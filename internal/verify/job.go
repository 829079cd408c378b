// Package verify runs a project's own checks, on the real tree or on a replica with a patch applied, and reports on them.
// It runs the project's code, so only front ends may call it, never the daemon.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/verify/replica"
)

// errandTime bounds each thing that a run does for the editors' sake, and does even when it is cancelled.
const errandTime = 5 * time.Second

// A job carries out one run. One goroutine owns it until done is closed.
type job struct {
	opts    Options
	plan    *plan
	origin  *origin
	subject string
	callers int
	cancel  context.CancelFunc

	mu      sync.Mutex // guards run and changed
	run     *api.Run
	changed chan struct{} // closed when run is replaced

	done chan struct{}
	err  error // set before done is closed
}

func (p *plan) newRun() *api.Run {
	run := &api.Run{
		ID: uuid.NewString(), Root: fspath.Abs(p.dir), PID: os.Getpid(), Patched: p.patched(), ProposalID: p.proposalID,
		Status: api.Running, Started: time.Now(),
	}
	for _, r := range p.settings.recipes {
		profile := api.Profile{Name: p.scrub(r.name), Marker: r.markers[0]}
		for _, text := range r.commands {
			profile.Commands = append(profile.Commands, api.Command{Text: p.scrub(text), Status: api.Pending})
		}
		run.Profiles = append(run.Profiles, profile)
	}
	return run
}

func (p *plan) doubts(copied *replica.Replica) []api.Doubt {
	doubts := slices.Clone(copied.Doubts)
	for _, r := range p.settings.recipes {
		for _, text := range r.commands {
			doubts = append(doubts, replica.CommandDoubts(text, p.tree)...)
		}
	}
	for i := range doubts {
		doubts[i].Subject = p.scrub(doubts[i].Subject)
	}
	return doubts
}

func (j *job) current() (*api.Run, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.run, j.changed
}

// show gives the callers and the editors a copy of the run.
func (j *job) show(ctx context.Context, draft *api.Run) {
	run := cloneRun(draft)
	j.mu.Lock()
	close(j.changed)
	j.run, j.changed = run, make(chan struct{})
	j.mu.Unlock()
	if j.opts.Publish == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), errandTime)
	defer cancel()
	if err := j.opts.Publish(ctx, run); err != nil {
		j.opts.Log.Warn().Err(err).Msg("editors were not told of a verification")
	}
}

func cloneRun(r *api.Run) *api.Run {
	run := *r
	run.Profiles = slices.Clone(run.Profiles)
	for i := range run.Profiles {
		run.Profiles[i].Commands = slices.Clone(run.Profiles[i].Commands)
	}
	return &run
}

// upToDate reports whether the run, going or ended, still speaks for the files on disk.
func (j *job) upToDate(ctx context.Context) bool {
	now, err := takeSurvey(ctx, j.plan.tree)
	run, _ := j.current()
	switch {
	case err != nil:
		return false
	case run.Status == api.Running:
		return !j.origin.editedBy(now)
	}
	return now.fingerprint() == j.settled(run)
}

// settled returns the fingerprint of the whole tree that an ended run speaks for.
func (j *job) settled(run *api.Run) string {
	if j.origin.inPlace {
		return run.Fingerprint
	}
	return j.origin.files.fingerprint()
}

// work does the run. It returns the files as the commands left them, if they ran in the real tree and that can be read.
func (j *job) work(ctx context.Context) (left survey) {
	first, _ := j.current()
	run := cloneRun(first)
	if j.plan.dir != j.plan.tree {
		run.Fingerprint, _ = Fingerprint(ctx, j.plan.dir) // without one, the run only looks out of date
	}
	j.show(ctx, run)
	j.err = j.runProfiles(ctx, run)

	run.Status, run.Ended = api.Passed, time.Now()
	for _, profile := range run.Profiles {
		for i := range profile.Commands {
			switch command := &profile.Commands[i]; command.Status {
			case api.Failed:
				run.Status = api.Failed
			case api.Pending, api.Running:
				command.Status = api.Cancelled
			}
		}
	}
	if j.err != nil {
		run.Status = api.Cancelled
	}
	if j.origin.inPlace {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), errandTime)
		defer cancel()
		if now, err := takeSurvey(ctx, j.plan.tree); err == nil {
			if left = now; !j.origin.editedBy(now) {
				run.Fingerprint = now.fingerprint()
			}
		}
	}
	j.show(ctx, run)
	return left
}

func (j *job) runProfiles(ctx context.Context, run *api.Run) (err error) {
	p := j.plan
	defer func() {
		if value := recover(); value != nil {
			j.opts.Log.Error().Msgf("panic: %v\n%s", value, debug.Stack())
			err = fmt.Errorf("internal error: %v; this is a bug in shadowlens, and its log has the stack", value)
		}
		if err != nil && ctx.Err() == nil {
			err = errors.New(p.scrub(err.Error()))
		}
	}()
	sh := shell{plan: p, runtimeDir: j.opts.RuntimeDir, dir: p.dir, environ: j.opts.Environ, real: func(text string) string { return text }}
	if p.patched() {
		copied, err := replica.Make(ctx, replica.Options{
			RuntimeDir: j.opts.RuntimeDir, Root: p.tree, Config: p.config, Changes: p.changes, Environ: j.opts.Environ,
		})
		if err != nil {
			return fmt.Errorf("cannot make a shadow copy of %s: %w", p.tree, err)
		}
		defer func() {
			if err := copied.Remove(); err != nil {
				j.opts.Log.Warn().Err(err).Msg("a shadow copy was not removed")
			}
		}()
		sh.dir, sh.environ, sh.real = filepath.Join(copied.Dir, strings.TrimPrefix(p.dir, p.tree)), copied.Environ, copied.Real
		if _, err := os.Stat(sh.dir); err != nil {
			return fmt.Errorf("the shadow copy lacks %s: it is excluded, or the patch removes it", p.dir)
		}
		for _, name := range copied.LeftOut {
			run.LeftOut = append(run.LeftOut, p.scrub(name))
		}
		run.Doubts = p.doubts(copied)
	}

	for i, r := range p.settings.recipes {
		commands := run.Profiles[i].Commands
		for n, text := range r.commands {
			if n > 0 && commands[n-1].Status != api.Passed {
				commands[n].Status = api.Skipped
				continue
			}
			commands[n].Status, commands[n].Started = api.Running, time.Now()
			j.show(ctx, run)
			if err := sh.run(ctx, text, fmt.Sprintf("%s-%d", run.Profiles[i].Name, n+1), &commands[n]); err != nil {
				return err
			}
		}
	}
	return nil
}
