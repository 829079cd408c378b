package cli

import (
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/daemon/wire"
)

func TestAWorkspaceWithTwoServersCountsOnce(t *testing.T) {
	status := wire.Status{Backends: []api.Backend{{Workspace: "/shop"}, {Workspace: "/shop"}, {Workspace: "/blog"}}}
	if got := describeDaemon(status); !strings.HasSuffix(got, " 2 warm workspaces") {
		t.Errorf("the daemon is described as %q", got)
	}
}
