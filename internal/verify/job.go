// Package verify runs a project's own checks, on the real tree or on a replica with a patch applied, and reports on them.
// It runs the project's code, so only front ends may call it, never the daemon.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/verify/replica"
)

// cleanupTimeout bounds each step that a cancelled run still takes: telling the editors, and the last scan.
const cleanupTimeout = 5 * time.Second

// A job carries out one run. One goroutine owns it until done is closed.
type job struct {
	opts    Options
	plan    *plan
	edits   *editDetector
	key     string
	callers int
	cancel  context.CancelFunc

	mu      sync.Mutex // guards run and changed
	run     *api.Run
	changed chan struct{} // closed when run is replaced

	// tested is the tree that the result holds for. It is set before an ended run is published.
	tested *treeState

	done chan struct{}
	err  error // set before done is closed
}

func (p *plan) newRun() *api.Run {
	run := &api.Run{
		ID: uuid.NewString(), Root: p.dir, PID: os.Getpid(), Patched: p.patched(), ProposalID: p.proposalID, Affected: p.affected,
		Revision: p.revision, Confined: p.confined, Status: api.Running, Started: time.Now(), Notes: p.notes,
	}
	for _, r := range p.settings.profiles {
		profile := api.Profile{Name: p.scrub(r.name), Marker: r.markers[0]}
		for _, text := range r.commands {
			profile.Commands = append(profile.Commands, api.Command{Text: p.scrub(text), Status: api.Pending})
		}
		run.Profiles = append(run.Profiles, profile)
	}
	return run
}

func (p *plan) doubts(made *replica.Replica) []api.Doubt {
	doubts := slices.Concat(made.Doubts, made.LateDoubts())
	for _, r := range p.settings.profiles {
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

// publish gives the callers and the editors a copy of the run.
func (j *job) publish(ctx context.Context, draft *api.Run) {
	run := cloneRun(draft)
	j.mu.Lock()
	close(j.changed)
	j.run = run
	j.changed = make(chan struct{})
	j.mu.Unlock()
	if j.opts.Publish == nil || j.plan.onlyRecord {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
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

// upToDate reports whether the run, going or ended, still holds for the files on disk.
func (j *job) upToDate(ctx context.Context) bool {
	now, err := scanTree(ctx, j.plan.tree, nil)
	run, _ := j.current()
	switch {
	case err != nil:
		return false
	case run.Status == api.Running:
		return !j.edits.findsEdit(now)
	}
	return len(j.tested.changesUntil(now)) == 0
}

// work does the run. It returns the files as the commands left them, if they ran in the real tree and that can be read.
func (j *job) work(ctx context.Context) (after *treeState) {
	first, _ := j.current()
	run := cloneRun(first)
	if j.plan.dir != j.plan.tree {
		fingerprint, _ := Fingerprint(ctx, j.plan.dir.OS())
		run.Fingerprint = cmp.Or(fingerprint, run.Fingerprint) // with the whole tree's, the run looks out of date
	}
	j.publish(ctx, run)
	j.err = j.runProfiles(ctx, run)

	run.Status = api.Passed
	run.Ended = time.Now()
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
	if slices.ContainsFunc(run.Commands(), api.Command.WasNotFound) {
		run.Notes = append(slices.Clone(run.Notes), j.plan.scrub("A command was not found. "+WhereProfilesAre(j.opts.Environ)))
	}
	j.tested = j.edits.start
	after = j.scanAfterRun(ctx)
	if after != nil && !j.edits.findsEdit(after) {
		j.tested = after
		run.Fingerprint = after.fingerprint()
	}
	j.publish(ctx, run)
	return after
}

// scanAfterRun returns nil if the commands ran in a replica, or the tree cannot be read.
func (j *job) scanAfterRun(ctx context.Context) *treeState {
	if !j.edits.inPlace {
		return nil
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
	}
	state, _ := scanTree(ctx, j.plan.tree, (*treeState).isRecent)
	return state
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
	sh := shell{plan: p, runtimeDir: j.opts.RuntimeDir, dir: p.dir}
	adjust := func(environ []string) []string { return environ }
	sh.toReal = func(text string) string { return text }
	if p.needsReplica() {
		made, err := replica.Make(ctx, replica.Options{
			RuntimeDir: j.opts.RuntimeDir, Root: p.tree.OS(), Config: p.config, Changes: p.changes, Environ: p.environ,
			Tracked: p.trusted, Keep: p.affected, Confined: p.confined,
		})
		if err != nil {
			return fmt.Errorf("cannot make a shadow copy of %s: %w", p.tree, err)
		}
		defer func() {
			if err := made.Close(); err != nil {
				j.opts.Log.Warn().Err(err).Msg("a shadow copy was not removed")
			}
		}()
		rel, _ := p.tree.Rel(p.dir)
		sh.dir = fspath.FromOS(made.Dir).Join(rel)
		adjust = made.Adjust
		sh.toReal = made.Real
		sh.replica = made
		if !osutil.IsDir(sh.dir) {
			return fmt.Errorf("the shadow copy lacks %s: it is excluded, or the patch removes it", p.dir)
		}
		for _, name := range made.LeftOut {
			run.LeftOut = append(run.LeftOut, p.scrub(name))
		}
		run.Doubts = p.doubts(made)
		defer func() { run.Doubts = p.doubts(made) }() // some arise only as the commands run
	}

	if p.confined {
		temporary, err := rundir.NewScratch(j.opts.RuntimeDir, "tmp")
		if err != nil {
			return err
		}
		defer j.remove(temporary)
		sh.temporary = temporary.Dir
		sh = sh.confinedTo(append(sh.replica.Dirs(), temporary.Dir)...)
	}

	for i, r := range p.settings.profiles {
		sh.environ = adjust(withInstalledTools(j.opts.Environ))
		if r.activated {
			sh.environ = adjust(withInstalledTools(p.environ))
		}
		commands := run.Profiles[i].Commands
		for n, text := range r.commands {
			if n > 0 && commands[n-1].Status != api.Passed && !p.unasked {
				commands[n].Status = api.Skipped
				continue
			}
			commands[n].Status = api.Running
			commands[n].Started = time.Now()
			j.publish(ctx, run)
			sh.logName = fmt.Sprintf("%s-%d", run.Profiles[i].Name, n+1)
			ended, err := j.runCommand(ctx, sh, text, func(step api.Progress) {
				commands[n].Step = step
				j.publish(ctx, run)
			})
			ended.Text = commands[n].Text
			ended.Started = commands[n].Started
			ended.Status = cmp.Or(ended.Status, api.Running)
			commands[n] = ended
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) remove(scratch *rundir.Scratch) {
	if err := scratch.Remove(); err != nil {
		j.opts.Log.Warn().Err(err).Msg("a scratch directory was not removed")
	}
}
