package hook

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
)

var python = project.FileTypes{Sources: []string{".py"}, Projects: []string{"pyproject.toml", "pyrightconfig.json"}}

func tree(t *testing.T, files map[string]string) fspath.Abs {
	t.Helper()
	top := testenv.TempDir(t)
	for name, content := range files {
		testenv.WriteFile(t, filepath.Join(top, name), content)
	}
	return fspath.FromOS(top)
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
	root := tree(t, map[string]string{"pyproject.toml": ""})
	var warmed fspath.Abs
	_, err := Answer(t.Context(),
		[]byte(`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"a.py","content":"x"}}`),
		Options{
			Validator: faulty(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }), Warm: func(root fspath.Abs) { warmed = root },
			Dir: root, Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()}, Limit: time.Millisecond, Files: python,
		})
	if err != nil || warmed != root {
		t.Errorf("warmed %q (%v), want %q", warmed, err, root)
	}
}

// canned records its requests, and gives each the same result.
type canned struct {
	result   api.Result
	requests []api.Request
}

func (c *canned) Validate(_ context.Context, req api.Request, _ func(api.Progress)) (*api.Result, error) {
	c.requests = append(c.requests, req)
	return &c.result, nil
}

func beforeEnvelope(t *testing.T, validator Validator, dir fspath.Abs, body string) string {
	t.Helper()
	envelope := "<<EOF\n*** Begin Patch\n" + body + "*** End Patch\nEOF"
	payload := fmt.Appendf(nil, `{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":{"command":%q}}`, envelope)
	environ := []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()}
	reply, err := Answer(t.Context(), payload, Options{Validator: validator, Files: python, Dir: dir, Environ: environ, Deny: true})
	testenv.Must(t, err)
	return string(reply.JSON)
}

func TestAnEnvelopeBecomesChangesFromTheRoot(t *testing.T) {
	root := tree(t, map[string]string{"pyproject.toml": "", "src/a.py": "*** Add File: text.py\na\n"})
	validator := &canned{result: api.Result{Effect: &api.Effect{}}}
	beforeEnvelope(t, validator, root.Child("src"),
		"*** Update File: a.py\n*** Move to: ../b.py\n@@\n *** Add File: text.py\n-a\n+b\n*** Add File: .env\n+A=1\n")
	want := []patch.Change{{
		OldPath: "src/a.py", NewPath: "b.py", Old: []byte("*** Add File: text.py\na\n"), New: []byte("*** Add File: text.py\nb\n"),
	}}
	if len(validator.requests) != 1 || !reflect.DeepEqual(validator.requests[0].Changes, want) {
		t.Errorf("the requests are %+v, want one with %+v", validator.requests, want)
	}
}

func TestAnEnvelopeThatHasBeenAppliedIsLeftToTheTurnsEnd(t *testing.T) {
	const payload = `{"hook_event_name":"postToolUse","tool_name":"apply_patch",` +
		`"tool_input":{"command":"*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\n"}}`
	validator := &canned{}
	options := Options{Validator: validator, Files: python, Dir: tree(t, nil), Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()}}
	if reply, err := Answer(t.Context(), []byte(payload), options); err != nil || reply.Unchecked != "" || len(validator.requests) > 0 {
		t.Errorf("got %+v and %v after %d checks, want silence", reply, err, len(validator.requests))
	}
}

func TestAFailureIsJudgedByItsCodeAlone(t *testing.T) {
	for code, want := range map[api.FailureCode]string{
		api.BreaksConfig:  `"permissionDecision":"deny"`,
		api.PatchRejected: "",
		api.ToolFailed:    "not fully checked: Check did not finish: any words",
	} {
		validator := &canned{result: api.Result{Failure: api.Failf(code, "any words")}}
		got := beforeEnvelope(t, validator, tree(t, map[string]string{"pyproject.toml": ""}), "*** Add File: a.py\n+x\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s gave %q, want %q", code, got, want)
		}
	}
}

func TestAnEnvelopeThatCannotBeReadStillNamesItsFile(t *testing.T) {
	dir := tree(t, nil)
	got := parseEnvelope("*** Begin Patch\n*** Update File: src/a.py\n@@\n-a\n?b\n*** End Patch\n", dir)
	if got.path != dir.Join("src/a.py") || got.envelope != nil || len(got.steps) > 0 {
		t.Errorf("got %+v, want only the file, so that its workspace is recorded", got)
	}
}

func TestTheWorkspacesAroundARootAreThoseThatMayHoldItsCallers(t *testing.T) {
	top := tree(t, map[string]string{
		"pyproject.toml": "", "deep/.git": "", "deep/pyproject.toml": "", "deep/py/pyrightconfig.json": "", "deep/py/a/pyproject.toml": "",
		"deep/tree/.git": "", "flat/.git": "", "flat/a/pyproject.toml": "", "flat/apps/b/pyproject.toml": "",
		"lone/.git": "", "lone/a/pyproject.toml": "", "lone/a/b/pyproject.toml": "", "lone/.cache/pyproject.toml": "",
		"tested/.git": "", "tested/a/pyproject.toml": "", "tested/tests/test_a.py": "",
		"deep/.gitmodules": "[submodule \"lib\"]\n\tpath = vendor/lib\n", "deep/vendor/lib/.git": "",
	})
	for root, want := range map[string][]string{
		"deep/py/a": {"deep/py", "deep"}, "deep": nil, "deep/tree": nil, "flat/a": {"flat"}, "lone/a": nil, "loose": nil,
		"tested/a": {"tested"}, "deep/vendor/lib": {"deep"},
	} {
		if got := lists.Map(project.EnclosingRoots(top.Resolve(root), top, python), top.Display); !slices.Equal(got, want) {
			t.Errorf("around %s are %q, want %q", root, got, want)
		}
	}
}
