package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"golang.org/x/tools/txtar"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
	"shadowlens/internal/trust"
)

var (
	update   = flag.Bool("update", false, "rewrite the answers of the scenarios; implies -commands")
	commands = flag.Bool("commands", false, "also hold every answer to the pyright and ruff command lines, on a patched copy")
)

func TestMain(m *testing.M) {
	proc.BecomeConfined()
	goleak.VerifyTestMain(m)
}

// The format of a scenario is described in testdata/scenarios/README.md.
func TestScenariosGetTheirAnswers(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../../testdata/scenarios/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios were found: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			newFixture(t).play(t, file)
		})
	}
}

func (s *fixture) play(t *testing.T, file string) {
	archive, err := txtar.ParseFile(file)
	testenv.Must(t, err)
	oracle := oracle{}
	for i := 0; i < len(archive.Files); i++ {
		section := archive.Files[i]
		switch title, isRequest := strings.CutPrefix(section.Name, "request: "); {
		case isRequest:
			if i++; i == len(archive.Files) || archive.Files[i].Name != "answer" {
				archive.Files = slices.Insert(archive.Files, i, txtar.File{Name: "answer"})
			}
			step := s.parseStep(t, string(section.Data))
			step.title = title
			report := s.validate(t, step.Request, nil)
			if step.Edits != nil && report.Impact != nil {
				step.Patch = report.Impact.NormalizedPatch
			}
			if step.AlreadyApplied && report.Impact != nil && report.Impact.ProposalID != nil {
				t.Errorf("%s: a patch that is on disk became a proposal", title)
			}
			switch {
			case step.AlreadyApplied || !step.compared && !*commands && !*update:
			case step.mypyArgs != nil:
				confirmMypy(t, s, step, report)
			default:
				oracle.confirm(t, s, step, report)
			}
			got := s.abbreviate(render(report))
			if diff := cmp.Diff(string(archive.Files[i].Data), got); diff != "" && !*update {
				t.Errorf("%s (-want +got):\n%s", title, diff)
			}
			archive.Files[i].Data = []byte(got)
		case section.Name == "trust":
			testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
		case section.Name == "disk":
			for line := range strings.Lines(string(section.Data)) {
				testenv.Must(t, s.change(t, line))
			}
		default:
			words := strings.Fields(section.Name)
			s.write(t, words[0], string(section.Data), words[1:]...)
		}
	}
	if *update && !t.Failed() {
		testenv.Must(t, os.WriteFile(file, txtar.Format(archive), 0o644))
	}
}

// step is one request of a scenario.
type step struct {
	api.Request
	title string
	// batchTool, if set, is ty or pyrefly, which alone is compared with its command line. That runs in batchDir.
	batchTool, batchDir string
	// compared holds the answer to the command lines on every run. unlike names those that rightly say something else.
	compared bool
	unlike   []finding.Source
	// typeChecker is the command line to compare with, if that is not pyright.
	typeChecker finding.Source
	// linter is the path of the ruff to compare with, if that is the project's own.
	linter string
	// mypyArgs, if set, has mypy's errors compared with its command line in the place of all other comparing.
	mypyArgs []string
}

var argument = regexp.MustCompile(`^([a-z_]+): ?(.*)\n`)

func (s *fixture) parseStep(t *testing.T, text string) step {
	t.Helper()
	st := step{Request: s.request("")}
	text = s.expand(text)
	for match := argument.FindStringSubmatch(text); match != nil; match = argument.FindStringSubmatch(text) {
		text = text[len(match[0]):]
		switch key, value := match[1], match[2]; key {
		case "root":
			st.Root = value
		case "files":
			st.ChangedFiles = strings.Fields(value)
		case "mode":
			st.Mode = value
		case "depth":
			st.Depth = api.Depth(value)
		case "safety":
			st.SafetyMode = value
		case "overrides":
			testenv.Must(t, json.Unmarshal([]byte(value), &st.Overrides))
		case "max_findings":
			testenv.Must(t, json.Unmarshal([]byte(value), st.MaxFindings))
		case "env":
			st.Caller.Environ = append(st.Caller.Environ, value)
		case "patch":
			patch, err := strconv.Unquote(value)
			testenv.Must(t, err)
			st.Patch = &patch
		case "edits":
			testenv.Must(t, json.Unmarshal([]byte(value), &st.Edits))
		case "applied":
			testenv.Must(t, json.Unmarshal([]byte(value), &st.AlreadyApplied))
		case "compare":
			st.compared = true
		case "type_checker":
			st.typeChecker = finding.Source(value)
		case "linter":
			st.linter = value
		case "mypy":
			st.mypyArgs = append([]string{"--cache-dir", os.DevNull}, strings.Fields(value)...)
		case "own_checker":
			st.batchTool, st.batchDir, _ = strings.Cut(value, " ")
			st.compared = true
		case "unlike":
			tool, _, _ := strings.Cut(value, ",")
			st.unlike = append(st.unlike, finding.Source(tool))
		default:
			t.Fatalf("%q is no argument of a request", key)
		}
	}
	if text != "" {
		st.Patch = &text
	}
	return st
}

// noteID matches the confidence factors that are notes, and not terms of the score.
var noteID = regexp.MustCompile(`^[a-z]+_[a-z_]+: `)

// finished reports whether every required check did, so that the report's impact is complete.
func finished(r *reply.Report) bool {
	return !slices.ContainsFunc(r.Blockers, func(b reply.Blocker) bool { return b.Severity == "blocker" })
}

func plain(listed []reply.Finding) []finding.Finding {
	return lists.Map(listed, func(f reply.Finding) finding.Finding { return f.Finding })
}

// render writes down what an agent acts on.
func render(r *reply.Report) string {
	lines := []string{string(r.Decision)}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, factor := range r.Confidence.Factors {
		if id := noteID.FindString(factor); id != "" {
			add("note %s", strings.TrimSuffix(id, ": "))
		}
	}
	if finished(r) {
		lines[0] += fmt.Sprintf(", %s, %d checked", r.Impact.Scope, r.Impact.FilesChecked)
	} else {
		failure := r.Blockers[0]
		add("%s %v: %s", failure.Kind, failure.Files, failure.Details)
	}
	for _, action := range r.NextActions {
		if action.Command != nil {
			add("remedy %s", strings.Join(action.Command, " "))
		}
	}
	if r.Impact == nil {
		return strings.Join(lines, "\n") + "\n"
	}

	list := func(sign string, findings []finding.Finding, count int) {
		for _, f := range slices.SortedFunc(slices.Values(findings), finding.ByPosition) {
			message, _, _ := strings.Cut(f.Message, "\n")
			label := strings.TrimSpace(fmt.Sprint(f.Source, " ", f.Severity, " ", f.Code))
			add("%s %s:%d:%d %s: %s", sign, f.File, f.Range.StartLine, f.Range.StartColumn, label, message)
		}
		if count != len(findings) {
			add("%s %d more", sign, count-len(findings))
		}
	}
	list("+", plain(r.Impact.Introduced), r.Impact.IntroducedCount)
	list("-", plain(r.Impact.Fixed), r.Impact.FixedCount)
	previews := r.Impact.SafeFixPreviews
	if r.FixPlan != nil {
		previews = r.FixPlan.SafeFixPreviews
	}
	for _, preview := range previews {
		add("preview\n%s", strings.TrimSuffix(preview.DiffPreview, "\n"))
	}
	return strings.Join(lines, "\n") + "\n"
}
