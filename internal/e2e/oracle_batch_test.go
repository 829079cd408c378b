package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// These match a line of each tool's short text, which the product does not read.
var (
	tyLine      = regexp.MustCompile(`(?m)^(?P<file>[^:\n]+):(?P<at>\d+:\d+): \w+\[(?P<rule>[\w-]+)\]`)
	pyreflyLine = regexp.MustCompile(`(?m)^ ?[A-Z]+ (?P<file>[^:\n]+):(?P<at>\d+:\d+)\S* .* \[(?P<rule>[\w-]+)\]$`)
)

// confirmBatch checks that the findings of ty or pyrefly are the difference of two plain runs,
// and that they block a patch to a passing project exactly if the command then fails.
func confirmBatch(t *testing.T, s *fixture, st step, report *reply.Report) {
	t.Helper()
	before, failedBefore := batchSays(t, s, st, "")
	after, failsAfter := batchSays(t, s, st, *st.Patch)
	isOther := func(f finding.Finding) bool { return string(f.Source) != st.batchTool }
	introduced := slices.DeleteFunc(plain(report.Impact.Introduced), isOther)
	fixed := slices.DeleteFunc(plain(report.Impact.Fixed), isOther)

	// without returns the rules of the lines that the reply does not list.
	without := func(lines []string, listed []finding.Finding) (rules []string) {
		for _, f := range listed {
			line := fmt.Sprintf("%s:%d:%d %s", f.File, f.Range.StartLine, f.Range.StartColumn, f.Code)
			if i := slices.Index(lines, line); i >= 0 {
				lines = slices.Delete(lines, i, i+1)
			} else {
				t.Errorf("%s: %s does not say %s; it says %q", st.title, st.batchTool, line, lines)
			}
		}
		for _, line := range lines {
			rules = append(rules, line[strings.LastIndex(line, " ")+1:])
		}
		return slices.Sorted(slices.Values(rules))
	}
	if diff := cmp.Diff(without(before, fixed), without(after, introduced)); diff != "" {
		t.Errorf("%s: the answer leaves out (-fixed +introduced):\n%s", st.title, diff)
	}
	if blocks := slices.ContainsFunc(introduced, finding.Finding.Blocks); !failedBefore && blocks != failsAfter {
		t.Errorf("%s: whether %s fails is %v, and whether it blocks is %v", st.title, st.batchTool, failsAfter, blocks)
	}
}

// batchSays runs the tool in a patched copy, with the environment activated. It returns "FILE:LINE:COLUMN RULE" for each finding.
func batchSays(t *testing.T, s *fixture, st step, patch string) (lines []string, failed bool) {
	t.Helper()
	_, root := patchedCopy(t, s, st, patch)
	format, pattern := "concise", tyLine
	if st.batchTool == "pyrefly" {
		format, pattern = "min-text", pyreflyLine
	}
	command := commandIn(filepath.Join(root, st.batchDir), root+"/.venv/bin/"+st.batchTool, "check", "--output-format", format)
	if script := fspath.FromOS(root).Join("scripts/types"); osutil.Exists(script) {
		command = commandIn(root, "sh", script.OS(), "--output-format", format)
	}
	command.Env = append(command.Env, "VIRTUAL_ENV="+root+"/.venv")
	output, err := command.Output()
	if command.ProcessState.ExitCode() != 1 {
		testenv.Must(t, err)
	}
	for _, match := range pattern.FindAllStringSubmatch(string(output), -1) {
		lines = append(lines, fmt.Sprintf("%s:%s %s", filepath.Join(st.batchDir, match[1]), match[2], match[3]))
	}
	return lines, err != nil
}
