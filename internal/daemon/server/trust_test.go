package server

import (
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
)

func TestOnlyTheDaemonsEnvironmentLiftsItsConfinement(t *testing.T) {
	lifted := []string{config.UnconfinedVariable + "=1"}
	for _, c := range []struct{ daemon, caller []string }{{nil, lifted}, {lifted, nil}} {
		s := &server{toolEnviron: wire.ToolEnviron(nil, c.daemon)}
		s.Core = app.New().Core
		target := s.withDaemonEnv(api.Target{Caller: api.Caller{Environ: c.caller}})
		if got := config.Unconfined(target.Caller.Environ); got != config.Unconfined(c.daemon) {
			t.Errorf("a daemon with %q and a caller with %q: unconfined is %v", c.daemon, c.caller, got)
		}
	}
}
