package mcp

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
)

func inspectWorkspaceTool() *mcp.Tool {
	return &mcp.Tool{
		Name:  "inspect_workspace",
		Title: "Inspect a workspace",
		Description: "Show how validate_patch sees a project: which checkers run, whether it is trusted, the Python environment, " +
			"the configuration and whether it is valid, the limits and the exclusions. It returns no source text.",
		Annotations: readOnly(),
	}
}

type inspectWorkspace struct {
	target
	structured

	toolNames []string
}

func (i *inspectWorkspace) parameters() []parameter {
	return []parameter{i.rootParameter(), i.overridesParameter()}
}

func (i *inspectWorkspace) run(ctx context.Context, _ api.Author, _ func(api.Progress)) ([]byte, error) {
	if i.Root == "" {
		i.Root = i.surroundings().Own().OS()
	}
	inspection, err := i.service.Inspect(ctx, i.Target)
	if err != nil {
		return nil, err
	}
	return text.CompactJSON(inspection), nil
}

func (i *inspectWorkspace) refuse(failure *api.Failure) *mcp.CallToolResult {
	root := cmp.Or(i.Root, i.Caller.Dir.OS())
	inspection := api.FailedInspection(root, failure.Detail, i.settings().WithTools(i.toolNames))
	return result(text.CompactJSON(inspection))
}
