package board

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// SeenFrom keeps what belongs to workspaces in or above one of the folders.
func SeenFrom(s api.State, folders []fspath.Abs) api.State {
	sees := func(root fspath.Abs) bool {
		return slices.ContainsFunc(folders, func(folder fspath.Abs) bool {
			return folder.Contains(root) || root.Contains(folder)
		})
	}
	return api.State{
		Proposals: lists.Filter(s.Proposals, func(p *api.Proposal) bool { return sees(p.Root) }),
		Checks:    lists.Filter(s.Checks, func(c api.Check) bool { return sees(c.Root) }),
		Runs:      lists.Filter(s.Runs, func(r *api.Run) bool { return sees(r.Root) }),
		Ended:     lists.Filter(s.Ended, func(e api.Ending) bool { return sees(e.Root) }),
	}
}

func equal(s, other api.State) bool {
	return slices.Equal(s.Proposals, other.Proposals) && slices.Equal(s.Checks, other.Checks) &&
		slices.Equal(s.Runs, other.Runs) && slices.Equal(s.Ended, other.Ended)
}
