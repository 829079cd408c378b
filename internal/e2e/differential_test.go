package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the differential test's programs and edits")
	rounds = flag.Int("rounds", 4, "how many patches the differential test validates in its main workspace; the others get half")
)

// roundsPerDisk is how many patches are validated before the disk changes, which costs a new reference.
const roundsPerDisk = 2

// `make test-differential` is a long run with a random seed. Add -commands to hold strict to the command lines.
func TestStandardAgreesWithStrictOnGeneratedPrograms(t *testing.T) {
	t.Parallel()
	for stream, workspace := range []struct {
		name, checking string
		withLibrary    bool
		rounds         int
	}{
		{"plain", "standard", false, *rounds},
		{"strict checking", "strict", false, (*rounds + 1) / 2},
		{"installed library", "standard", true, (*rounds + 1) / 2},
	} {
		t.Run(workspace.name, func(t *testing.T) {
			t.Parallel()
			d := &differential{fixture: newFixture(t), random: rand.New(rand.NewPCG(*seed, uint64(stream))), oracle: oracle{}}
			d.write(t, "pyrightconfig.json", fmt.Sprintf(`{"pythonVersion": "3.12", "typeCheckingMode": %q}`, workspace.checking))
			if workspace.withLibrary {
				d.write(t, ".venv/pyvenv.cfg", "version = 3.12.0\n")
				d.write(t, ".venv/lib/python3.12/site-packages/gadgets/__init__.py", installedLibrary)
			}
			p := newProgram(d.random, workspace.withLibrary)
			d.save(t, p)
			defer func() { d.reference.Close() }()
			if workspace.withLibrary {
				d.tryLibrary(t, p)
			}
			d.play(t, p, workspace.rounds)
		})
	}
}

// differential sets the fixture's engine, which lives through every change to the disk, against a reference that has seen none.
// So no finding of the reference was ever kept on the word of the rules under test.
type differential struct {
	*fixture
	random    *rand.Rand
	reference api.Engine
	oracle    oracle
	disk      map[string]string
}

func (d *differential) play(t *testing.T, saved program, rounds int) {
	var proposed []program
	remote := 0
	for round := 1; round <= rounds; round++ {
		next := d.edit(saved)
		proposed = append(proposed, next)
		if reaches(d.compare(t, round, next), differingFiles(d.disk, next.files())) {
			remote++
		}
		if d.random.IntN(5) == 0 {
			d.compare(t, round, oneOf(d.random, proposed)) // a repeat, or one that undoes what was saved since
		}
		if round%roundsPerDisk != 0 || round == rounds {
			continue
		}
		switch d.random.IntN(4) {
		case 0: // an earlier proposal is accepted
			saved = oneOf(d.random, proposed)
		case 1: // someone saves an edit that was never validated
			saved = d.edit(saved)
		case 2: // the last proposal is accepted
			saved = next
		case 3: // it is accepted with a further edit
			saved = d.edit(next)
		}
		d.save(t, saved)
		proposed = slices.Clone(proposed[max(0, len(proposed)-roundsPerDisk):])
	}
	t.Logf("%d of %d patches changed findings in files that they do not touch", remote, rounds)
	if remote < (rounds+2)/4 {
		t.Errorf("seed %d: too few patches reach other files to prove anything", *seed)
	}
}

// tryLibrary changes the two members that only the installed library names. Each is changed in a class of its own,
// so that noticing one cannot cover for missing the other.
func (d *differential) tryLibrary(t *testing.T, p program) {
	zappers := slices.DeleteFunc(slices.Clone(p.units), func(u unit) bool { return !strings.Contains(u.text, "def zing") })
	p.choices = maps.Clone(p.choices)
	p.choices[zappers[0].name+" 0"]++
	p.choices[zappers[1].name+" 1"]++
	answer := render(d.compare(t, 0, p))
	if !strings.Contains(answer, "gadgets.use(o)") || !strings.Contains(answer, "Zinger") {
		t.Fatalf("nothing flows through the installed library:\n%s", answer)
	}
}

// edit makes a few edits that show in the text.
func (d *differential) edit(p program) program {
	original := p.files()
	for count := oneOf(d.random, []int{1, 2, 3, 5}); count > 0 || maps.Equal(original, p.files()); count-- {
		p = p.edited(d.random)
	}
	return p
}

// save writes the files that differ, and replaces the reference.
func (d *differential) save(t *testing.T, p program) {
	files := p.files()
	for _, name := range differingFiles(d.disk, files) {
		if text, exists := files[name]; exists {
			d.write(t, name, text)
		} else {
			testenv.Must(t, os.Remove(d.path(name)))
		}
	}
	if d.reference != nil {
		d.reference.Close()
	}
	d.disk, d.reference = files, app.New().Core.NewEngine(fspath.Abs(testenv.TempDir(t)), zerolog.Nop())
}

