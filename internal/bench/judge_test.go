package bench

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/python/references"
)

var quotedLine = regexp.MustCompile(`line \d+`)

// unplaced returns what is left of a fact that may have moved.
func (f fact) unplaced() fact {
	f.Line, f.Message = 0, quotedLine.ReplaceAllString(f.Message, "line #")
	return f
}

func placed(f fact) fact { return f }

func tally(facts []fact, key func(fact) fact) map[fact]int {
	counts := map[fact]int{}
	for _, f := range facts {
		counts[key(f)]++
	}
	return counts
}

func factsOf(findings []reply.Finding) (facts []fact) {
	for _, f := range findings {
		facts = append(facts, newFact(f.Source, string(f.File), f.Code, f.Message, max(f.Range.StartLine, 1)))
	}
	return facts
}

// fault is one way in which an answer differs from the command lines.
type fault struct {
	kind string
	// about is unplaced. It is zero if only the counts are known to differ.
	about fact
	// byOrder says that pyright's command line itself disagrees on the finding when it meets the files in another order.
	byOrder bool
}

// The kinds of fault.
const (
	miss       = "miss"        // breakage that was not reported
	falseAlarm = "false alarm" // reported breakage that is not there
	missedFix  = "missed fix"
	falseFix   = "false fix"
)

func (f fault) String() string {
	return fmt.Sprintf("%s (by order: %t): %s %s %.200s", f.kind, f.byOrder, f.about.File, f.about.Code, f.about.Message)
}

// faults compares the answer to an edit of some files with the true findings before and after it.
func faults(impact *reply.Impact, paths []string, before, after []fact) (found []fault) {
	// No command line can confirm a broken reference.
	introduced := slices.DeleteFunc(factsOf(impact.Introduced), func(f fact) bool { return f.Source == references.Name })
	introducedCount := impact.IntroducedCount - (len(impact.Introduced) - len(introduced))
	fixed := factsOf(impact.Fixed)
	add := func(kind string, about fact) {
		if f := (fault{kind: kind, about: about.unplaced()}); !slices.Contains(found, f) {
			found = append(found, f)
		}
	}
	mustStand := func(kind string, reported, truth []fact) {
		left := tally(truth, placed)
		for _, f := range reported {
			if left[f]--; left[f] < 0 {
				add(kind, f)
			}
		}
	}
	mustStand(falseAlarm, introduced, after)
	mustStand(falseFix, fixed, before)

	came, went := tally(introduced, fact.unplaced), tally(fixed, fact.unplaced)
	for _, f := range introduced {
		if !slices.Contains(paths, f.File) && went[f.unplaced()] > 0 { // only a rewritten line can lose a finding and gain it back
			add(falseAlarm, f)
		}
	}

	if introducedCount > len(introduced) || impact.FixedCount > len(fixed) {
		// The lists were cut, so the rest can be checked only in sum.
		switch excess := introducedCount - impact.FixedCount - (len(after) - len(before)); {
		case excess > 0:
			add(falseAlarm, fact{})
		case excess < 0:
			add(miss, fact{})
		}
		return found
	}
	was, is := tally(before, fact.unplaced), tally(after, fact.unplaced)
	for _, f := range slices.Concat(before, after) {
		f = f.unplaced()
		switch claimed, actual := came[f]-went[f], is[f]-was[f]; {
		case claimed > actual && claimed > 0:
			add(falseAlarm, f)
		case claimed > actual:
			add(missedFix, f)
		case claimed < actual && actual > 0:
			add(miss, f)
		case claimed < actual:
			add(falseFix, f)
		}
	}
	return found
}

// judge returns the faults of an answer. It leaves the oracle's project as it was.
func (o *oracle) judge(tb testing.TB, edits []edit, impact *reply.Impact) []fault {
	tb.Helper()
	before := o.facts(tb)
	defer o.applyAll(tb, o.applyAll(tb, edits))
	return faults(impact, pathsOf(edits), before, o.facts(tb))
}

// blameOrder marks the faults whose findings come or go, on either side of the edit, when the command line checks
// only the files in dispute, or all the files backwards.
func (o *oracle) blameOrder(tb testing.TB, edits []edit, found []fault) {
	tb.Helper()
	open := func(f fault) bool { return !f.byOrder && f.about.Source == "pyright" }
	try := func(backwards bool) {
		files := slices.Sorted(maps.Keys(o.files))
		if backwards {
			slices.Reverse(files)
		} else {
			files = slices.DeleteFunc(files, func(path string) bool {
				return !slices.ContainsFunc(found, func(f fault) bool { return open(f) && f.about.File == path })
			})
		}
		if len(files) == 0 || !slices.ContainsFunc(found, open) {
			return
		}
		usual, other := tally(o.facts(tb), fact.unplaced), tally(o.facts(tb, files...), fact.unplaced)
		for i, f := range found {
			found[i].byOrder = f.byOrder || open(f) && usual[f.about] != other[f.about]
		}
	}
	for _, backwards := range []bool{false, true} {
		try(backwards)
		undo := o.applyAll(tb, edits)
		try(backwards)
		o.applyAll(tb, undo)
	}
}

func TestTheJudgeNamesEachWayOfBeingWrong(t *testing.T) {
	at := func(line int) []reply.Finding {
		return []reply.Finding{{Finding: finding.Finding{Source: "pyright", File: "b.py", Message: "bad", Range: finding.Range{StartLine: line}}}}
	}
	for name, c := range map[string]struct {
		introduced, fixed, before, after []reply.Finding
		unlisted                         int
		want                             string
	}{
		"true breakage":     {introduced: at(1), after: at(1)},
		"a true fix":        {fixed: at(1), before: at(1)},
		"a move":            {before: at(1), after: at(2)},
		"a cut list":        {unlisted: 1, after: at(1)},
		"silence":           {after: at(1), want: miss},
		"an invention":      {introduced: at(1), want: falseAlarm},
		"the wrong line":    {introduced: at(2), after: at(1), want: falseAlarm},
		"an old finding":    {introduced: at(1), before: at(1), after: at(1), want: falseAlarm},
		"fixed and brought": {introduced: at(1), fixed: at(1), before: at(1), after: at(1), want: falseAlarm},
		"too high a count":  {unlisted: 2, after: at(1), want: falseAlarm},
		"an unseen fix":     {before: at(1), want: missedFix},
		"no fix":            {fixed: at(1), before: at(1), after: at(1), want: falseFix},
	} {
		impact := &reply.Impact{Introduced: c.introduced, Fixed: c.fixed, IntroducedCount: len(c.introduced) + c.unlisted, FixedCount: len(c.fixed)}
		got := ""
		for _, f := range faults(impact, []string{"a.py"}, factsOf(c.before), factsOf(c.after)) {
			got += f.kind
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
