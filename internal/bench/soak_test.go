package bench

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

var validations = flag.Int("validations", 800, "validations in the soak")

const (
	soakAgents, soakEditors, soakWorkspaces = 8, 2, 3
	// killEvery is the mean number of validations between two kills, while there are any.
	killEvery = 25
	// maxGrowth is the ratio of memory, at the end to after the warm-up, that fails the soak.
	maxGrowth = 1.5
)

// ownTool is what one of the workspaces uses beside pyright, ruff and the references.
type ownTool struct {
	settings string
	programs []string
	// everyPatch is what it says of each patch's last line, and wrongArgument its rule for a call with the wrong type.
	everyPatch, wrongArgument string
}

var soakTools = [soakWorkspaces]ownTool{
	{settings: "[tool.ty]\n", programs: []string{"ty"}, everyPatch: "unresolved-reference marked", wrongArgument: "invalid-argument-type"},
	{settings: "[tool.ruff.format]\n", everyPatch: "unformatted marked"},
	{settings: "[tool.mypy]\n", programs: []string{"mypy"}, everyPatch: "name-defined marked", wrongArgument: "arg-type"},
}

// soak is one run of BenchmarkSoak.
type soak struct {
	*rig

	projects []*project
	writers  []*writer
	visitor  *visitor
	editors  []*lsptest.Editor
	// frontEnds holds the process ids of the agents' servers and the editors'.
	frontEnds []int

	held, unchecked, wrong atomic.Int64
	checkerKills           int
	daemonKills            int
}

// BenchmarkSoak has agents share a daemon while files change on disk, and checks each answer against what its author knows.
// Checkers and the daemon are killed in the first quarter. The rest has no kills, which would hide a leak.
func BenchmarkSoak(b *testing.B) {
	if *validations < 100 {
		b.Fatal("-validations must be at least 100")
	}
	s := newSoak(b)
	stormy, warmUp := *validations/4, *validations/4
	s.play(b, stormy, rand.New(rand.NewPCG(*seed, soakAgents)))
	excused := s.unchecked.Load()
	s.play(b, warmUp, nil)
	warmUsage := s.usage(b, "warm")
	warm := s.memory(b)
	s.play(b, *validations-stormy-warmUp, nil)
	lastUsage := s.usage(b, "last")
	expectNoLeak(b, warmUsage, lastUsage)
	last := s.memory(b)
	for name, end := range last {
		if end > maxGrowth*warm[name] {
			b.Errorf("the memory of the %s grew from %.0f to %.0f MB", name, warm[name], end)
		}
		figure(b, end/warm[name], name+"-growth")
	}
	if n := s.unchecked.Load() - excused; n > 0 {
		b.Errorf("%d validations went unchecked while nothing was killed", n)
	}
	s.expectEditorsToFollow(b)
	s.expectNoTrace(b)
	figure(b, float64(s.held.Load()), "held")
	figure(b, float64(s.unchecked.Load()), "could-not-check")
	figure(b, float64(s.wrong.Load()), "wrong")
	figure(b, float64(s.checkerKills), "checker-kills")
	figure(b, float64(s.daemonKills), "daemon-kills")
	figure(b, float64(s.visitor.sessions), "sessions")
	figure(b, float64(s.visitor.testRuns), "test-runs")
	publishCost(b, "Soak", "many agents and editors on one daemon, with edits on disk and seeded kills",
		fmt.Sprintf("%d right, %d wrong and %d unchecked, through %d kills; after the warm-up the daemon's live heap went from %.1f to %.1f MB",
			s.held.Load(), s.wrong.Load(), s.unchecked.Load(), s.checkerKills+s.daemonKills, float64(warmUsage.HeapBytes)/(1<<20), float64(lastUsage.HeapBytes)/(1<<20)))
}

