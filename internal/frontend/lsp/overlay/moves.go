package overlay

import (
	"fmt"
	"slices"

	"shadowlens/internal/base/fspath"
)

// Move renames a file.
type Move struct{ From, To fspath.Rel }

// Moves returns the patch's renames in an order in which each finds its new name free, once the deletions are done.
// Files that trade names go through a temporary one.
func (p *Proposal) Moves() []Move {
	var waiting, ordered []Move
	taken := map[fspath.Rel]bool{}
	for _, f := range p.Files {
		if f.Status == Renamed {
			waiting = append(waiting, Move{f.OldPath, f.Path})
			taken[f.OldPath] = true
		}
	}
	for len(waiting) > 0 {
		var next Move
		if i := slices.IndexFunc(waiting, func(m Move) bool { return !taken[m.To] }); i >= 0 {
			next = waiting[i]
			waiting = slices.Delete(waiting, i, i+1)
		} else {
			next.From = waiting[0].From
			next.To = fspath.Rel(fmt.Sprintf("%s.%d.moving", next.From, p.Made.UnixNano()))
			waiting[0].From = next.To
		}
		delete(taken, next.From)
		ordered = append(ordered, next)
	}
	return ordered
}
