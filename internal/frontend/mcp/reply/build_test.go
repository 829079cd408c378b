package reply_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

// raw is a result that is not finished yet, and what it takes to finish and render it.
type raw struct {
	api.Result
	Config      config.Config
	MaxFindings *int
}

func build(r raw) *reply.Report { return reply.Build(r.Finish(r.Config), r.MaxFindings) }

func outcome(introduced ...finding.Finding) raw {
	return raw{Config: config.Default(), Result: api.Result{
		RequestID: "r1", Root: "/home/dev/shop", Mode: "standard", SafetyMode: "read_only",
		Effect:     &api.Effect{ProposalID: "p1", Scope: api.ScopeReachable, FilesChecked: 2, Introduced: introduced},
		PatchBytes: 100, ChangedFiles: 1,
		Checks: []api.CheckStatus{
			{Tool: "pyright", Kind: api.KindType, Required: true, Completed: true, Reason: "Python sources changed"},
			{Tool: "ruff", Kind: api.KindQuality},
			{Tool: "uv", Kind: api.KindDependency},
		},
		Commands: []proc.Record{{Command: "ruff", Args: []string{"check"}, Dir: ".", Stdout: "[]"}},
		Tools:    map[string]bool{"pyright": true, "pyright-langserver": true, "ruff": true, "uv": false},
	}}
}

func stopped(code api.FailureCode, detail string) raw {
	o := outcome()
	o.Effect = nil
	o.Failure = &api.Failure{Code: code, Detail: detail}
	return o
}

func found(source finding.Source, severity finding.Severity, code, file string, line int) finding.Finding {
	return finding.Finding{
		Source: source, Severity: severity, Code: code, File: fspath.Rel(file), Message: "Argument missing for parameter \"tax\"",
		Range: finding.Range{StartLine: line, StartColumn: 7, EndLine: line, EndColumn: 15},
	}
}

func typeError(file string, line int) finding.Finding {
	return found("pyright", finding.Error, "reportCallIssue", file, line)
}

func lint(file string, line int) finding.Finding {
	return found("ruff", finding.Warning, "F401", file, line)
}

func info(file string, line int) finding.Finding {
	return found("pyright", finding.Info, "", file, line)
}

func changed(o raw, change func(*raw)) raw {
	change(&o)
	return o
}

func unfinished(o *raw) { o.Checks[0].Completed = false }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func TestTheFirstMatchingRowDecides(t *testing.T) {
	const (
		reject = "reject_request not_fixable stop-request/stop/human"
		revise = "revise_patch agent_fixable edit-patch/edit rerun-validate-patch/rerun/safe plan"
		review = "request_human_review human_review request-human-review/ask_human/human"
		repair = "fix_tooling tooling_fixable fix-tooling/fix_tooling"
		apply  = "apply_patch apply-patch/edit impact"
	)
	for name, test := range map[string]struct {
		outcome raw
		kind    api.Kind
		want    string
	}{
		"request":      {stopped(api.BadArgument, "x"), "request", reject},
		"security":     {stopped(api.UnsafePath, "x"), "security", reject},
		"patch":        {changed(stopped(api.PatchRejected, "x"), unfinished), "patch", revise},
		"timeout":      {changed(stopped(api.TimedOut, "x"), unfinished), "timeout", review},
		"human review": {stopped(api.InvalidConfig, "x"), "human_review", review},
		"tooling":      {stopped(api.MissingTool, "x"), "tooling", repair},
		"tooling with a remedy": {
			changed(stopped(api.MissingTool, "x"), func(o *raw) { o.Failure.Remedy = []string{"shadowlens", "doctor"} }),
			"tooling", repair + "/safe[shadowlens doctor]",
		},
		"an unfinished check with no stop": {changed(outcome(), unfinished), "tooling", repair + " impact"},
		"neither stop nor effect":          {raw{}, "human_review", review},
		"a stop and an effect": {
			changed(outcome(), func(o *raw) { o.Failure = &api.Failure{Code: api.TimedOut} }), "timeout", review + " impact",
		},
		"a pyright warning before ruff's": {
			outcome(lint("a.py", 1), found("pyright", finding.Warning, "w", "z.py", 1)), "type", revise + " impact",
		},
		"ruff": {outcome(lint("a.py", 1)), "quality", revise + " impact"},
		"uv":   {outcome(found("uv", finding.Warning, "", "uv.lock", 1)), "dependency", revise + " impact"},
		"a fix does not offset an error": {
			changed(outcome(typeError("a.py", 1)), func(o *raw) { o.Effect.Fixed = o.Effect.Introduced }),
			"type", revise + " impact",
		},
		"info":    {outcome(info("a.py", 1)), "", apply},
		"nothing": {outcome(), "", apply},
	} {
		t.Run(name, func(t *testing.T) {
			r := build(test.outcome)
			words, kind := []string{string(r.Decision)}, api.Kind("")
			if len(r.Blockers) > 0 {
				words, kind = append(words, r.Blockers[0].Fixability), r.Blockers[0].Kind
			}
			for _, action := range r.NextActions {
				word := action.ID + "/" + action.Kind
				if action.SafeToRun {
					word += "/safe"
				}
				if action.RequiresHuman {
					word += "/human"
				}
				if action.Command != nil {
					word += fmt.Sprint(action.Command)
				}
				words = append(words, word)
			}
			if r.FixPlan != nil {
				words = append(words, "plan")
			}
			if r.Impact != nil {
				words = append(words, "impact")
			}
			equal(t, "verdict", strings.Join(words, " "), test.want)
			equal(t, "kind", kind, test.kind)
		})
	}
}

