package narrow

import (
	"slices"

	"shadowlens/internal/base/text"
	"shadowlens/internal/python/pyright/outline"
	"shadowlens/internal/python/syntax"
)

// difference tells the parts that an edit keeps from those that it changes. A part that moves is changed, unless it floats.
type difference struct {
	removed, added []int
	// kept gives, for a part of the old outline, its index in the new one.
	kept map[int]int
}

func compare(before, after *outline.Outline) difference {
	prints := func(o *outline.Outline) []string {
		list := make([]string, len(o.Parts))
		for i := range o.Parts {
			list[i] = o.Parts[i].Print
		}
		return list
	}
	d := difference{kept: map[int]int{}}
	old, current := 0, 0
	for _, h := range append(text.Compare(prints(before), prints(after)), text.Hunk{OldStart: len(before.Parts)}) {
		for ; old < h.OldStart; old, current = old+1, current+1 {
			d.kept[old] = current
		}
		for ; old < h.OldStart+h.OldLines; old++ {
			d.removed = append(d.removed, old)
		}
		for end := current + h.NewLines; current < end; current++ {
			d.added = append(d.added, current)
		}
	}
	d.removed, d.added = slices.DeleteFunc(d.removed, floatsInto(before, after)), slices.DeleteFunc(d.added, floatsInto(after, before))
	return d
}

// floatsInto returns a test of whether a part is an import that the other outline has too, at a place as good.
func floatsInto(o, other *outline.Outline) func(int) bool {
	floating := map[string]bool{}
	for i := range other.Parts {
		if p := &other.Parts[i]; p.Is(outline.Floats) {
			floating[p.Print] = true
		}
	}
	return func(i int) bool { return o.Parts[i].Is(outline.Floats) && floating[o.Parts[i].Print] }
}

// looksSameOutside reports whether no other file can tell the two versions of a module apart.
func looksSameOutside(before, after *Module) bool {
	if before.source == after.source {
		return true
	}
	old, current := before.outline(), after.outline()
	if old == nil || current == nil || old.Pragmas != current.Pragmas || !importAlike(before, after) {
		return false
	}
	shows := func(o *outline.Outline) func(int) bool {
		return func(i int) bool { return o.Parts[i].Kind != outline.Body || len(o.Parts[i].Calls) > 0 }
	}
	d := compare(old, current)
	return !slices.ContainsFunc(d.removed, shows(old)) && !slices.ContainsFunc(d.added, shows(current))
}

// importAlike counts imports inside functions too: one can close a cycle, which pyright may report in another file.
func importAlike(before, after *Module) bool {
	return before != nil && after != nil && slices.EqualFunc(before.imports, after.imports, syntax.Import.Equal)
}
