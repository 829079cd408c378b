// Package references seeks the names that a patch takes away where no other checker looks: in the Python files that their
// settings leave out, in dotted strings, in entry points and in templates. It also tells a package that is declared and
// not installed yet from a mistake in an import. It reads syntax alone, and runs nothing.
package references

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/requirements"
	"shadowlens/internal/vfs"
)

// Name is the source of the checker's findings.
const Name finding.Source = "references"

// checker is its own session, since it keeps nothing between checks.
type checker struct{ environments *env.Finder }

// New returns the checker.
func New(environments *env.Finder) check.Checker { return checker{environments} }

func (checker) Spec() check.Spec { return check.Spec{Name: Name, Kind: api.KindType} }

func (c checker) Open(check.Host) check.Session { return c }

func (checker) Inspect(context.Context, check.Env, *vfs.Snapshot) (*check.Environment, error) {
	return nil, nil
}

func (c checker) Check(ctx context.Context, job *check.Job) (check.Answer, error) {
	if !job.Touches(python.IsSource) && !job.Touches(requirements.IsFile) {
		return check.Unconcerned(), nil
	}
	environment, err := c.environments.ForCheck(ctx, job.Env, "")
	if err != nil {
		return check.Answer{}, err
	}
	s := newSearch(job, environment)
	answer := check.Answer{Reason: "the patch removes no name", Unverified: unverifiedRequirements(job, environment)}
	var faults []fault
	if len(s.losses) > 0 {
		answer.Required = true
		answer.Version = "built-in"
		answer.Reason = "the patch removes a name"
		if faults, err = s.run(ctx); err != nil {
			return answer, err
		}
	}
	for _, f := range faults {
		answer.After = append(answer.After, f.Finding)
	}
	answer.Review = func(introduced []finding.Finding) []finding.Finding {
		return withoutRepeats(job, explainUninstalled(job, environment, introduced), faults)
	}
	return answer, nil
}