func TestRiskAndConfidenceFollowTheirFormulas(t *testing.T) {
	sixWarnings := slices.Repeat([]finding.Finding{lint("a.py", 1)}, 6)
	size := func(bytes, files int) raw {
		return changed(outcome(), func(o *raw) { o.PatchBytes, o.ChangedFiles = bytes, files })
	}
	for name, test := range map[string]struct {
		outcome raw
		want    string
	}{
		"clean":        {outcome(), "0 low, 95 high"},
		"quick":        {changed(outcome(), func(o *raw) { o.Mode = "quick" }), "0 low, 80 high"},
		"one error":    {outcome(typeError("a.py", 1)), "40 medium, 72 medium"},
		"two errors":   {outcome(typeError("a.py", 1), typeError("a.py", 2)), "50 high, 69 medium"},
		"one warning":  {outcome(lint("a.py", 1)), "3 low, 84 high"},
		"every cap":    {outcome(append(spread(10, 1), sixWarnings...)...), "80 critical, 34 low"},
		"at the steps": {size(10_000, 10), "0 low, 95 high"},
		"first steps":  {size(10_001, 11), "10 low, 92 high"},
		"second steps": {size(50_001, 21), "20 low, 89 high"},
		"third steps":  {size(200_001, 51), "40 medium, 82 high"},
		"cut output":   {changed(outcome(), func(o *raw) { o.Commands[0].StderrTruncated = true }), "0 low, 85 high"},
		"missing tool": {stopped(api.MissingTool, "x"), "30 medium, 45 medium"},
		"bad patch":    {stopped(api.PatchRejected, "x"), "100 critical, 55 medium"},
		"timeout":      {changed(stopped(api.TimedOut, "x"), unfinished), "100 critical, 0 low"},
		"refusal":      {stopped(api.UnsafePath, "x"), "100 critical, 75 high"},
	} {
		r := build(test.outcome)
		risk := r.Evidence.RiskScore
		equal(t, name, fmt.Sprintf("%d %s, %d %s", risk.Score, risk.Level, r.Confidence.Score, r.Confidence.Level), test.want)
	}
}

func TestFindingsOfOneKindCodeAndFileShareABlocker(t *testing.T) {
	r := build(outcome(lint("a.py", 1), typeError("b.py", 9), typeError("b.py", 3), typeError("c.py", 1),
		info("a.py", 2), info("a.py", 5)))
	var got []string
	for _, b := range r.Blockers {
		got = append(got, fmt.Sprint(b.Kind, " ", b.Severity, b.Files, b.Count, len(b.RelatedDiagnosticIDs), " ", b.Details))
	}
	const message = `: Argument missing for parameter "tax"`
	equal(t, "blockers", got, []string{
		"type error[b.py] 2 2 b.py:3:7" + message, "type error[c.py] 1 1 c.py:1:7" + message,
		"quality warning[a.py] 1 1 a.py:1:7" + message,
	})
	equal(t, "summary", r.Summary, reply.Summary{
		Title: "Patch needs revision", Detail: "Introduces 3 errors and 1 warning in 3 files. Checked 2 files.",
		BlockerCount: 3, WarningCount: 1,
	})
	equal(t, "target files", r.FixPlan.TargetFiles, []string{"b.py", "a.py", "c.py"})
	equal(t, "grouped", []int{r.Evidence.GroupedDiagnosticCount, len(r.Evidence.CompressedGroups)}, []int{2, 1})
	equal(t, "truncated", r.Evidence.DiagnosticsTruncated, false)
}

