package mcp

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/engine"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
)

func inspectWorkspaceTool() *mcp.Tool {
	return &mcp.Tool{
		Name:  "inspect_workspace",
		Title: "Inspect a workspace",
		Description: "Show how validate_patch sees a project: which checkers are available, the Python environment, " +
			"the configuration and whether it is valid, the limits and the exclusions. It returns no source text.",
		Annotations: readOnly(),
	}
}

type inspectWorkspace struct {
	target
	structured
}

func (i *inspectWorkspace) parameters() []parameter {
	return []parameter{i.rootParameter(), i.overridesParameter()}
}

func (i *inspectWorkspace) run(ctx context.Context, _ proposal.Author, _ func(engine.Progress)) ([]byte, error) {
	inspection, err := i.service.Inspect(ctx, i.Target)
	if err != nil {
		return nil, err
	}
	return inspection.JSON(), nil
}

func (i *inspectWorkspace) refuse(stop *report.Stop) *mcp.CallToolResult {
	return result(report.FailedInspection(cmp.Or(i.Root, i.Caller.Dir), stop.Detail, i.settings()).JSON())
}
