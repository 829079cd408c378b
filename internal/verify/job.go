// Package verify runs a project's own checks, on the real tree or on a replica with a patch applied, and reports on them.
// It runs the project's code, so only front ends may call it, never the daemon.
package verify

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/api"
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

	mu  sync.Mutex // guards run and changed
	run *api.Run
	// changed is closed when run is replaced.
	changed chan struct{}

	// tested is the tree that the result holds for. It is set before an ended run is published.
	tested *treeState

	done chan struct{}
	// err is set before done is closed.
	err error
}

func (p *plan) newRun() *api.Run {
	run := &api.Run{
		ID: uuid.NewString(), Root: p.dir, PID: os.Getpid(), Patched: p.patched(), ProposalID: p.proposalID, Affected: p.affected,
		Revision: p.revision, Confined: p.confined, Status: api.Running, Started: time.Now(), Notes: p.notes,
	}
	for _, configured := range p.settings.profiles {
		profile := api.Profile{Name: p.scrub(configured.name), Marker: configured.markers[0]}
		for _, text := range configured.commands {
			profile.Commands = append(profile.Commands, api.Command{Text: p.scrub(text), Status: api.Pending})
		}
		run.Profiles = append(run.Profiles, profile)
	}
	return run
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
	j.err = j.execute(ctx, run)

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
