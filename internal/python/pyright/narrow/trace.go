package narrow

import (
	"context"
	"slices"
	"sync"

	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/pyright/outline"
)

// A trace may take about a tenth of the time that pyright would need for the files of its bound.
const (
	budgetPerFile = 5000
	minBudget     = 500_000
)

// trace follows a change to a fixed point, through both programs at once.
//
// A part is touched when its text changes, or when it mentions something whose meaning may have changed.
// Whatever a touched part defines counts as changed in turn, so a value of a changed type never gets to an untouched part.
// A part is only reached when its findings may differ but what it defines stays the same.
//
//	def load() -> str: ...     # edited, so touched
//	text = load()              # mentions load, so touched
//	def show() -> None:        # untouched, so the callers of show are left alone
//	    print(text.upper())    # mentions text, so touched, but a body defines nothing
type trace struct {
	before, after *Program
	resolver      func() *resolver
	// bound holds the files that import the change, directly or not, sorted. Other files can only pass it on.
	bound []string
	files map[string][]*version
	// Members wait until all other work is done. By then their whole class may be touched, which makes them needless.
	pending, pendingMembers []func()
	// budget is the number of steps that are left. A step is one piece of pending work, or one look at a file.
	budget int

	nameState
	memberState
}

// version is one text of a file, with the trace's marks on it. Its outline is nil if it has a syntax error.
type version struct {
	*outline.Outline
	module  *Module
	file    string
	inBound bool
	// These three are indexed like Parts, Functions and Classes.
	touchedParts, reachedFunctions, touchedClasses []bool
	// reached says that some finding in the file may differ.
	reached bool
	// touchedFrom is the start of the run of touched parts that ends the file.
	touchedFrom int
	// definers is made on first use.
	definers map[string][]int
}

// defining returns the parts that define a name, in the module or in any class.
func (v *version) defining(name string) []int {
	if v.definers == nil {
		v.definers = map[string][]int{}
		for i := range v.Parts {
			for _, defined := range v.Parts[i].Defines {
				v.definers[defined] = append(v.definers[defined], i)
			}
		}
	}
	return v.definers[name]
}

func isUnparsed(v *version) bool { return v.Outline == nil }

func newTrace(ctx context.Context, before, after *Program, bound []string, libraries func() *LibraryFacts) *trace {
	return &trace{
		before: before, after: after, bound: bound, budget: max(minBudget, budgetPerFile*len(bound)),
		resolver:    sync.OnceValue(func() *resolver { return newResolver(ctx, before, after, libraries()) }),
		files:       map[string][]*version{},
		nameState:   newNameState(),
		memberState: newMemberState(),
	}
}

// versions returns a file's distinct texts, the old one first.
func (t *trace) versions(file string) []*version {
	list, known := t.files[file]
	if known {
		return list
	}
	_, inBound := slices.BinarySearch(t.bound, file)
	for _, m := range slices.Compact([]*Module{t.before.Module(file), t.after.Module(file)}) {
		if m == nil {
			continue
		}
		v := &version{Outline: m.outline(), module: m, file: file, inBound: inBound}
		if o := v.Outline; o != nil {
			v.touchedParts = make([]bool, len(o.Parts))
			v.reachedFunctions = make([]bool, len(o.Functions))
			v.touchedClasses = make([]bool, len(o.Classes))
			v.touchedFrom = len(o.Parts)
		}
		list = append(list, v)
	}
	t.files[file] = list
	return list
}

// parsedVersions returns those versions of the files that have an outline.
func (t *trace) parsedVersions(files ...string) (list []*version) {
	t.budget -= len(files)
	for _, file := range files {
		for _, v := range t.versions(file) {
			if !isUnparsed(v) {
				list = append(list, v)
			}
		}
	}
	return list
}

func (t *trace) later(work func()) { t.pending = append(t.pending, work) }

// run reports whether it came to the fixed point, before the budget or ctx ended.
func (t *trace) run(ctx context.Context) bool {
	for len(t.pending)+len(t.pendingMembers) > 0 {
		t.budget--
		if t.budget < 0 || ctx.Err() != nil {
			return false
		}
		queue := &t.pending
		if len(t.pending) == 0 {
			queue = &t.pendingMembers
		}
		work := (*queue)[0]
		*queue = (*queue)[1:]
		work()
	}
	return ctx.Err() == nil
}

// reach records that a part's findings may differ.
func (v *version) reach(index int) {
	v.reached = true
	if f := v.Parts[index].Function; f != outline.None {
		v.reachedFunctions[f] = true
	}
}

// touch reaches a part, and follows all that it defines or controls.
func (t *trace) touch(v *version, index int) {
	p := &v.Parts[index]
	if v.touchedParts[index] || p.Kind == outline.Submodule && imports.Stem(v.file) != "__init__" {
		return
	}
	v.touchedParts[index] = true
	v.reach(index)
	t.later(func() {
		t.touchAll(v, p.Controls)
		mayNotReturn := func(callee string) bool { return t.resolver().mayNotReturn(callee) }
		if p.Is(outline.MayStopFlow) || slices.ContainsFunc(p.Calls, mayNotReturn) {
			t.touchAll(v, p.Successors)
		}
		if p.HeaderOf != outline.None {
			t.touchClass(v, p.HeaderOf)
		}
		// Any statement in a class may add to it, as "locals().update(A=1)" does to an enum.
		if !p.Global && p.Kind == outline.Statement && len(p.Defines) == 0 {
			t.touch(v, v.Classes[p.Class].Header)
		}
		for _, name := range p.Defines {
			if p.Global || name == outline.AnyName {
				t.changeName(v.file, name, anyChange)
			} else {
				t.pendingMembers = append(t.pendingMembers, func() { t.changeMember(v, p, name) })
			}
		}
	})
}

func (t *trace) touchAll(v *version, parts outline.Range) {
	for i := parts.From; i < min(parts.To, v.touchedFrom); i++ {
		t.touch(v, i)
	}
	if parts.To >= v.touchedFrom {
		v.touchedFrom = min(v.touchedFrom, parts.From)
	}
}
