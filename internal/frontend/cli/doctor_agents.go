package cli

import (
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/cli/agentconfig"
	"shadowlens/internal/frontend/cli/format"
)

// diagnoseAgents has a row for each client that init has registered shadowlens with. root is empty outside a project.
func (a *app) diagnoseAgents(root fspath.Abs) []format.Diagnosis {
	var all []format.Diagnosis
	for _, client := range agentconfig.Clients() {
		if root != "" {
			all = append(all, a.diagnoseAgent(client, agentconfig.Project(root), "in this project", "")...)
		}
		all = append(all, a.diagnoseAgent(client, agentconfig.User(a.Environ), "in all your projects", " --user")...)
	}
	return all
}

func (a *app) diagnoseAgent(client agentconfig.Client, scope agentconfig.Scope, where, flag string) []format.Diagnosis {
	if !client.IsRegistered(scope) {
		return nil
	}
	row := format.Healthy.Row(client.Title, "registered "+where)
	if update, err := client.Add(scope, a.agentOptions()); err != nil || update.HasChanges() {
		row.Health = format.Warning
		row.Detail += ", but not as this version would.\n`shadowlens init " + client.Name + flag + " --dry-run` shows what is missing."
	}
	if why := a.whyAgentMissesProgram(client.Title); why != "" {
		row.Health = format.Warning
		row.Detail += "\n" + why
	}
	return []format.Diagnosis{row}
}
