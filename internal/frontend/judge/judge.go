// Package judge checks changes in every workspace that can see them, and keeps the findings that they are to blame for.
// A hook and an editor judge a turn by it, and so agree. It knows no client's dialect.
package judge

import (
	"cmp"
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// Options configure New. All are required.
type Options struct {
	Files   project.FileTypes
	Environ []string
	// Validate answers a request. waiting counts it and the requests that share the time with it.
	Validate func(ctx context.Context, request api.Request, waiting int) (*api.Result, error)
	// Follow is called only for changes in several projects.
	Follow Follow
}

// Judge is not safe for concurrent use.
type Judge struct {
	Options
	// Settings are those of the environment.
	Settings config.Config
	Home     fspath.Abs
	// Literals are those that the environment and the workspaces met so far want redacted.
	Literals []string
}

// New returns a judge that has opened no workspace yet.
func New(options Options) Judge {
	settings, _ := config.FromEnviron(options.Environ) // a check reports a fault in them
	home := osutil.RealPath(fspath.Top.Resolve(config.Home(options.Environ)))
	return Judge{Options: options, Settings: settings, Home: home, Literals: settings.RedactionLiterals()}
}

// checkParts checks parts, of which an inner one comes before those around it, and notes what is to blame.
// changes are those of all parts, if they are on disk.
func (j *Judge) checkParts(ctx context.Context, v *Verdict, parts []*Part, changes []change) {
	for i, p := range parts {
		isInner := func(inner *Part) bool { return p.Root.Contains(inner.Root) }
		haveInnerFailed := slices.ContainsFunc(parts[:i], isInner) && !slices.ContainsFunc(v.Answered(), isInner)
		if !p.isOwn && haveInnerFailed {
			continue // it would only fail in the same way
		}
		j.ask(ctx, v, p, len(parts)-i)
	}
	j.assignBlame(ctx, v, changes)
}

func (j *Judge) ask(ctx context.Context, v *Verdict, p *Part, waiting int) {
	result, err := j.validate(ctx, v, p.Root, p.Request, waiting)
	if err != nil {
		v.Faults = append(v.Faults, err)
		return
	}
	// What changed in a nested project was judged there.
	result.NotChecked = slices.DeleteFunc(result.NotChecked, func(gap api.Gap) bool {
		return !p.isOwn && len(p.Request.Beyond) > 0 || p.nestedOf(gap.File) != ""
	})
	p.Result = result
	v.Parts = append(v.Parts, p)
}

func (j *Judge) validate(ctx context.Context, v *Verdict, root fspath.Abs, request api.Request, waiting int) (*api.Result, error) {
	request.Target = api.Target{Caller: api.NewCaller(root, j.Environ), Root: root.OS()}
	result, err := j.Validate(ctx, request, waiting)
	if err != nil {
		v.IsUnfinished = true
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	v.IsUnfinished = v.IsUnfinished || isTransient(result.Unanswered())
	return result, nil
}

// isTransient reports whether another try of a check that failed so might get an answer.
func isTransient(failure *api.Failure) bool {
	transient := []api.FailureCode{api.TimedOut, api.MissingTool, api.ToolFailed, api.Unreadable, api.InternalError, api.PatchRejected}
	return failure != nil && slices.Contains(transient, failure.Code)
}
