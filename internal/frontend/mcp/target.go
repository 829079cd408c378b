package mcp

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
)

// target is what a call to any tool holds: the service to ask, and the workspace to ask about.
type target struct {
	api.Target
	responseFormat

	service Service
}

func newTarget(opts Options) target {
	return target{api.Target{Caller: opts.Caller}, responseFormat{conciseServer: opts.Concise}, opts.Service}
}

func (t *target) rootParameter() parameter {
	return textParameter("workspace_root", &t.Root, "The project's directory. Default: the server's working directory.")
}

func (t *target) overridesParameter() parameter {
	list := func(description string) schema {
		return schema{Type: "array", Description: description, Items: &schema{Type: "string"}}
	}
	return object("config_overrides", &t.Overrides, "Settings for this call. They can only tighten the server's.", map[string]schema{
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
