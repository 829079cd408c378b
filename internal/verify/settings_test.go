package verify

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

func TestTheFirstCallWritesTheDefaults(t *testing.T) {
	home := t.TempDir()
	got, err := loadSettings([]string{"HOME=" + home})
	entries, _ := os.ReadDir(home + "/.config")
	if err != nil || len(got.profiles) != 5 || len(entries) != 1 || read(home+"/.config/verify-mcp.json") != defaultSettings {
		t.Errorf("got %+v, %v, with the files %v", got, err, entries)
	}
}

func TestProfilesKeepTheFilesOrderAndFaultsNameTheirKey(t *testing.T) {
	const fine = `{"markers": [], "commands": [], "other": 1}`
	path := t.TempDir() + "/verify.json"
	for content, want := range map[string]string{
		"\uFEFF" + `{"timeoutMs": 1e3, "profiles": {"z": ` + fine + `, "a": ` + fine + `}}`: "{1000000000 [{z [] [] false} {a [] [] false}]} <nil>",
		"{\n\n!":             path + ": line 3",
		"":                   path + ": line 1",
		"{\"a\n\": 1}":       path + ": line 1",
		"{\n\"caf\xe9\": 1}": "line 2 is not UTF-8",
		"{\x00}\x00":         "UTF-16 without a byte order mark",
		"\xff\xfe" + strings.Join(strings.Split(`{"timeoutMs": 2, "profiles": {}}`, ""), "\x00") + "\x00": "{2000000 []} <nil>",
		"[]":                                      "must hold an object",
		`{"profiles": {}}`:                        "timeoutMs",
		`{"timeoutMs": 1.5, "profiles": {}}`:      "timeoutMs",
		`{"timeoutMs": "1", "profiles": {}}`:      "timeoutMs",
		`{"timeoutMs": 1}`:                        "profiles must",
		`{"timeoutMs": 1, "profiles": {"a": []}}`: "profiles.a must",
		`{"timeoutMs": 1, "profiles": {"a": {"markers": []}}}`:                     "profiles.a.commands must",
		`{"timeoutMs": 1, "profiles": {"a": {"markers": [null], "commands": []}}}`: "profiles.a.markers[0]",
	} {
		testenv.WriteFile(t, path, content)
		contains(t, fmt.Sprint(loadSettings([]string{"VERIFY_MCP_CONFIG=" + path})), want)
	}
}
