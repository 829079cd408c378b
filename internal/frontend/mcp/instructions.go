package mcp

// whenToCall is the first line of the instructions, which is all that some clients show their model.
const whenToCall = "Before you change Python code, call validate_patch with the change to see what it would break; " +
	"after your edits, call verify to run the tests.\n"

const whereToWork = "Relative paths start at the server's directory. In a git worktree, give workspace_root (directory, for verify)."

const instructions = whenToCall +
	`validate_patch takes edits (old_string and new_string, as in your edit tool), a diff, a Codex envelope or SEARCH/REPLACE blocks.
It reports only the findings that the change introduces or fixes, in any file, and writes nothing.
On revise_patch, send only the fixes, with impact.proposal_id as base_proposal_id. Without that, a call starts from the files on disk.
On apply_patch, write the whole change yourself, or run: shadowlens proposal ID | git apply
If you edited first, send the output of git diff with already_applied: true.
verify runs the project's code, in any language. With a proposal_id it runs on a private copy, before your edits.
Call inspect_workspace only when a result points at missing tools, the configuration or the Python environment.
` + whereToWork

const conciseInstructions = whenToCall +
	`On revise_patch, send only the fixes, with the reply's proposal_id as base_proposal_id.
On apply_patch, write the whole change yourself, or run: shadowlens proposal ID | git apply
` + whereToWork
