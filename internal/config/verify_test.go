package config

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestTheVerifyTableGivesItsCommandsOrItsFault(t *testing.T) {
	const table = "[tool.shadowlens.verify]\n"
	for pyproject, want := range map[string]string{
		table + `commands = ["b", "a", "b"]`:                      "[b a b] <nil>",
		table + "commands = ['a']\n[tool.shadowlens]\ncolour = 1": "[a] <nil>",
		table:                              "[] <nil>",
		"not TOML":                         "[] <nil>",
		table + "not TOML":                 "not valid TOML: line 2",
		table + "commands = []":            "one or more strings",
		table + "commands = 'a'":           "one or more strings",
		table + "commands = ['a', ' ']":    "command 2 is blank",
		table + "command = ['a']":          `"command" is no setting`,
		"[tool.shadowlens]\nverify = true": "must be a table",
	} {
		if got := fmt.Sprintln(VerifyCommands([]byte(pyproject))); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", pyproject, got, want)
		}
	}
}

func TestOnlyAProjectHasAVerifyTable(t *testing.T) {
	if _, err := Default().WithProject([]byte("[tool.shadowlens.verify]\ncommands = ['a']")); err != nil {
		t.Error(err)
	}
	if _, err := Default().WithProject([]byte("[tool.shadowlens.verify]\ncommands = 1")); err == nil {
		t.Error("a faulty table was accepted")
	}
	if _, err := Default().WithOverrides(map[string]json.RawMessage{"verify": []byte(`{"commands": ["a"]}`)}); err == nil {
		t.Error("a request named commands")
	}
}
