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

// checked is a comparison that, once promoted, leaves an entry under its own name.
type checked struct {
	patched line
	name    fspath.Abs
	quick   bool
}

func (c checked) Patched() line { return c.patched }

func (c checked) Promote(findings ByFile) bool {
	if !c.quick {
		findings[c.name] = nil
	}
	return !c.quick
}

func TestABaselineKeepsAllThatAMoveCannotHaveChanged(t *testing.T) {
	for _, c := range []struct {
		name         string
		to, wantFrom line
		want         []fspath.Abs
	}{
		{"no move", 1, 0, []fspath.Abs{"/affected", "/kept"}},
		{"a small edit", 2, 1, []fspath.Abs{"/kept"}},
		{"a checked patch is written", 10, 10, []fspath.Abs{"/kept", "/ten"}},
		{"a quick check is not promoted", 20, 10, []fspath.Abs{"/kept", "/ten"}},
		{"another setup", -1, 0, nil},
	} {
		var b Baseline[line, checked]
		b.MoveTo(1, nil)
		b.Findings = ByFile{"/affected": nil, "/kept": nil}
		b.Remember(checked{patched: 6, name: "/six"})
		b.Remember(checked{patched: 10, name: "/ten"})
		b.Remember(checked{patched: 20, name: "/twenty", quick: true})

		var from line
		b.MoveTo(c.to, func(start, _ line) []fspath.Abs {
			from = start
			return []fspath.Abs{"/affected"}
		})
		if got := slices.Sorted(maps.Keys(b.Findings)); !slices.Equal(got, c.want) || from != c.wantFrom || b.View != c.to {
			t.Errorf("%s: went from view %d to %d, and kept %v", c.name, from, b.View, got)
		}
		if recalled := len(b.Recall(10)) > 0; recalled != (c.to == 1) {
			t.Errorf("%s: recalled=%t", c.name, recalled)
		}
	}
}
