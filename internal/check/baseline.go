package check

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

// ByFile holds findings by path. A file that was checked and is clean has an entry too.
type ByFile map[fspath.Abs][]finding.Finding

// Has reports whether a file has been checked.
func (f ByFile) Has(path fspath.Abs) bool {
	_, ok := f[path]
	return ok
}

// maxStates is how many states of a workspace a baseline keeps: the disk, patches on it, and where a turn began.
const maxStates = 6

// Baseline holds what is known of the findings of a workspace's latest states. V is a checker's view of one state.
// It keeps only what the tool has said of whole files, and forgets by a rule that the caller gives.
type Baseline[V View[V]] struct {
	// states has the one that was used last at its end.
	states []*State[V]
}

// State is one state of a workspace.
type State[V any] struct {
	View V
	// Findings has an entry for each file whose findings are all known.
	Findings ByFile
}

// View is all that a tool sees of one state of a workspace.
type View[V any] interface {
	// Distance counts the files in which two views differ. It is Unrelated if they differ in more than files.
	Distance(other V) int
}

// Unrelated is the distance between two views that share no findings, such as those under two configurations.
const Unrelated = math.MaxInt

// At returns the state of a view, for the caller to read and fill.
// A new state starts with the findings of the nearest one, less those of the files that affected names for the step between them.
func (b *Baseline[V]) At(view V, affected func(from, to V) []fspath.Abs) *State[V] {
	nearest, distance := Nearest(view, b.states, func(state *State[V]) V { return state.View })
	state := &State[V]{View: view, Findings: ByFile{}}
	switch distance {
	case Unrelated:
	case 0:
		state = b.states[nearest]
		state.View = view
		b.states = slices.Delete(b.states, nearest, nearest+1)
	default:
		state.Findings = maps.Clone(b.states[nearest].Findings)
		for _, path := range affected(b.states[nearest].View, view) {
			delete(state.Findings, path)
		}
	}
	b.makeRoom()
	b.states = append(b.states, state)
	return state
}

// Nearest returns the index of the item whose view differs least from another, and by how much. Of equals it takes the last.
func Nearest[V View[V], T any](view V, items []T, viewOf func(T) V) (index, distance int) {
	distance = Unrelated
	for i, item := range slices.Backward(items) {
		if d := viewOf(item).Distance(view); d < distance {
			index = i
			distance = d
		}
	}
	return index, distance
}

// makeRoom drops the state of which least is known, and of equals the oldest. So a turn's many edits do not push out its start.
// The latest state stays, since it may be the other side of a comparison.
func (b *Baseline[V]) makeRoom() {
	if len(b.states) < maxStates {
		return
	}
	byKnownFiles := func(x, y *State[V]) int { return cmp.Compare(len(x.Findings), len(y.Findings)) }
	emptiest := slices.MinFunc(b.states[:len(b.states)-1], byKnownFiles)
	b.states = slices.DeleteFunc(b.states, func(state *State[V]) bool { return state == emptiest })
}
