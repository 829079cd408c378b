package mcp

import (
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
	"shadowlens/internal/trust"
)

// An agent that enters a git worktree leaves its server behind. Claude Code's roots follow it, so they say where it is.

const (
	rootsRequest = "roots"
	// firstVersionWithInputs is the first in which a call can ask for input, so that the server never waits for a client.
	firstVersionWithInputs = "2026-07-28"
)

// askForRoots returns the result that asks a client for its roots, or nil if it cannot tell, has told, or has nowhere to be.
//
//nolint:staticcheck // roots are deprecated, and nothing else tells where the agent is
func askForRoots(req *mcp.CallToolRequest, caller api.Caller) *mcp.CallToolResult {
	capabilities := req.ClientCapabilities()
	canTell := capabilities != nil && capabilities.RootsV2 != nil && req.ProtocolVersion() >= firstVersionWithInputs
	if !canTell || req.Params.RequestState != "" || req.Params.InputResponses != nil {
		return nil
	}
	repository := trust.RepositoryOf(caller.Environ, osutil.RealPath(caller.Dir))
	if !osutil.IsDir(repository.Resolve(".git/worktrees")) && !osutil.Exists(repository.Child("HEAD")) { // a bare one has HEAD
		return nil
	}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsRequest: &mcp.ListRootsParams{}}, RequestState: rootsRequest}
}

// enteredWorktree returns the client's first root if that lies in another checkout of the caller's repository, and else "".
//
//nolint:staticcheck // as above
func enteredWorktree(req *mcp.CallToolRequest, caller api.Caller) fspath.Abs {
	answer, _ := req.Params.InputResponses[rootsRequest].(*mcp.ListRootsResult)
	if answer == nil || len(answer.Roots) == 0 || answer.Roots[0] == nil {
		return ""
	}
	uri, err := url.Parse(answer.Roots[0].URI)
	if err != nil || uri.Scheme != "file" {
		return ""
	}
	agentDir := osutil.RealPath(fspath.Top.Resolve(uri.Path))
	serverDir := osutil.RealPath(caller.Dir)
	agentTop, _ := project.GitTop(agentDir)
	serverTop, _ := project.GitTop(serverDir)
	if agentTop == serverTop || trust.RepositoryOf(caller.Environ, agentDir) != trust.RepositoryOf(caller.Environ, serverDir) {
		return ""
	}
	return agentDir
}
