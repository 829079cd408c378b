package agentconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAByteOrderMarkAndPermissionsSurvive(t *testing.T) {
	for _, before := range []string{byteOrderMark + "{\r\n  \"a\": 1\r\n}\r\n", byteOrderMark + "{}"} {
		root, client := t.TempDir(), must(Find("claude"))
		path := filepath.Join(root, ".mcp.json")
		succeed(t, os.WriteFile(path, []byte(before), 0o600))
		succeed(t, os.Chmod(path, 0o660))

		succeed(t, must(client.Add(root)).Apply())
		if got := string(must(os.ReadFile(path))); !strings.HasPrefix(got, byteOrderMark+"{") || !strings.Contains(got, Program) {
			t.Errorf("adding gave %q", got)
		}
		succeed(t, must(client.Remove(root)).Apply())
		if got, mode := string(must(os.ReadFile(path))), must(os.Stat(path)).Mode(); got != before || mode != 0o660 {
			t.Errorf("removing gave %q with mode %v", got, mode)
		}
	}
}

func TestAnEditSinceThePlanStopsAllWritingAndLeavesNoLitter(t *testing.T) {
	root := t.TempDir()
	plan := must(must(Find("claude")).Add(root))
	path := filepath.Join(root, ".mcp.json")
	succeed(t, os.WriteFile(path, []byte("{}"), 0o600))

	if err := plan.Apply(); err == nil || !strings.Contains(err.Error(), ".mcp.json changed") {
		t.Errorf("got %v", err)
	}
	if entries, got := must(os.ReadDir(root)), string(must(os.ReadFile(path))); len(entries) != 1 || got != "{}" {
		t.Errorf("the project holds %v, and the file %q", entries, got)
	}
}

func TestAFileWithoutAValueGetsOne(t *testing.T) {
	for before, start := range map[string]string{"": "{\n", "// to do": "// to do\n{\n"} {
		if got, err := smallServer().add(before); err != nil || !strings.HasPrefix(got, start+`  "s": {`) {
			t.Errorf("%q gave %q, %v", before, got, err)
		}
	}
}