func newSoak(b *testing.B) *soak {
	s := &soak{rig: newRig(b)}
	var roots []string
	s.visitor = newVisitor(b, s.rig)
	for _, tool := range soakTools {
		p := newProject(b, tree{"common.py": "def base() -> int:\n    return 0\n"})
		p.write(b, "pyproject.toml", pyproject+"\n"+tool.settings)
		useOwnTools(b, s.rig, p, tool.programs...)
		s.projects, roots = append(s.projects, p), append(roots, p.root)
	}
	for i := range soakAgents {
		w := &writer{id: i, root: roots[i%soakWorkspaces], tool: soakTools[i%soakWorkspaces], random: rand.New(rand.NewPCG(*seed, uint64(i)))}
		testenv.Must(b, w.edit())
		cmd := s.command(w.root, "mcp")
		session, err := mcp.NewClient(&mcp.Implementation{Name: "soak"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		testenv.Must(b, err)
		b.Cleanup(func() { session.Close() })
		w.session, s.writers, s.frontEnds = session, append(s.writers, w), append(s.frontEnds, cmd.Process.Pid)
	}
	for i := range soakEditors { // they share the second workspace, and the visitor's
		cmd := s.command(roots[i], "lsp")
		editor := lsptest.Start(b, cmd, lsptest.Plain())
		editor.Tolerate("it no longer fits") // The agents edit the files of their own proposals.
		editor.Initialize(lsptest.Object{"workspaceFolders": lsptest.Folders(roots[i], roots[i+1], s.visitor.root)})
		s.editors, s.frontEnds = append(s.editors, editor), append(s.frontEnds, cmd.Process.Pid)
	}
	return s
}

// play shares validations out among the agents, and has short sessions beside them. killer, if not nil, chooses what is killed and when.
func (s *soak) play(b *testing.B, count int, killer *rand.Rand) {
	answered := make(chan struct{}, count)
	var agents sync.WaitGroup
	for i, w := range s.writers {
		agents.Go(func() {
			for n := i; n < count; n += soakAgents {
				s.judge(b, w)
				answered <- struct{}{}
			}
		})
	}
	agents.Go(func() {
		for range count {
			if <-answered; killer != nil && killer.IntN(killEvery) == 0 {
				s.kill(b.Context(), killer.Int())
			}
		}
	})
	defer agents.Wait()
	for range count / sessionEvery {
		s.visit(b)
	}
}

// kill ends the rig's own daemon every third time, and otherwise the checker of it that a number chooses.
func (s *soak) kill(ctx context.Context, victim int) {
	isDaemon := (s.daemonKills+s.checkerKills)%3 == 0
	switch status, err := client.Query(ctx, fspath.FromOS(s.runtimeDir)); {
	case err != nil: // it has not come back yet
	case !isDaemon && len(status.Backends) > 0:
		if syscall.Kill(status.Backends[victim%len(status.Backends)].PID, syscall.SIGKILL) == nil {
			s.checkerKills++
		}
	case syscall.Kill(status.PID, syscall.SIGKILL) == nil:
		s.daemonKills++
	}
}

func (s *soak) judge(b *testing.B, w *writer) {
	if w.random.IntN(3) == 0 {
		if err := w.edit(); err != nil {
			b.Error(err)
		}
	}
	patch, want := w.propose()
	result, err := w.session.CallTool(b.Context(), &mcp.CallToolParams{Name: "validate_patch", Arguments: map[string]any{"patch_unified_diff": patch, "max_findings": 50}})
	if err != nil {
		b.Errorf("agent %d lost its server: %v", w.id, err)
		return
	}
	var reply reply.Report
	text := result.Content[0].(*mcp.TextContent).Text
	isReport := json.Unmarshal([]byte(text), &reply) == nil
	switch {
	case !isReport && result.IsError, reply.Decision == api.FixTooling:
		s.unchecked.Add(1)
		b.Logf("could not check: %.600s", text)
	case reply.Impact != nil && reply.Decision == api.RevisePatch && reply.WorkspaceRoot == w.root && slices.Equal(w.claims(reply.Impact), want):
		s.held.Add(1)
	default:
		s.wrong.Add(1)
		b.Errorf("agent %d wanted %q for\n%s\nand got %s", w.id, want, patch, text)
	}
}

func (s *soak) memory(b *testing.B) map[string]float64 {
	status := s.status(b)
	used := map[string]float64{"daemon": megabytes(b, status.PID)}
	for _, backend := range status.Backends {
		used["checkers"] += float64(backend.RSSBytes) / (1 << 20)
	}
	for _, pid := range s.frontEnds {
		used["front-ends"] += megabytes(b, pid)
	}
	return used
}

// expectEditorsToFollow has both editors mark one last patch to the workspace that they share.
func (s *soak) expectEditorsToFollow(b *testing.B) {
	const source = "def last() -> int:\n    return 0\n"
	p := s.projects[1]
	p.write(b, "last.py", source)
	for _, editor := range s.editors {
		editor.Open(p.root+"/last.py", source)
	}
	(&agent{s.writers[1].session}).validate(b, diff("last.py", source, strings.Replace(source, "0", `""`, 1)))
	for _, editor := range s.editors {
		editor.AwaitMarks(p.root+"/last.py", "1:4-1:12")
	}
}

// expectNoTrace stops the daemon, and looks for mirrors, processes that ran in one, and files that no agent wrote.
func (s *soak) expectNoTrace(b *testing.B) {
	testenv.Must(b, s.command("/", "daemon", "stop").Run())
	if left, _ := filepath.Glob(s.runtimeDir + "/scratch/*"); len(left) > 0 {
		b.Errorf("%q is left", left)
	}
	// With "e", ps shows the environment, where each pyright has a TMPDIR beside its mirror.
	table, err := exec.CommandContext(b.Context(), "ps", "axeww").Output()
	testenv.Must(b, err)
	if n := strings.Count(string(table), "TMPDIR="+s.runtimeDir+"/"); n > 0 {
		b.Errorf("%d processes are left", n)
	}
	for _, p := range s.projects {
		want := maps.Clone(p.files)
		want[".venv"] = ""
		for _, w := range s.writers {
			if w.root == p.root {
				maps.Copy(want, w.files())
			}
		}
		entries, err := os.ReadDir(p.root)
		testenv.Must(b, err)
		got := tree{}
		for _, entry := range entries {
			content, _ := os.ReadFile(p.root + "/" + entry.Name()) // a directory has none
			got[entry.Name()] = string(content)
		}
		if !maps.Equal(got, want) {
			b.Errorf("%s holds %q, want %q", p.root, got, want)
		}
	}
}

// A writer is an agent with two files of its own: a function of one parameter, and calls of it.
type writer struct {
	id      int
	root    string
	tool    ownTool
	session *mcp.ClientSession
	random  *rand.Rand
	// parameter and arguments are types, as indexes of soakTypes.
	parameter int
	arguments []int
	// mark is an undefined name that only the latest patch uses.
	mark    string
	patches int
}

var soakTypes = [...]struct{ name, value string }{{"int", "1"}, {"str", "''"}, {"bytes", "b''"}}

func (w *writer) library() string { return fmt.Sprintf("lib%d.py", w.id) }
func (w *writer) caller() string  { return fmt.Sprintf("use%d.py", w.id) }

func soakFunction(parameter int, result string) string {
	return fmt.Sprintf("from common import base\n\n\ndef f(x: %s) -> int:\n    return base() + %s\n", soakTypes[parameter].name, result)
}

func (w *writer) files() tree {
	var calls strings.Builder
	fmt.Fprintf(&calls, "from lib%d import f\n\n", w.id)
	for _, argument := range w.arguments {
		fmt.Fprintf(&calls, "f(%s)\n", soakTypes[argument].value)
	}
	return tree{w.library(): soakFunction(w.parameter, "1"), w.caller(): calls.String()}
}

// edit writes both files anew, in place, while the other agents' checks may be reading them.
func (w *writer) edit() (err error) {
	w.parameter, w.arguments = w.random.IntN(len(soakTypes)), make([]int, 1+w.random.IntN(5))
	for i := range w.arguments {
		w.arguments[i] = w.random.IntN(len(soakTypes))
	}
	for name, content := range w.files() {
		err = errors.Join(err, os.WriteFile(w.root+"/"+name, []byte(content), 0o600))
	}
	return err
}

// propose returns a patch, and its claims. It keeps the parameter's type or changes it, and uses a new mark after one space too many.
// A call that is wrong for both types is a finding with a new message, and so both fixed and introduced.
func (w *writer) propose() (patch string, want []string) {
	w.patches++
	w.mark = fmt.Sprintf("mark_%d_%d_", w.id, w.patches)
	next := w.random.IntN(len(soakTypes))
	want = []string{"+ " + w.library() + ":5 F821 marked", "+ " + w.library() + ":5 reportUndefinedVariable marked"}
	want = append(want, "+ "+w.library()+":5 "+w.tool.everyPatch)
	for i, argument := range w.arguments {
		for sign, parameter := range map[string]int{"-": w.parameter, "+": next} {
			if next != w.parameter && argument != parameter {
				for rule := range strings.FieldsSeq("reportArgumentType " + w.tool.wrongArgument) {
					want = append(want, fmt.Sprintf("%s %s:%d %s", sign, w.caller(), 3+i, rule))
				}
			}
		}
	}
	slices.Sort(want)
	return diff(w.library(), soakFunction(w.parameter, "1"), soakFunction(next, " "+w.mark)), want
}

func (w *writer) claims(impact *reply.Impact) (claims []string) {
	for sign, findings := range map[string][]reply.Finding{"+": impact.Introduced, "-": impact.Fixed} {
		for _, f := range findings {
			claim := fmt.Sprintf("%s %s:%d %s", sign, f.File, f.Range.StartLine, f.Code)
			if strings.Contains(f.Message, w.mark) {
				claim += " marked"
			}
			claims = append(claims, claim)
		}
	}
	slices.Sort(claims)
	return claims
}
