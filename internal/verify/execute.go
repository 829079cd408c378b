package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/verify/replica"
)

// execute prepares the place in which the commands run, runs them, and cleans up. It records each step in run.
func (j *job) execute(ctx context.Context, run *api.Run) (err error) {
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
	if p.needsReplica() {
		return j.runInReplica(ctx, sh, run)
	}
	return j.runProfiles(ctx, sh, run)
}

// runInReplica is runProfiles in a private copy. A confined run always has one.
func (j *job) runInReplica(ctx context.Context, sh shell, run *api.Run) error {
	p := j.plan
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
	sh.replica = made
	if !osutil.IsDir(sh.dir) {
		return fmt.Errorf("the shadow copy lacks %s: it is excluded, or the patch removes it", p.dir)
	}
	for _, name := range made.LeftOut {
		run.LeftOut = append(run.LeftOut, p.scrub(name))
	}
	run.Doubts = p.doubts(made)
	defer func() { run.Doubts = p.doubts(made) }() // Some arise only as the commands run.

	if p.confined {
		temporary, err := rundir.NewScratch(j.opts.RuntimeDir, "tmp")
		if err != nil {
			return err
		}
		defer j.remove(temporary)
		sh.temporary = temporary.Dir
		sh = sh.confinedTo(append(made.Dirs(), temporary.Dir)...)
	}
	return j.runProfiles(ctx, sh, run)
}

// runProfiles runs each profile's commands in turn. After a failure the rest of that profile is skipped, unless the run is unasked.
func (j *job) runProfiles(ctx context.Context, sh shell, run *api.Run) error {
	p := j.plan
	for i, profile := range p.settings.profiles {
		environ := j.opts.Environ
		if profile.activated {
			environ = p.environ
		}
		sh.environ = withInstalledTools(environ)
		if sh.replica != nil {
			sh.environ = sh.replica.Adjust(sh.environ)
		}
		commands := run.Profiles[i].Commands
		for n, text := range profile.commands {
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

func (p *plan) doubts(made *replica.Replica) []api.Doubt {
	doubts := slices.Concat(made.Doubts, made.LateDoubts())
	for _, profile := range p.settings.profiles {
		for _, text := range profile.commands {
			doubts = append(doubts, replica.CommandDoubts(text, p.tree)...)
		}
	}
	for i := range doubts {
		doubts[i].Subject = p.scrub(doubts[i].Subject)
	}
	return doubts
}
