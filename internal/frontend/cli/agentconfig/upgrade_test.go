package agentconfig

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

func releasedClients() []Client { return []Client{claude(), codex(), cursor(), gemini(), vscode()} }

// releasedProject makes a project with the first release's files, in which the user has put flags after `hook`.
func releasedProject(t *testing.T, flags string) fspath.Abs {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/released.txtar")
	testenv.Must(t, err)
	for i, f := range archive.Files {
		archive.Files[i].Data = []byte(strings.ReplaceAll(string(f.Data), plainCall, plainCall+flags))
	}
	root := testenv.TempDir(t)
	testenv.Must(t, txtar.Write(archive, root))
	return fspath.FromOS(root)
}

func decoded(t *testing.T, change Change) map[string]any {
	t.Helper()
	decode := json.Unmarshal
	if change.Path.Ext() == ".toml" {
		decode = toml.Unmarshal
	}
	var content map[string]any
	testenv.Must(t, decode([]byte(change.After), &content))
	return content
}

func TestTheFirstReleasesFilesAreUpgradedAndKeepTheUsersFlags(t *testing.T) {
	options := Options{Variables: []string{"A", "B"}}
	for _, client := range releasedClients() {
		for _, flags := range []string{"", " --deny"} {
			scope := Project(releasedProject(t, flags))
			upgrade, err := client.Add(scope, options)
			testenv.Must(t, err)
			fresh, err := client.Add(Project(fspath.FromOS(testenv.TempDir(t))), options)
			testenv.Must(t, err)
			for i, want := range fresh.Changes {
				want.After = strings.ReplaceAll(want.After, plainCall, plainCall+flags)
				if got := upgrade.Changes[i]; !reflect.DeepEqual(decoded(t, got), decoded(t, want)) {
					t.Errorf("%s became\n%s\nwant\n%s", got.Path, got.After, want.After)
				}
			}
			testenv.Must(t, upgrade.Apply())
			if again, err := client.Add(scope, options); err != nil || again.HasChanges() {
				t.Errorf("a second upgrade for %s gave %+v, %v", client.Name, again, err)
			}
		}
	}
}

func TestRemovalKnowsTheFirstReleasesFilesAndTheUpgradedOnes(t *testing.T) {
	for _, upgraded := range []bool{false, true} {
		root := releasedProject(t, " --deny")
		for _, client := range releasedClients() {
			if upgraded {
				upgrade, err := client.Add(Project(root), Options{Tests: true, Variables: []string{"A"}})
				testenv.Must(t, err)
				testenv.Must(t, upgrade.Apply())
			}
			removal, err := client.Remove(Project(root))
			testenv.Must(t, err)
			testenv.Must(t, removal.Apply())
		}
		if left, err := os.ReadDir(root.OS()); err != nil || len(left) > 0 {
			t.Errorf("upgraded: %v; the project still holds %v, %v", upgraded, left, err)
		}
	}
}

