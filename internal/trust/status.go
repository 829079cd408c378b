package trust

import (
	"errors"
	"fmt"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
)

// Status holds all that decides whether a validation runs a project's own programs, and how.
type Status struct {
	Repository string `json:"repository"`
	Trusted    bool   `json:"trusted"`
	// Issue says why no grant would help, as when the trust file is damaged.
	Issue string `json:"issue,omitempty"`
	// CanConfine says that the system can confine a program, and ConfinementIssue why it cannot.
	CanConfine       bool   `json:"can_confine"`
	ConfinementIssue string `json:"confinement_issue,omitempty"`
	// Unconfined says that the programs run although the system cannot confine them.
	Unconfined bool `json:"unconfined"`
}

// StatusOf returns the status of a real directory.
func StatusOf(environ []string, dir fspath.Abs) Status {
	return newStatus(environ, dir, proc.CanConfine())
}

func newStatus(environ []string, dir fspath.Abs, confinementErr error) Status {
	err := Check(environ, dir)
	status := Status{Repository: RepositoryOf(environ, dir).OS(), Trusted: err == nil, CanConfine: confinementErr == nil}
	if err != nil && !errors.Is(err, ErrUntrusted) {
		status.Issue = err.Error()
	}
	if confinementErr != nil {
		status.ConfinementIssue = confinementErr.Error()
		status.Unconfined = status.Trusted && config.Unconfined(environ)
	}
	return status
}

// Obstacle returns nil if the project's own programs may run, and otherwise why they may not.
// A patch is untrusted even in a trusted project, and a plugin may import it, so trust alone is not enough.
func (s Status) Obstacle() error {
	switch {
	case s.Issue != "":
		return errors.New(s.Issue)
	case !s.Trusted:
		return ErrUntrusted
	case !s.CanConfine && !s.Unconfined:
		return fmt.Errorf("%s; %s=1 in the server's environment runs the project's code all the same", s.ConfinementIssue, config.UnconfinedVariable)
	}
	return nil
}
