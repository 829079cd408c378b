package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
	"shadowlens/internal/verify"
)

// The format of these scenarios is described in testdata/affected/README.md.
func TestAffectedTestsGetTheirVerdicts(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../../testdata/affected/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios were found: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			testenv.SkipIfShort(t)
			(&testedProject{top: testenv.TempDir(t)}).play(t, file)
		})
	}
}

type testedProject struct {
	top string
}

func (p *testedProject) environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.top + "/home", "TOP=" + p.top, "GIT_CONFIG_NOSYSTEM=1"}
}

func (p *testedProject) play(t *testing.T, file string) {
	archive, err := txtar.ParseFile(file)
	testenv.Must(t, err, os.Mkdir(p.top+"/project", 0o755))
	for i := 0; i < len(archive.Files); i++ {
		section := archive.Files[i]
		kind, title, _ := strings.Cut(section.Name, ": ")
		switch kind {
		case "verify":
			if i++; i == len(archive.Files) || archive.Files[i].Name != "answer" {
				archive.Files = slices.Insert(archive.Files, i, txtar.File{Name: "answer"})
			}
			got := p.answer(t, title, string(section.Data))
			if diff := cmp.Diff(string(archive.Files[i].Data), got); diff != "" && !*update {
				t.Errorf("%s (-want +got):\n%s", title, diff)
			}
			archive.Files[i].Data = []byte(got)
		case "venv":
			testenv.MakeRunnerVenv(t, filepath.Join(p.top, "project", strings.TrimSpace(string(section.Data)), ".venv"), title)
		case "shell":
			p.shell(t, string(section.Data))
		default:
			testenv.WriteFile(t, filepath.Join(p.top, "project", section.Name), string(section.Data))
		}
	}
	if *update && !t.Failed() {
		testenv.Must(t, os.WriteFile(file, txtar.Format(archive), 0o644))
	}
}

func (p *testedProject) shell(t *testing.T, script string) {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.top + "/project"
	command.Env = p.environ()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (p *testedProject) answer(t *testing.T, title, text string) string {
	t.Helper()
	request := verify.Request{Dir: p.top + "/project", Affected: true}
	environ := p.environ()
	isCompared := *commands || *update
	for match := argument.FindStringSubmatch(text); match != nil; match = argument.FindStringSubmatch(text) {
		text = text[len(match[0]):]
		switch key, value := match[1], match[2]; key {
		case "tests":
			request.Affected = value != "all"
		case "root":
			request.Dir = filepath.Join(request.Dir, value)
		case "env":
			environ = append(environ, value)
		case "unlike":
			isCompared = false
		default:
			t.Fatalf("%s: the key %q is unknown", title, key)
		}
	}
	parts := app.New()
	if text != "" {
		target := api.Target{Caller: api.NewCaller(fspath.FromOS(request.Dir), environ)}
		var err error
		_, request.Changes, err = admit.Fit(api.Request{Target: target, Patch: &text}, parts.Core.Files())
		if err != nil {
			t.Fatalf("%s: %v", title, err)
		}
	}
	runner := verify.NewRunner(verify.Options{RuntimeDir: fspath.FromOS(p.top + "/run"), Environ: environ, Language: parts.Language})
	defer runner.Close()
	run := func() *api.Run {
		run, err := runner.Verify(t.Context(), request, nil)
		if err != nil {
			t.Fatalf("%s: %v", title, err)
		}
		return run
	}

	answer := run()
	if isCompared && request.Affected && text != "" {
		request.Affected = false
		if diff := cmp.Diff(brokenIDs(run()), brokenIDs(answer)); diff != "" {
			t.Errorf("%s (-all +affected):\n%s\n%s", title, diff, verify.Report(answer))
		}
	}
	if testing.Verbose() {
		t.Log(title, "\n", verify.Report(answer))
	}
	return strings.ReplaceAll(renderRun(answer), p.top, "$TOP")
}

func brokenIDs(run *api.Run) []string {
	if run.Tests() == nil {
		return nil
	}
	return slices.Sorted(slices.Values(lists.Map(run.Tests().Broken, func(f api.TestFailure) string { return f.ID })))
}

// varying matches a measured time, an address, and the path that an ImportError ends in.
var varying = regexp.MustCompile(`after \d+ s|0x[0-9a-f]+| \(/\S+\)`)

func renderRun(run *api.Run) string {
	tests := run.Tests()
	if tests == nil {
		return string(run.Status) + ", no tests\n"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s, ran %d of %d\n", run.Status, tests.Ran, tests.Total)
	if tests.WhyAll != "" {
		fmt.Fprintln(&out, "all, since", tests.WhyAll)
	}
	for _, f := range tests.Broken {
		fmt.Fprintf(&out, "broken %s %s:%d %s\n", f.ID, f.File, f.Line, varying.ReplaceAllString(f.Message, "…"))
	}
	for i, failures := range [][]api.TestFailure{tests.FailedBefore, tests.Flaky, tests.Fixed} {
		for _, f := range failures {
			fmt.Fprintln(&out, []string{"failed before", "flaky", "fixed"}[i], f.ID)
		}
	}
	for _, f := range tests.Untested {
		fmt.Fprintf(&out, "untested %s %s:%d\n", f.Name, f.File, f.Line)
	}
	return out.String()
}
