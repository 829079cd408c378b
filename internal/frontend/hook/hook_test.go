package hook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/project"
)

var python = project.FileTypes{Sources: []string{".py"}, Projects: []string{"pyproject.toml", "pyrightconfig.json"}}

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	top := realPath("/", t.TempDir())
	for name, content := range files {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return top
}

func TestTheRootIsTheUVWorkspaceOrTheNearestProject(t *testing.T) {
	top := tree(t, map[string]string{
		"uv/pyproject.toml":   "[tool.uv.workspace]\nmembers = ['*']\nexclude = ['apart']\n",
		"uv/a/pyproject.toml": "", "uv/apart/pyproject.toml": "", "uv/tree/.git": "",
		"mono/.git": "", "mono/api/pyrightconfig.json": "", "pyproject.toml": "",
	})
	for start, want := range map[string]string{
		"uv/a/src": "uv", "uv/apart/src": "uv/apart", "uv/tree/src": "uv/tree", "mono/api/new/dir": "mono/api", "mono/docs": "mono",
		"loose/src": "loose", "elsewhere": "",
	} {
		if got := relative(top, findRoot(filepath.Join(top, start), top, top, top+"/loose")); got != want {
			t.Errorf("the root of %s is %q, want %q", start, got, want)
		}
	}
}

// faulty stands in for a service that fails in a way which the real one cannot be made to.
type faulty func(context.Context) error

func (f faulty) Validate(ctx context.Context, _ api.Request, _ func(api.Progress)) (*api.Result, error) {
	return nil, f(ctx)
}

func TestAFaultLetsTheEditThroughAndSaysSo(t *testing.T) {
	for want, test := range map[string]struct {
		fault faulty
		limit time.Duration
	}{
		"cut short after 0.001 s":   {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, time.Millisecond},
		"a bug in shadowlens: oops": {func(context.Context) error { panic("oops") }, time.Hour},
		"no [REDACTED] here":        {func(context.Context) error { return errors.New("no\nhunt\x1b[1mer22 here") }, time.Hour},
	} {
		root := tree(t, map[string]string{"pyproject.toml": "tool.shadowlens.secret_redaction_patterns = ['hunter22']"})
		reply, err := Answer(t.Context(),
			[]byte(`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"a.py","content":"x"}}`),
			Options{Files: python, Validator: test.fault, Dir: root, Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()}, Deny: true, Limit: test.limit})
		if got := string(reply.JSON); err != nil || !strings.Contains(got, want) || strings.Contains(got, "ecision") {
			t.Errorf("the reply is %s (%v), want %q and no decision", got, err, want)
		}
	}
}

func TestACheckThatIsCutShortLeavesItsRootWarming(t *testing.T) {
	root, warmed := tree(t, map[string]string{"pyproject.toml": ""}), ""
	_, err := Answer(t.Context(),
		[]byte(`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"a.py","content":"x"}}`),
		Options{
			Validator: faulty(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }), Warm: func(root string) { warmed = root },
			Dir: root, Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()}, Limit: time.Millisecond, Files: python,
		})
	if err != nil || warmed != root {
		t.Errorf("warmed %q (%v), want %q", warmed, err, root)
	}
}

func TestAnEnvelopesHeadersBecomeAbsoluteAndItsContextStays(t *testing.T) {
	dir := tree(t, nil)
	body := "@@\n *** Add File: text.py\n-a\n+b\n"
	got := joinEnvelope(splitEnvelope("<<EOF\n*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n"+body+"*** End Patch\nEOF", dir))
	if want := "*** Begin Patch\n*** Update File: " + dir + "/a.py\n*** Move to: " + dir + "/b.py\n" + body + "*** End Patch\n"; got != want {
		t.Errorf("the envelope is %q, want %q", got, want)
	}
}
