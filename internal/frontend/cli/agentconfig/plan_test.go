package agentconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/testenv"
)

// plan makes a plan for Claude Code with add or Client.Remove.
func plan(t *testing.T, edit func(Client, Scope) (Plan, error), root string) Plan {
	t.Helper()
	client, err := Find("claude")
	testenv.Must(t, err)
	p, err := edit(client, Project(fspath.FromOS(root)))
	testenv.Must(t, err)
	return p
}

func add(c Client, scope Scope) (Plan, error) { return c.Add(scope, Options{}) }

func readFile(t *testing.T, path string) (string, os.FileMode) {
	t.Helper()
	content, mode, err := osutil.ReadUpTo(fspath.FromOS(path), maxFileBytes)
	testenv.Must(t, err)
	return string(content), mode
}

func TestAByteOrderMarkAndPermissionsSurvive(t *testing.T) {
	for _, before := range []string{byteOrderMark + "{\r\n  \"a\": 1\r\n}\r\n", byteOrderMark + "{}"} {
		root := testenv.TempDir(t)
		path := filepath.Join(root, ".mcp.json")
		testenv.Must(t, os.WriteFile(path, []byte(before), 0o600))
		testenv.Must(t, os.Chmod(path, 0o660))

		testenv.Must(t, plan(t, add, root).Apply())
		if got, _ := readFile(t, path); !strings.HasPrefix(got, byteOrderMark+"{") || !strings.Contains(got, Program) {
			t.Errorf("adding gave %q", got)
		}
		testenv.Must(t, plan(t, Client.Remove, root).Apply())
		if got, mode := readFile(t, path); got != before || mode != 0o660 {
			t.Errorf("removing gave %q with mode %v", got, mode)
		}
	}
}

func TestAnEditSinceThePlanStopsAllWritingAndLeavesNoLitter(t *testing.T) {
	root := testenv.TempDir(t)
	outdated := plan(t, add, root)
	path := filepath.Join(root, ".mcp.json")
	testenv.Must(t, os.WriteFile(path, []byte("{}"), 0o600))

	if err := outdated.Apply(); err == nil || !strings.Contains(err.Error(), ".mcp.json changed") {
		t.Errorf("got %v", err)
	}
	entries, err := os.ReadDir(root)
	testenv.Must(t, err)
	if got, _ := readFile(t, path); len(entries) != 1 || got != "{}" {
		t.Errorf("the project holds %v, and the file %q", entries, got)
	}
}

func TestAFileWithoutAValueGetsOne(t *testing.T) {
	for before, start := range map[string]string{"": "{\n", "// to do": "// to do\n{\n"} {
		if got, err := smallServer().add(before, Options{}); err != nil || !strings.HasPrefix(got, start+`  "s": {`) {
			t.Errorf("%q gave %q, %v", before, got, err)
		}
	}
}
