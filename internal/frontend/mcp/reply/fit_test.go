package reply_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

// spread returns errors on each of some lines in each of some files.
func spread(files, lines int) (findings []finding.Finding) {
	for i := range files * lines {
		findings = append(findings, typeError(fmt.Sprintf("use%d.py", i/lines), 1+i%lines))
	}
	return findings
}

func TestWideBreakageIsSampledAcrossFiles(t *testing.T) {
	o := outcome(append(spread(40, 25), lint("a.py", 1))...)
	o.Effect.Fixed = spread(3, 1)
	r := build(o)

	files := map[string]bool{}
	for _, f := range r.Impact.Introduced {
		files[string(f.File)] = true
	}
	equal(t, "the other checker's finding is listed", files["a.py"], true)
	if listed := len(r.Impact.Introduced); listed < 15 || len(files) != listed {
		t.Errorf("listed %d findings in %d files; want at least 15, each in its own", listed, len(files))
	}
	equal(t, "totals", []int{r.Impact.IntroducedCount, r.Impact.FixedCount, r.Summary.BlockerCount}, []int{1001, 3, 41})
	equal(t, "target files", len(r.FixPlan.TargetFiles), 41)
	equal(t, "truncated", r.Evidence.DiagnosticsTruncated, true)
	contains(t, r.Summary.Detail, "of 1001 introduced and 0 of 3 fixed. Cut to size")
}

func TestMaxFindingsReplacesTheSizeLimit(t *testing.T) {
	for _, test := range []struct{ asked, configured, want int }{{0, 200, 0}, {3, 200, 3}, {900, 900, 200}, {100, 70, 70}} {
		o := outcome(spread(30, 10)...)
		o.Effect.Fixed, o.Effect.NormalizedPatch = o.Effect.Introduced, strings.Repeat("+x\n", 5000)
		o.MaxFindings, o.Config.MaxDiagnostics = &test.asked, test.configured
		r := build(o)
		equal(t, "listed", []int{len(r.Impact.Introduced), len(r.Impact.Fixed), len(r.Blockers)},
			[]int{test.want, test.want, max(min(test.want, 30), 1)})
		equal(t, "normalized patch", r.Impact.NormalizedPatch, &o.Effect.NormalizedPatch)
		equal(t, "truncated", r.Evidence.DiagnosticsTruncated, true)
	}
}

func TestAMessageIsCutOnlyIfItCannotFit(t *testing.T) {
	long, endless := typeError("a.py", 1), typeError("b.py", 1)
	long.Message, endless.Message = strings.Repeat("long\n", 400), strings.Repeat("endless ", 2000)
	r := build(outcome(long, endless, typeError("c.py", 1)))
	listed := r.Impact.Introduced
	if len(listed) != 3 {
		t.Fatalf("listed %d findings, want 3", len(listed))
	}
	equal(t, "long message", listed[0].Message, long.Message)
	equal(t, "marked as cut", strings.HasSuffix(listed[1].Message, "…"), true)
	equal(t, "truncated", r.Evidence.DiagnosticsTruncated, true)
}

func TestAPatchThatDoesNotFitIsLeftOutWhole(t *testing.T) {
	o := outcome()
	o.Effect.NormalizedPatch = strings.Repeat("+x\n", 1000)
	equal(t, "small patch", build(o).Impact.NormalizedPatch, &o.Effect.NormalizedPatch)
	o.Effect.NormalizedPatch = strings.Repeat("+x\n", 2000)
	r := build(o)
	equal(t, "large patch", r.Impact.NormalizedPatch, nil)
	contains(t, r.Summary.Detail, "normalized_patch did not fit")
}

func TestNotesSurviveAFloodOfFindings(t *testing.T) {
	o := outcome(spread(300, 1)...)
	o.Notes = []api.Note{
		{Code: "unresolved_imports", Text: strings.Repeat("module, ", 2000)},
		{Code: "lsp_fallback", Text: "the language server failed twice"},
	}
	factors := strings.Join(build(o).Confidence.Factors, "\n")
	contains(t, factors, "unresolved_imports: module")
	contains(t, factors, o.Notes[1].String())
}

const secret = "hunter2"

// anyOutcome puts a secret in every text, and draws texts that JSON inflates and lists that no reply could hold.
func TestGapsAndFindingsDoNotCrowdEachOtherOut(t *testing.T) {
	o := outcome(spread(40, 25)...)
	for i := range 500 {
		o.NotChecked = append(o.NotChecked, api.Gap{File: fspath.Rel(fmt.Sprintf("page%d.ts", i)), Reason: "unknown"})
	}
	o.NotChecked = append(o.NotChecked, api.Gap{Checker: "mypy", Reason: "absent"})
	r := build(o)
	equal(t, "the first gap", r.Impact.NotChecked[0], reply.Gap{Reason: "mypy gave no answer: absent"})
	equal(t, "total", r.Impact.NotCheckedCount, 501)
	if listed, size := len(r.Impact.Introduced), len(r.JSON()); listed < 10 || size > reply.MaxBytes {
		t.Errorf("listed %d findings in %d bytes", listed, size)
	}
}

