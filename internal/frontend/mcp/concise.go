package mcp

import "github.com/modelcontextprotocol/go-sdk/mcp"

// brief is how a concise server describes a tool. The arguments that it leaves out are accepted all the same.
type brief struct {
	description string
	arguments   map[string]string
}

func briefOf(tool string) brief {
	const root = "Default: the project that holds the files."
	return map[string]brief{
		"validate_patch": {
			"Find out what a change would break in a Python project, also in files that it does not touch. Writes nothing, runs no tests. " +
				"Read decision. apply_patch: the checks passed, apart from not_checked. revise_patch: mend introduced, or error. " +
				"Any other: unchecked, and error says why.",
			map[string]string{
				"edits":              "Applied in order. Each is {path, old_string, new_string, replace_all?}, {path, content} or {path, delete: true}.",
				"patch_unified_diff": "Instead of edits: a diff, a Codex envelope or SEARCH/REPLACE blocks.",
				"base_proposal_id":   "Apply on top of this proposal, not of the files on disk.",
				"already_applied":    "The change is on disk already; send its git diff.",
				"workspace_root":     root,
				"response_format":    "Default: concise.",
			},
		},
		"inspect_workspace": {
			"Show how validate_patch sees a project: checkers, Python environment, configuration. Call it only when a reply points at those.",
			map[string]string{"workspace_root": "Default: the server's project."},
		},
		"verify": {
			"Run the project's own tests, linters and build, chosen by its marker files. This runs the project's code. " +
				"Given a patch that is not written yet, it runs on a private copy.",
			map[string]string{
				"directory":          root,
				"proposal_id":        "A patch, from validate_patch.",
				"patch_unified_diff": "Or a patch as text.",
				"tests":              "affected: only the tests that the change can reach, and only new failures count. The default with a patch.",
				"wait_seconds":       "Answer RUNNING after this long. The same call later gets the result.",
			},
		},
	}[tool]
}

// shorten gives a tool, whose arguments have this schema, its brief description.
func shorten(tool *mcp.Tool, full schema) {
	b := briefOf(tool.Name)
	short := schema{Type: full.Type, Properties: map[string]schema{}}
	for name, description := range b.arguments {
		argument := full.Properties[name].undescribed()
		argument.Description = description
		short.Properties[name] = argument
	}
	tool.Description = b.description
	tool.InputSchema = short
}