// compare validates the patch from the disk to p in both modes, and returns the answer, or nil if there is no patch.
func (d *differential) compare(t *testing.T, round int, p program) *reply.Report {
	files := p.files()
	changed := differingFiles(d.disk, files)
	if len(changed) == 0 {
		return nil
	}
	patch := wholeFilePatch(d.disk, files, changed)
	ask := func(engine api.Engine, mode string, depth api.Depth) *reply.Report {
		req := d.request(patch)
		req.Mode = mode
		req.Depth = depth
		result, err := engine.Validate(t.Context(), req, nil)
		testenv.Must(t, err)
		report := reply.Build(result, req.MaxFindings)
		if !finished(report) {
			d.fail(t, round, patch, mode+" refused it: "+render(report))
		}
		if answer := render(report); strings.Contains(answer, "note lsp_fallback") {
			d.fail(t, round, patch, mode+" did not run as intended: "+answer)
		}
		return report
	}
	depths := []api.Depth{api.Narrowed}
	if round%2 == 0 { // in the other rounds, the baseline is left as a narrowed check leaves it
		depths = append(depths, api.ImportBound)
	}
	want := ask(d.reference, "strict", api.Narrowed)
	for _, depth := range depths {
		if diff := cmp.Diff(verdict(want), verdict(ask(d.engine, "standard", depth))); diff != "" {
			d.fail(t, round, patch, fmt.Sprintf("the answers differ (-strict +standard at depth %q):\n%s", depth, diff))
		}
	}
	if *commands {
		d.oracle.confirm(t, d.fixture, step{Request: d.request(patch), title: fmt.Sprint("round ", round)}, want)
	}
	return want
}

// reaches reports whether an answer has pyright findings outside the changed files.
func reaches(r *reply.Report, changed []string) bool {
	return slices.ContainsFunc(slices.Concat(r.Impact.Introduced, r.Impact.Fixed), func(f reply.Finding) bool {
		return f.Source == pyrightSource && !slices.Contains(changed, string(f.File))
	})
}

// fail ends the test, and leaves a copy of the workspace with the patch in it.
func (d *differential) fail(t *testing.T, round int, patch, reason string) {
	kept, err := os.MkdirTemp("", "shadowlens-differential-") //nolint:usetesting // it must outlive the test
	testenv.Must(t, err)
	testenv.Must(t, os.CopyFS(kept, os.DirFS(d.root)))
	testenv.Must(t, os.WriteFile(kept+"/failed.patch", []byte(patch), 0o600))
	t.Fatalf("-seed %d, round %d, workspace kept in %s\n%s\n%s", *seed, round, kept, patch, reason)
}

// verdict is the part of a report on which the two modes must agree.
func verdict(r *reply.Report) []string {
	lines := []string{fmt.Sprintf("%s, %d introduced, %d fixed", r.Decision, r.Impact.IntroducedCount, r.Impact.FixedCount)}
	for sign, findings := range map[string][]reply.Finding{"introduced": r.Impact.Introduced, "fixed": r.Impact.Fixed} {
		if len(r.Impact.Introduced)+len(r.Impact.Fixed) < r.Impact.IntroducedCount+r.Impact.FixedCount {
			break // where a long reply is cut depends on the rest of it
		}
		for _, f := range findings {
			lines = append(lines, fmt.Sprintf("%s %s %v %s %s: %s", sign, f.File, f.Range, f.Severity, f.Code, f.Message))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func differingFiles(before, after map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return before[name] == after[name] })
}

// wholeFilePatch writes one hunk for each file, with its unchanged start and end as context.
func wholeFilePatch(before, after map[string]string, names []string) string {
	var patch strings.Builder
	for _, name := range names {
		old, revised := slices.Collect(strings.Lines(before[name])), slices.Collect(strings.Lines(after[name]))
		header := func(prefix string, lines []string) string {
			if len(lines) == 0 {
				return "/dev/null"
			}
			return prefix + name
		}
		fmt.Fprintf(&patch, "--- %s\n+++ %s\n@@ -%d,%d +%d,%d @@\n", header("a/", old), header("b/", revised),
			min(1, len(old)), len(old), min(1, len(revised)), len(revised))
		head, tail, shortest := 0, 0, min(len(old), len(revised))
		for head < shortest && old[head] == revised[head] {
			head++
		}
		for head+tail < shortest && old[len(old)-1-tail] == revised[len(revised)-1-tail] {
			tail++
		}
		for i, lines := range [][]string{old[:head], old[head : len(old)-tail], revised[head : len(revised)-tail], old[len(old)-tail:]} {
			for _, line := range lines {
				patch.WriteString(" -+ "[i:i+1] + line)
			}
		}
	}
	return patch.String()
}
