package check

import (
	"maps"
	"slices"
	"testing"

	"shadowlens/internal/base/fspath"
)

// line is a view on a line of views: two of them differ in as many files as they are apart. Another sign is another setup.
type line int

func (v line) Distance(other line) int {
	if (v < 0) != (other < 0) {
		return Unrelated
	}
	return int(max(v-other, other-v))
}

func TestANewStateKeepsWhatTheStepFromTheNearestCannotHaveChanged(t *testing.T) {
	for _, c := range []struct {
		name         string
		to, wantFrom line
		want         []fspath.Abs
	}{
		{"a known state", 1, 0, []fspath.Abs{"/affected", "/one"}},
		{"a small edit", 2, 1, []fspath.Abs{"/one"}},
		{"an edit of the other state", 9, 10, []fspath.Abs{"/ten"}},
		{"another setup", -1, 0, nil},
	} {
		var b Baseline[line]
		b.At(1, affectsNothing).Findings = ByFile{"/affected": nil, "/one": nil}
		b.At(10, affectsNothing).Findings = ByFile{"/affected": nil, "/ten": nil}

		var from line
		state := b.At(c.to, func(start, _ line) []fspath.Abs {
			from = start
			return []fspath.Abs{"/affected"}
		})
		if got := slices.Sorted(maps.Keys(state.Findings)); !slices.Equal(got, c.want) || from != c.wantFrom {
			t.Errorf("%s: started from view %d, and kept %v", c.name, from, got)
		}
		if len(b.At(1, nil).Findings) != 2 {
			t.Errorf("%s: the first state has lost findings", c.name)
		}
	}
}

func affectsNothing(_, _ line) []fspath.Abs { return nil }

func TestTheStartOfATurnOutlastsItsManyEdits(t *testing.T) {
	var b Baseline[line]
	b.At(1, affectsNothing).Findings = ByFile{"/edited": nil, "/kept": nil}
	for edit := range line(3 * maxStates) {
		b.At(2+edit, func(_, _ line) []fspath.Abs { return []fspath.Abs{"/edited"} })
	}
	if start := b.At(1, affectsNothing); len(start.Findings) != 2 || len(b.states) != maxStates {
		t.Errorf("the start has %v, and there are %d states", start.Findings, len(b.states))
	}
}
