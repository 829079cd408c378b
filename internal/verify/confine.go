package verify

import (
	"errors"
	"fmt"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/trust"
)

// ErrUntrusted takes the place of trust.ErrUntrusted, in words that speak of tests.
var ErrUntrusted = errors.New("the project is not trusted; a person can allow its tests to run with `shadowlens trust`")

// MayRunUnasked returns nil if a directory's tests may run though nobody has asked for them, and otherwise why they may not.
func MayRunUnasked(environ []string, dir fspath.Abs) error {
	err := trust.StatusOf(environ, dir).Obstacle()
	if errors.Is(err, trust.ErrUntrusted) {
		return ErrUntrusted
	}
	return err
}

// decideConfinement refuses a run that must be confined and cannot be. systemErr is that of proc.CanConfine.
func (p *plan) decideConfinement(systemErr error) error {
	isAsked, err := config.Sandbox(p.environ)
	switch {
	case err != nil:
		return err
	case isAsked && systemErr != nil:
		return fmt.Errorf("%s is set, but %w; unset it to run the commands with all your rights", config.SandboxVariable, systemErr)
	case p.unasked:
		err = MayRunUnasked(p.environ, p.dir)
	}
	p.confined = (isAsked || p.unasked) && systemErr == nil
	return err
}

const confinedNote = "Confined: the commands run in a private copy, write only there, and have no network but loopback. " +
	"A test that needs more fails with any change and without it."

// confinedTo returns a shell that may also write in some directories. One that is not confined stays so.
func (s shell) confinedTo(dirs ...fspath.Abs) shell {
	if s.plan.confined {
		s.writable = slices.Concat(s.writable, lists.Map(dirs, osutil.RealPath))
	}
	return s
}

// restrict puts the plan's confinement, and its need for trust, on a command.
func (s shell) restrict(command *proc.Command) {
	if p := s.plan; p.unasked {
		command.Permit = func() error { return MayRunUnasked(p.environ, p.dir) }
	}
	if s.plan.confined {
		command.Confinement = &proc.Confinement{Writable: fspath.Strings(s.writable), Relaxed: true}
		cache := s.temporary.Child("cache")
		command.Env = slices.Concat(command.Env, []string{
			"TMPDIR=" + s.temporary.OS(), "XDG_CACHE_HOME=" + cache.OS(), "UV_CACHE_DIR=" + cache.Child("uv").OS(),
		})
	}
}