func anyOutcome(t *rapid.T) raw {
	text := func() string {
		unit := rapid.SampledFrom([]string{"a", "é😀", "\x01", "\"\n", "\xff.", "\u2028"}).Draw(t, "unit")
		return secret + strings.Repeat(unit, rapid.SampledFrom([]int{0, 1, 20, 150, 2500}).Draw(t, "length"))
	}
	count := func() int { return rapid.SampledFrom([]int{0, 1, 3, 40}).Draw(t, "count") }
	texts := func() []string { return slices.Repeat([]string{text()}, count()) }
	findings := func() (all []finding.Finding) {
		for _, kind := range []func(string, int) finding.Finding{typeError, lint, info} {
			file, code, message := text(), text(), text()
			for i := range count() {
				f := kind(fmt.Sprint(i/2, file), 1)
				f.Code, f.Message = code, message
				all = append(all, f)
			}
		}
		return all
	}

	o := outcome(findings()...)
	o.Config = hiding(secret)
	o.RequestID, o.Root, o.Mode = text(), text(), "quick"
	o.PatchBytes, o.ChangedFiles = 5_000_000, 1000
	o.Notes = slices.Repeat([]api.Note{{Code: "note", Text: text()}}, count())
	o.NotChecked = slices.Repeat([]api.Gap{{File: fspath.Rel(text()), Reason: text()}, {Checker: "mypy", Reason: text()}}, count())
	o.Audit = api.Audit{DeniedPaths: texts(), PermissionDecisions: texts(), LimitDecisions: texts()}
	o.Checks = slices.Repeat([]api.CheckStatus{{Tool: "ruff", Reason: text()}}, count())
	o.Commands = slices.Repeat([]proc.Record{{
		Command: text(), Args: texts(), Dir: text(), Stdout: text(), Stderr: text(), Failed: true, TimedOut: true, StdoutTruncated: true,
	}}, min(count(), 3))
	o.Effect.Fixed, o.Effect.Repairs = findings(), texts()
	diff := func() string { return text()[rapid.IntRange(0, 1).Draw(t, "spoil the secret"):] }
	o.Effect.NormalizedPatch = diff()
	o.SafetyMode = config.PreviewSafeFixes
	o.Effect.SafeFixes = []api.SafeFix{{File: fspath.Rel(text()), Codes: texts(), Diff: diff()}, {Diff: diff()}}
	codes := []api.FailureCode{"", "", "", api.UnsafePath, api.PatchRejected, api.MissingTool}
	if code := rapid.SampledFrom(codes).Draw(t, "failure"); code != "" {
		o.Failure = &api.Failure{Code: code, Detail: text(), Files: texts(), Remedy: []string{diff()}}
		if rapid.Bool().Draw(t, "no checker finished") {
			o.Effect = nil
		}
	}
	return o
}

func TestAnyReportIsSmallRedactedConsistentAndSurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := anyOutcome(t)
		r := build(o)
		text := r.JSON()
		if len(text) > reply.MaxBytes || strings.Contains(string(text), secret) {
			t.Fatalf("too long at %d bytes, or not redacted: %s", len(text), text)
		}
		var decoded reply.Report
		if err := json.Unmarshal(text, &decoded); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(r, &decoded) + cmp.Diff(r, build(o)); diff != "" {
			t.Fatalf("a round trip or a second build differs:\n%s", diff)
		}
		if r.RequestID == "" || r.WorkspaceRoot == "" {
			t.Fatalf("the request is not named: %s", text)
		}
		if r.Decision != api.ApplyPatch && (len(r.Blockers) == 0 || r.Blockers[0].Details == "") {
			t.Fatalf("no cause is given: %s", text)
		}
		checkReferences(t, r)
	})
}

func checkReferences(t *rapid.T, r *reply.Report) {
	ids := map[string]int{}
	var references []string
	if r.Impact != nil {
		for _, f := range slices.Concat(r.Impact.Introduced, r.Impact.Fixed) {
			ids[f.ID]++
			references = append(references, f.ID)
		}
	}
	for _, blocker := range r.Blockers {
		ids[blocker.ID]++
		references = append(references, blocker.RelatedDiagnosticIDs...)
	}
	for _, id := range append(references, r.NextActions[0].RelatedBlockerIDs...) {
		if ids[id] != 1 {
			t.Fatalf("id %q names %d things", id, ids[id])
		}
	}
}
