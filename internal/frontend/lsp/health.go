package lsp

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

type healthReply struct {
	Version string         `json:"version"`
	Folders []folderHealth `json:"folders"`
}

type folderHealth struct {
	URI               string                 `json:"uri"`
	Root              fspath.Abs             `json:"root"`
	Tools             map[string]toolHealth  `json:"tools"`
	PythonFiles       int                    `json:"pythonFiles"`
	PythonEnvironment *api.PythonEnvironment `json:"pythonEnvironment"`
	Issue             *string                `json:"issue"`
	Trusted           bool                   `json:"trusted"`
	Agents            []string               `json:"agents"`
}

type toolHealth struct {
	Available bool    `json:"available"`
	Path      *string `json:"path"`
}

// health answers shadowlens/health, and so looks at the set-up again.
func (s *server) health(ctx context.Context, _ ignored) (any, error) {
	reply := healthReply{Version: s.Version, Folders: []folderHealth{}}
	for _, f := range s.view().folders {
		found, err := s.inspect(ctx, f.path)
		if err != nil {
			return nil, err
		}
		entry := folderHealth{
			URI: string(f.uri), Root: f.path, Tools: map[string]toolHealth{},
			PythonFiles: found.PythonFileCount, PythonEnvironment: found.PythonEnvironment, Issue: found.ConfigIssue,
			Trusted: s.isTrusted(f.path), Agents: s.Setup.Agents(f.path),
		}
		for tool, available := range found.CommandAvailability {
			entry.Tools[tool] = toolHealth{available, found.ResolvedCommandPaths[tool]}
		}
		reply.Folders = append(reply.Folders, entry)
	}
	s.updateProblems()
	return reply, nil
}
