package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

var (
	mypyError = regexp.MustCompile(`(?m)^(\S+:\d+): error: (.*?)(?:  \[[\w-]+\])?$`)
	mypyPlace = regexp.MustCompile(`^\S+ |\d`)
)

// confirmMypy checks that mypy's errors in a reply are real, and that they account for the whole difference of two runs.
// A run that stops has no whole to account for.
func confirmMypy(t *testing.T, s *fixture, st step, report *reply.Report) {
	t.Helper()
	if !finished(report) {
		return
	}
	unlisted := func(patch string, listed []reply.Finding) (rest []string, stopped bool) {
		_, root := patchedCopy(t, s, st, patch)
		command := commandIn(root, root+"/.venv/bin/mypy", st.mypyArgs...)
		output, _ := command.CombinedOutput() // the exit status tells more
		stopped = command.ProcessState.ExitCode() > 1
		for _, m := range mypyError.FindAllStringSubmatch(string(output), -1) {
			rest = append(rest, m[1]+" "+m[2])
		}
		for _, f := range plain(listed) {
			message, _, _ := strings.Cut(f.Message, "\n")
			switch i := slices.Index(rest, fmt.Sprintf("%s:%d %s", f.File, f.Range.StartLine, message)); {
			case f.Source != "mypy" || f.Severity != finding.Error:
			case i >= 0:
				rest = slices.Delete(rest, i, i+1)
			case !stopped:
				t.Errorf("%s: mypy does not say %+v; it says %s", st.title, f, output)
			}
		}
		for i := range rest {
			rest[i] = mypyPlace.ReplaceAllString(rest[i], "")
		}
		return slices.Sorted(slices.Values(rest)), stopped
	}
	before, stoppedBefore := unlisted("", report.Impact.Fixed)
	after, stoppedAfter := unlisted(*st.Patch, report.Impact.Introduced)
	if stoppedAfter && !stoppedBefore && len(report.Blockers) == 0 {
		t.Errorf("%s: the patch stops mypy, and passes", st.title)
	}
	if diff := cmp.Diff(before, after); diff != "" && !stoppedBefore && !stoppedAfter {
		t.Errorf("%s: the answer leaves out (-fixed +introduced):\n%s", st.title, diff)
	}
}