func TestAnUpgradeKeepsWhatTheUserChose(t *testing.T) {
	edits := jsonFile{hooks{grouped: true, handler: claudeHandler, events: []event{{name: "E", matcher: "new", formerMatcher: "old"}}}}
	group := func(matcher, handlers string) string {
		return `{"hooks": {"E": [{"matcher": "` + matcher + `", "hooks": [` + handlers + `]}]}}`
	}
	run := func(command string) string { return group("mine", `{"command": "`+command+`"}`) }
	entry := func(text string) string { return `{"s": {"shadowlens": {` + text + `}}}` }
	const current = `{"command": "` + guard + `shadowlens hook --tests"}`
	const header = "[mcp_servers.shadowlens]\n"
	const variables = "env_vars = [\n  \"A\", \"B\",\n]"
	for name, c := range map[string]struct {
		format        format
		before, after string // after is empty if nothing changes
	}{
		"a setting before the call": {
			edits, run("SHADOWLENS_A=b shadowlens hook --deny"), run(guard + "SHADOWLENS_A=b shadowlens hook --tests --deny"),
		},
		"a guard of their own":     {edits, run("shadowlens hook || true"), run(guard + "shadowlens hook --tests || true")},
		"a path":                   {edits, run("/opt/shadowlens hook"), run("/opt/shadowlens hook --tests")},
		"a PATH of their own":      {edits, run("PATH=/opt shadowlens hook --tests"), ""},
		"a command after the call": {edits, run("shadowlens hook; make"), run("shadowlens hook --tests; make")},
		"tests turned off":         {edits, run(guard + "shadowlens hook --tests=false"), ""},
		"separate args": {
			edits, group("mine", `{"command": "shadowlens", "args": ["hook"]}`),
			group("mine", `{"command": "shadowlens", "args": ["hook", "--tests"]}`),
		},
		"our former matcher": {edits, group("old", current), group("new", current)},
		"a shared matcher":   {edits, group("old", current+`, {"command": "a"}`), ""},
		"full replies":       {smallServer(), entry(`"command": "shadowlens", "args": ["mcp", "--concise=false"]`), ""},
		"a server by path":   {smallServer(), entry(`"command": "/old/shadowlens", "args": ["mcp"]`), ""},
		"a rule of their own": {
			jsonFile{allowRules{"a", "b"}}, `{"permission": {"a": "deny"}}`, `{"permission": {"a": "deny", "b": "allow"}}`,
		},
		"one rule for all tools": {jsonFile{allowRules{"a"}}, `{"permission": "ask"}`, ""},
		"a remote TOML entry":    {tomlFile{}, header + "url = 'x'\n", ""},
		"TOML with comments and a subtable": {
			tomlFile{}, header + "command = 'shadowlens'\nargs = ['mcp', # a\n] # b\n[mcp_servers.shadowlens.env]\nC = 'd'\n",
			header + "command = 'shadowlens'\nargs = ['mcp', \"--concise\", # a\n] # b\n" + variables + "\n[mcp_servers.shadowlens.env]\nC = 'd'\n",
		},
		"variables of their own": {
			tomlFile{}, header + "command = 'x'\nenv_vars = ['B', {name = 'C'}]\n",
			header + "command = 'x'\nenv_vars = [\n  \"A\",'B', {name = 'C'}]\n",
		},
		"dotted TOML keys": {
			tomlFile{}, "mcp_servers.shadowlens.command = 'x'", "mcp_servers.shadowlens.command = 'x'\nmcp_servers.shadowlens." + variables,
		},
		"an inline TOML table": {
			tomlFile{}, "[mcp_servers]\nshadowlens = { command = 'x' }\n", "[mcp_servers]\nshadowlens = { command = 'x', " + variables + " }\n",
		},
		"a plugin with a flag and CRLF": {
			wholeFile("a\n\"shadowlens hook\"\n"), "a\r\n\"shadowlens hook --deny\"\r\n", "a\r\n\"shadowlens hook --tests --deny\"\r\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := c.format.add(c.before, Options{Tests: true, Variables: []string{"A", "B"}})
			if want := cmp.Or(c.after, c.before); err != nil || got != want {
				t.Errorf("got  %q, %v\nwant %q", got, err, want)
			}
		})
	}
}

func TestOnlyOurToolsLeaveAnAllowList(t *testing.T) {
	allowed := jsonFile{allowList{table: "p", list: "allow", tools: readOnlyTools("x_")}}
	got := roundTrip(t, allowed, `{"p": {"allow": ["Bash", "x_verify"], "deny": []}}`)
	if want := `{"p": {"allow": ["Bash", "x_verify", "x_validate_patch", "x_inspect_workspace"], "deny": []}}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTheGuardIsQuietWithoutTheProgramAndPassesInputToIt(t *testing.T) {
	bin := testenv.TempDir(t)
	run := func() string {
		shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", guard+plainCall)
		shell.Env = []string{"PATH=" + bin}
		shell.Stdin = strings.NewReader("payload\n")
		output, err := shell.CombinedOutput()
		testenv.Must(t, err)
		return string(output)
	}
	if got := run(); got != "" {
		t.Errorf("without the program, it printed %q", got)
	}
	testenv.Must(t, os.WriteFile(filepath.Join(bin, Program), []byte("#!/bin/sh\nread line; echo $1 $line\n"), 0o700))
	if got := run(); got != "hook payload\n" {
		t.Errorf("with the program, it printed %q", got)
	}
}