func TestAnIDSurvivesAMoveAndMatchesTheListing(t *testing.T) {
	before := build(outcome(typeError("b.py", 3))).Impact.Introduced
	o := outcome(typeError("b.py", 8), typeError("a.py", 1))
	after := build(o).Impact.Introduced
	equal(t, "id", after[1].ID, before[0].ID)
	equal(t, "listing", o.Finish(o.Config).Effect.Introduced, []finding.Finding{after[0].Finding, after[1].Finding})
}

func TestAPatchThatNoCheckerCoversSaysSo(t *testing.T) {
	r := build(changed(outcome(), func(o *raw) { o.Effect.FilesChecked = 0 }))
	equal(t, "decision", r.Decision, api.ApplyPatch)
	equal(t, "confidence", r.Confidence.Level, "low")
	contains(t, r.Summary.Detail, "nothing was checked")
	contains(t, r.Summary.Detail, "verify tool with proposal_id p1")
}

func TestAFindingSaysWhetherItBlocksAndShowsItsLine(t *testing.T) {
	o := outcome(typeError("a.py", 1), info("a.py", 2))
	o.Effect.Fixed = []finding.Finding{lint("a.py", 3)}
	result := o.Finish(o.Config)
	result.Effect.SourceLines = map[string]string{result.Effect.Introduced[0].ID: strings.Repeat("total() ", 1000)}
	impact := reply.Build(result, nil).Impact

	blocking := lists.Map(slices.Concat(impact.Introduced, impact.Fixed), func(f reply.Finding) bool { return f.Blocking })
	equal(t, "blocking", blocking, []bool{true, false, false})
	if line := impact.Introduced[0].SourceLine; !strings.HasPrefix(line, "total()") || !strings.HasSuffix(line, "…") {
		t.Errorf("want the line's start and a cut, got %q", line)
	}
}

func TestAQuickPassSaysWhatItLeftOut(t *testing.T) {
	r := build(changed(outcome(), func(o *raw) { o.Mode = config.Quick }))
	contains(t, r.Summary.Detail, "does not check their importers")
}

func TestAModeThatDoesNotExistIsNotEchoed(t *testing.T) {
	r := build(changed(stopped(api.BadArgument, "x"),
		func(o *raw) { o.Mode, o.SafetyMode = "fast", "apply_safe_fixes" }))
	equal(t, "modes", fmt.Sprint(r.Mode, " ", r.SafetyMode), "standard apply_safe_fixes")
}

func TestOnlyAFailedCommandShowsItsOutput(t *testing.T) {
	o := outcome()
	o.Commands = append(o.Commands, proc.Record{Command: "pyright", ExitCode: 134, Failed: true, Stderr: "out of memory"})
	var got []string
	for _, c := range build(o).Execution.Commands {
		got = append(got, c.Command+":"+c.StdoutPreview+c.StderrPreview)
	}
	equal(t, "commands", got, []string{"pyright:out of memory", "ruff:"})
}

func TestMaxOutputBytesLimitsACommandsOutput(t *testing.T) {
	for limit, want := range map[int]int{50: 50, config.Default().MaxOutputBytes: 600} {
		o := outcome()
		o.Config.MaxOutputBytes = limit
		output := strings.Repeat("x", 30_000)
		o.Commands = []proc.Record{{Command: "ruff", Failed: true, Stdout: output, Stderr: output}}
		command := build(o).Execution.Commands[0]
		equal(t, "sizes", []int{len(command.StdoutPreview), len(command.StderrPreview)}, []int{want, want})
	}
}

func TestEveryKeyIsPresentAndOnlyOptionalOnesAreNull(t *testing.T) {
	for want, o := range map[string]raw{
		"normalized_patch command fix_plan shadow_workspace_path": outcome(),
		"normalized_patch command command shadow_workspace_path":  outcome(typeError("a.py", 1)),
		"impact command fix_plan shadow_workspace_path":           {},
	} {
		text := build(o).JSON()
		var nulls []string
		for _, match := range regexp.MustCompile(`"(\w+)":null`).FindAllSubmatch(text, -1) {
			nulls = append(nulls, string(match[1]))
		}
		equal(t, "null keys", strings.Join(nulls, " "), want)
		var keys map[string]json.RawMessage
		if err := json.Unmarshal(text, &keys); err != nil {
			t.Fatal(err)
		}
		equal(t, "keys", strings.Join(slices.Sorted(maps.Keys(keys)), " "), "audit blockers confidence decision evidence execution "+
			"fix_plan impact mode next_actions request_id safety_mode summary workspace_root")
	}
}

func TestMarkupIsNotEscaped(t *testing.T) {
	contains(t, string(build(stopped(api.PatchRejected, "() -> <int> & more")).JSON()), "() -> <int> & more")
}
