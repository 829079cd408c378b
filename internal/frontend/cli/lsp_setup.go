package cli

import (
	"context"
	"errors"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/frontend/cli/agentconfig"
	"shadowlens/internal/patch"
)

// editorSetup is the lsp.Setup of this process. Like doctor, it inspects with an engine of its own.
type editorSetup struct {
	app     *app
	engine  api.Engine
	service api.Service
}

func (s editorSetup) Inspect(ctx context.Context, target api.Target) (*api.Inspection, error) {
	return s.engine.Inspect(ctx, target)
}

func (s editorSetup) Sample(ctx context.Context, target api.Target) (patch.Change, error) {
	return s.app.Core.Sample(ctx, target)
}

func (s editorSetup) Agents(root fspath.Abs) []string {
	names := []string{}
	for _, agent := range agentconfig.Clients() {
		if agent.IsRegistered(agentconfig.Project(root)) || agent.IsRegistered(agentconfig.User(s.app.Environ)) {
			names = append(names, agent.Name)
		}
	}
	return names
}

// Outage is nil under --no-daemon, since that is the person's choice.
func (s editorSetup) Outage() error {
	shared, ok := s.service.(*client.Client)
	if !ok {
		return nil
	}
	if err := shared.Outage(); err != nil {
		return errors.New(s.app.scrub(err.Error()))
	}
	return nil
}
