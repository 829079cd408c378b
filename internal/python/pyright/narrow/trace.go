package narrow

import (
	"slices"
	"sync"

	"shadowlens/internal/python/pyright/outline"
)

// trace follows a change to a fixed point, through both programs at once.
//
// A part is touched when its text changes, or it mentions something whose meaning may have. Whatever a touched part
// defines may then mean something else. So a value whose type has changed cannot get to an untouched part.
type trace struct {
	before, after *Program
	lexicon       func() *lexicon
	// bound holds the files that import the change, directly or not. Others can only pass it on.
	bound map[string]bool
	files map[string][]*version
	// Members wait until all else is done: by then their whole class may be touched, which says more.
	pending, pendingMembers []func()

	names
	members
}

// version is one text of a file, and how far the trace has got in it. Its outline is nil if it has a syntax error.
type version struct {
	*outline.Outline
	file string
	// touched is by part, live by function, and whole by class.
	touched, live, whole []bool
	// reached says that some finding in the file may differ.
	reached bool
	// cutFrom is the first of the parts that have been touched up to the end.
	cutFrom int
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

func isUnread(v *version) bool { return v.Outline == nil }

func newTrace(before, after *Program, bound []string, vocabulary func() *Vocabulary) *trace {
	t := &trace{before: before, after: after, bound: map[string]bool{}, files: map[string][]*version{}, names: newNames(), members: newMembers()}
	for _, file := range bound {
		t.bound[file] = true
	}
	t.lexicon = sync.OnceValue(func() *lexicon {
		return &lexicon{
			programs: []*Program{before, after}, vocabulary: vocabulary(),
			lineages: map[string]*lineage{}, returns: map[string]bool{}, ends: map[*outline.Outline][][]string{},
		}
	})
	return t
}

// versions returns a file's distinct texts, the old one first.
func (t *trace) versions(file string) []*version {
	list, known := t.files[file]
	if known {
		return list
	}
	for _, m := range slices.Compact([]*Module{t.before.Module(file), t.after.Module(file)}) {
		if m == nil {
			continue
		}
		v := &version{Outline: m.outline(), file: file}
		if o := v.Outline; o != nil {
			v.touched, v.live, v.whole = make([]bool, len(o.Parts)), make([]bool, len(o.Functions)), make([]bool, len(o.Classes))
			v.cutFrom = len(o.Parts)
		}
		list = append(list, v)
	}
	t.files[file] = list
	return list
}

// outlined returns the versions of a file that have an outline.
func (t *trace) outlined(file string) []*version {
	if versions := t.versions(file); !slices.ContainsFunc(versions, isUnread) {
		return versions
	}
	return slices.DeleteFunc(slices.Clone(t.versions(file)), isUnread)
}

func (t *trace) later(work func()) { t.pending = append(t.pending, work) }

func (t *trace) run() {
	for len(t.pending)+len(t.pendingMembers) > 0 {
		queue := &t.pending
		if len(t.pending) == 0 {
			queue = &t.pendingMembers
		}
		work := (*queue)[0]
		*queue = (*queue)[1:]
		work()
	}
}

// reach records that a part's findings may differ, though nothing that it defines does.
func (v *version) reach(index int) {
	v.reached = true
	if f := v.Parts[index].Function; f != outline.None {
		v.live[f] = true
	}
}

func (t *trace) touch(v *version, index int) {
	if v.touched[index] || v.Parts[index].Kind == outline.Submodule && stem(v.file) != "__init__" {
		return
	}
	v.touched[index] = true
	v.reach(index)
	t.later(func() {
		p := &v.Parts[index]
		t.touchAll(v, p.Governs)
		if p.Is(outline.Stops) || slices.ContainsFunc(p.Calls, func(c outline.Call) bool { return t.lexicon().mayNotReturn(c) }) {
			t.touchAll(v, p.Cuts)
		}
		if p.Opens != outline.None {
			t.touchClass(v, p.Opens)
		}
		for _, name := range p.Defines {
			if p.Global || name == outline.Anything {
				t.name(v.file, name, meaning)
			} else {
				t.pendingMembers = append(t.pendingMembers, func() { t.member(v, p, name) })
			}
		}
	})
}

func (t *trace) touchAll(v *version, parts outline.Range) {
	for i := parts.From; i < min(parts.To, v.cutFrom); i++ {
		t.touch(v, i)
	}
	if parts.To >= v.cutFrom {
		v.cutFrom = min(v.cutFrom, parts.From)
	}
}
