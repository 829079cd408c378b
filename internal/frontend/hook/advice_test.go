package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
)

// validatorFunc lets a test choose when a check ends, which the real service does not.
type validatorFunc func(api.Request) []finding.Finding

func (f validatorFunc) Validate(_ context.Context, req api.Request, _ func(api.Progress)) (*api.Result, error) {
	return &api.Result{Effect: &api.Effect{Introduced: f(req)}}, nil
}

func broken(api.Request) []finding.Finding {
	return []finding.Finding{{Severity: finding.Error, File: "a.py", Message: "broken"}}
}

// agent returns a function that sends a payload in one session, and returns the answer.
func agent(t *testing.T, dir fspath.Abs, validator validatorFunc) func(payload string) string {
	options := Options{Validator: validator, Files: python, Dir: dir, Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()}}
	return func(payload string) string {
		reply, err := Answer(t.Context(), []byte(payload), options)
		if err != nil {
			t.Error(err)
		}
		return string(reply.JSON)
	}
}

func TestEditsThatAreAskedAboutAtOnceAreJudgedTogether(t *testing.T) {
	var alone, together, answered sync.WaitGroup
	alone.Add(2)
	together.Add(2)
	send := agent(t, tree(t, map[string]string{"pyproject.toml": ""}), func(req api.Request) []finding.Finding {
		if len(req.Edits) == 2 {
			together.Done()
			together.Wait()
			return nil
		}
		alone.Done()
		alone.Wait()
		return broken(req)
	})
	for _, name := range []string{"a.py", "b.py"} {
		answered.Go(func() {
			const payload = `{"client":"opencode","hook_event_name":"PreToolUse","tool_name":"write","tool_input":{"filePath":%q,"content":"x"}}`
			if got := send(fmt.Sprintf(payload, name)); got != "" {
				t.Errorf("the answer for %s is %s, want none", name, got)
			}
		})
	}
	answered.Wait()
}

func TestGeminisAdviceWaitsOnlyForAnEditThatWillBeChecked(t *testing.T) {
	const own = `{"file_path":"a.py","old_string":"one","new_string":"two"}`
	for later, waits := range map[string]bool{
		`{"file_path":"b.py","old_string":"here","new_string":"x"}`:   true,
		`{"file_path":"b.py","old_string":"absent","new_string":"x"}`: false,
		`{"file_path":"b.md","old_string":"here","new_string":"x"}`:   false,
		`not JSON`: false,
	} {
		transcript := fmt.Sprintf(`{"toolCalls":[{"name":"replace","args":%s},{"name":"replace","args":%s}]}`, own, later)
		dir := tree(t, map[string]string{"pyproject.toml": "", "a.py": "two", "b.py": "here", "b.md": "here", "chat": transcript})
		got := agent(t, dir, broken)(`{"hook_event_name":"AfterTool","transcript_path":"chat","tool_name":"replace","tool_input":` + own + `}`)
		if strings.Contains(got, "broken") == waits {
			t.Errorf("ahead of %s the answer is %s", later, got)
		}
	}
}

func TestHeldAdviceGoesToTheAgentThatMadeTheEdit(t *testing.T) {
	const (
		call  = `"tool_name":"Write","tool_input":{"file_path":"a.py","content":"x"}`
		batch = `{"hook_event_name":"PostToolBatch","agent_id":%q,"tool_calls":[{` + call + `}]}`
	)
	dir := tree(t, map[string]string{"pyproject.toml": ""})
	send := agent(t, dir, broken)
	send(`{"hook_event_name":"PostToolBatch"}`)
	before := send(`{"hook_event_name":"PreToolUse","agent_id":"sub",` + call + `}`)
	testenv.WriteFile(t, dir.Child("a.py").OS(), "x")
	toMain := send(fmt.Sprintf(batch, ""))
	toSub := send(fmt.Sprintf(batch, "sub"))
	if before != "" || toMain != "" || !strings.Contains(toSub, "broken") {
		t.Errorf("got %q before the edit, %q for the main agent and %q for the subagent", before, toMain, toSub)
	}
}

func TestTheClientIsToldFromThePayload(t *testing.T) {
	for fields, want := range map[string]client{
		`"permission_mode":"default"`:                    claude,
		`"turn_id":"1"`:                                  codex,
		`"timestamp":"2026-12-30T09:09:04.670Z"`:         copilot,
		`"client":"opencode","tool_name":"apply_patch"`:  opencode,
		`"cursor_version":"2","timestamp":1798621744670`: cursor,
	} {
		if e, err := parse([]byte(`{"hook_event_name":"Stop",`+fields+`}`), fspath.Top); err != nil || e.client != want {
			t.Errorf("%s gave %+v and %v, want %s", fields, e, err, want)
		}
	}
}

func TestACellEditChangesOnlyItsCell(t *testing.T) {
	const notebook = `{"cells":[{"id":"a","cell_type":"code","source":"1"},{"id":"b","cell_type":"markdown","source":"2"}]}`
	for change, want := range map[cellEdit]string{
		{CellID: "b", NewSource: "x"}:                        "[{code 1} {markdown x}]",
		{CellID: "cell-1", NewSource: "x", CellType: "code"}: "[{code 1} {code x}]",
		{CellID: "a", NewSource: "x", Mode: "insert"}:        "[{code 1} {code x} {markdown 2}]",
		{NewSource: "x", Mode: "insert"}:                     "[{code x} {code 1} {markdown 2}]",
		{CellID: "a", Mode: "delete"}:                        "[{markdown 2}]",
		{CellID: "cell-2", Mode: "delete"}:                   "",
		{CellID: "c", Mode: "insert"}:                        "",
		{NewSource: "x"}:                                     "",
	} {
		var got string
		if text, fits := change.apply([]byte(notebook)); fits {
			var edited struct {
				Cells []struct {
					Type   string `json:"cell_type"`
					Source string `json:"source"`
				} `json:"cells"`
			}
			testenv.Must(t, json.Unmarshal([]byte(text), &edited))
			got = fmt.Sprint(edited.Cells)
		}
		if got != want {
			t.Errorf("%+v gave %q, want %q", change, got, want)
		}
	}
}
