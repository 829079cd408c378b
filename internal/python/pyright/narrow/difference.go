package narrow

import (
	"slices"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/pyright/outline"
	"shadowlens/internal/python/syntax"
)

// difference says which parts an edit removes, adds and keeps.
// A part that moves is removed and added, unless it is an order-independent import.
type difference struct {
	removed, added []int
	// kept gives, for a part of the old outline, its index in the new one.
	kept map[int]int
}

func compare(before, after *outline.Outline) difference {
	d := difference{kept: map[int]int{}}
	old, current := 0, 0
	hunks := text.Compare(fingerprints(before), fingerprints(after))
	for _, h := range append(hunks, text.Hunk{OldStart: len(before.Parts)}) {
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
	d.removed = slices.DeleteFunc(d.removed, isMovedImport(before, after))
	d.added = slices.DeleteFunc(d.added, isMovedImport(after, before))
	return d
}

func fingerprints(o *outline.Outline) []string {
	return lists.Map(o.Parts, func(p outline.Part) string { return p.Fingerprint })
}

// isMovedImport returns a test of whether a part of o is an order-independent import that the other outline has too.
func isMovedImport(o, other *outline.Outline) func(int) bool {
	inOther := map[string]bool{}
	for i := range other.Parts {
		if p := &other.Parts[i]; p.Is(outline.OrderIndependent) {
			inOther[p.Fingerprint] = true
		}
	}
	return func(i int) bool { return o.Parts[i].Is(outline.OrderIndependent) && inOther[o.Parts[i].Fingerprint] }
}

// looksSameOutside reports whether no other file can tell the two versions of a module apart.
func looksSameOutside(before, after *Module) bool {
	if before.source == after.source {
		return true
	}
	old, current := before.outline(), after.outline()
	if old == nil || current == nil || old.Pragmas != current.Pragmas || !sameImports(before, after) {
		return false
	}
	// A body has Calls only if they can make one of its stores to self or to a global unreachable.
	isVisible := func(o *outline.Outline) func(int) bool {
		return func(i int) bool { return o.Parts[i].Kind != outline.Body || len(o.Parts[i].Calls) > 0 }
	}
	d := compare(old, current)
	return !slices.ContainsFunc(d.removed, isVisible(old)) && !slices.ContainsFunc(d.added, isVisible(current))
}

// sameImports counts the imports inside functions too. One of them can close a cycle, which pyright may report in another file.
func sameImports(before, after *Module) bool {
	return before != nil && after != nil && slices.EqualFunc(before.node.Imports, after.node.Imports, syntax.Import.Equal)
}
