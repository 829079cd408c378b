package compat

import (
	"regexp"
	"strings"
	"testing"
)

var (
	helpCommands = regexp.MustCompile(`(?s)Available Commands:(.*?)\n\n`)
	helpCommand  = regexp.MustCompile(`\n  (\S+)`)
	helpFlag     = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--\S+)( \S+)?  `)
)

func TestTheCommandsAndTheirFlagsRemain(t *testing.T) {
	f := newFixture(t)
	f.noteHelp("shadowlens")
	f.expectRecorded("commands.txt")
}

// noteHelp notes a command, its flags and its subcommands.
func (f *fixture) noteHelp(command string) {
	f.Helper()
	help := string(f.expectStatus(0, append(strings.Fields(command)[1:], "--help")...))
	for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
		for _, name := range strings.Fields(match[1] + " " + match[2]) {
			if match[3] != "" {
				name += " VALUE"
			}
			f.note("%s %s", command, name)
		}
	}
	for _, match := range helpCommand.FindAllStringSubmatch(helpCommands.FindString(help), -1) {
		f.noteHelp(command + " " + match[1])
	}
}

func TestTheExitStatusesRemain(t *testing.T) {
	f := newToolFixture(t)
	f.write("shop/misfit.patch", "--- a/absent.py\n+++ b/absent.py\n@@ -1 +1 @@\n-a\n+b\n")
	f.write("shop/outside.patch", "--- /dev/null\n+++ b/../outside.py\n@@ -0,0 +1 @@\n+a\n")
	f.write("shop/empty.patch", "")
	f.write("passing.json", `{"timeoutMs": 60000, "profiles": {"own": {"markers": ["pyproject.toml"], "commands": ["true"]}}}`)
	f.write("unmatched.json", `{"timeoutMs": 60000, "profiles": {}}`)
	f.write("damaged.json", "{")
	for _, line := range []string{
		"--version",
		"--absent",
		"absent",
		"daemon",
		"daemon status --json", // None runs yet.
		"check harmless.patch",
		"daemon status",
		"check breaking.patch",
		"check --mode quick breaking.patch",
		"check --mode standard --format github breaking.patch",
		"check --mode strict --format text breaking.patch",
		"check --mode absent breaking.patch",
		"check --root ../shop --log-level off harmless.patch",
		"check --root / harmless.patch",
		"check --applied empty.patch",
		"check --applied breaking.patch",
		"check absent.patch",
		"check misfit.patch",
		"check outside.patch",
		"check --format sarif --verify harmless.patch",
		"check --verify harmless.patch",
		"VERIFY_MCP_CONFIG=../passing.json check --verify harmless.patch",
		"VERIFY_MCP_CONFIG=../unmatched.json check --verify harmless.patch",
		"SHADOWLENS_MAX_PATCH_BYTES=10 check harmless.patch",
		"SHADOWLENS_MAX_PATCH_BYTES=many check harmless.patch",
		"SHADOWLENS_PYRIGHT=/absent/pyright SHADOWLENS_PYRIGHT_LANGSERVER=/absent/pyright-langserver check harmless.patch",
		"verify",
		"VERIFY_MCP_CONFIG=../passing.json verify . --patch harmless.patch",
		"VERIFY_MCP_CONFIG=../unmatched.json verify",
		"VERIFY_MCP_CONFIG=../damaged.json verify",
		"verify --patch misfit.patch",
		"doctor",
		"SHADOWLENS_RUFF=/absent/ruff doctor",
		"init absent",
		"init claude --dry-run",
		"init claude --remove",
		"hook --deny",
		"hook --absent",
		"mcp",
		"lsp --stdio --clientProcessId 1",
		"daemon stop",
	} {
		_, status := f.run(strings.Fields(line)...)
		f.note("%s: exit %d", line, status)
	}
	f.expectRecorded("statuses.txt")
}

func TestTheCommandsJSONKeepsItsMembers(t *testing.T) {
	f := newToolFixture(t)
	for _, line := range []string{
		"daemon status --json",
		"check --json --verify breaking.patch",
		"check --format sarif breaking.patch",
		"daemon status --json",
	} {
		stdout, _ := f.run(strings.Fields(line)...)
		f.noteTypes(line+": $", stdout)
	}
	f.expectRecorded("output.txt")
}
