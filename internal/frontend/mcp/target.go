package mcp

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// target is what a call to any tool holds: the service to ask, and the workspace to ask about.
type target struct {
	api.Target
	responseFormat

	service Service
	files   project.FileTypes
	markers []string
	bases   *bases
	baseID  string
}

func newTarget(opts Options, remembered *bases) target {
	return target{
		Target: api.Target{Caller: opts.Caller}, responseFormat: responseFormat{conciseServer: opts.Concise},
		service: opts.Service, files: opts.Files, markers: opts.Markers, bases: remembered,
	}
}

func (t *target) followAgent(req *mcp.CallToolRequest) *mcp.CallToolResult {
	if t.Root != "" {
		return nil
	}
	t.Caller.Dir = cmp.Or(enteredWorktree(req, t.Caller), t.Caller.Dir)
	return askForRoots(req, t.Caller)
}

func (t *target) surroundings() admit.Surroundings {
	return admit.NewSurroundings(t.Caller, t.files, t.markers)
}

// place gives a request its workspace, and the base that the call names.
func (t *target) place(ctx context.Context, req api.Request) (placed api.Request, under base, err error) {
	if t.baseID != "" {
		if under, err = t.bases.find(ctx, t.service, t.baseID); err != nil {
			return req, under, err
		}
		t.Root = cmp.Or(t.Root, under.namedRoot)
	}
	req.Target = t.Target
	placed, err = t.surroundings().Place(req, under.proposal)
	return placed, under, err
}

func (t *target) baseParameter() parameter {
	return textParameter("base_proposal_id", &t.baseID,
		"The id of an earlier proposal. The patch applies on top of that one, and the answer is for both together.")
}

func (t *target) rootParameter() parameter {
	return textParameter("workspace_root", &t.Root, "The project's directory. Default: the project that holds the files, or else the server's.")
}

func (t *target) overridesParameter() parameter {
	list := func(description string) schema {
		return schema{Type: "array", Description: description, Items: &schema{Type: "string"}}
	}
	return objectParameter("config_overrides", &t.Overrides, "Settings for this call. They can only tighten the server's.", map[string]schema{
		"default_mode":              {Type: "string", Description: "Used when mode is absent."},
		"default_safety_mode":       {Type: "string", Description: "Used when safety_mode is absent."},
		"strict_patches":            {Type: "boolean", Description: "true: refuse diffs that need repair, and renames."},
		"uv_offline":                {Type: "boolean", Description: "Only true is allowed."},
		"workspace_exclusions":      list("More directory names to leave out."),
		"secret_file_patterns":      list("More file name patterns to leave out."),
		"secret_redaction_patterns": list("Literal texts to redact from the reply."),
	})
}

// settings serve the texts that this package writes itself. Their errors are the service's
// to report; even with one, they hold the literals that the caller wants redacted.
func (t *target) settings() config.Config {
	settings, _ := config.FromEnviron(t.Caller.Environ)
	settings, _ = settings.WithOverrides(t.Overrides)
	return settings
}

func (t *target) redact(text string) string {
	redacted, _ := redact.New(t.settings().RedactionLiterals()).Redact(text)
	return redacted
}
