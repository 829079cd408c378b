package finding

import "slices"

// isElsewhere reports whether the same code fails at another point of its definition, which worked before.
// That overrules all evidence that the two findings are one.
func isElsewhere(before, after *placed) bool {
	from, to := before.statement, after.statement
	if from == nil || to == nil || from.owner.other != to.owner {
		return false
	}
	if from.other == to && leavesEntry(before, after) && leavesEntry(after, before) {
		return true
	}
	return changesBranch(from, to) || handlesAnotherBlock(from, to) || changesCell(from, to)
}

// handlesAnotherBlock reports whether the block that the old handler had is still there, and is not the new one's.
//
//	 try: load()
//	-except: pass
//	+except OSError: pass
//	+try: save()
//	+except: pass
func handlesAnotherBlock(from, to *statement) bool {
	return from.Handles != "" && from.Handles != to.Handles &&
		slices.ContainsFunc(to.owner.statements, func(s *statement) bool { return s.Handles == from.Handles })
}

// changesCell reports whether code goes to another cell that was there before, and leaves its like behind.
func changesCell(from, to *statement) bool {
	oldCell, newCell := from.cell(), to.cell()
	if oldCell == nil || newCell == nil || oldCell.other == nil || newCell.other == nil || oldCell.other == newCell {
		return false
	}
	return slices.ContainsFunc(to.owner.statements, func(s *statement) bool {
		return !s.kept && s.Lead == from.Lead && s.cell() == oldCell.other
	})
}

// leavesEntry reports whether the other finding stands outside an entry that holds this one, and that its statement has too.
//
//	-User(first=user.name, last="")
//	+User(first="", last=user.name)
func leavesEntry(p, other *placed) bool {
	return slices.ContainsFunc(p.subject.Entries, func(entry string) bool {
		return !slices.Contains(other.subject.Entries, entry) && other.statement.holds(" "+entry+" ")
	})
}

// changesBranch reports whether code goes from one block to another, or leaves its like behind in a block.
// Code that is only wrapped or unwrapped does neither.
//
//	 if hidden:
//	-    return None
//	+    return 0
//	 count += 1
//	-return count
//	+return None
func changesBranch(from, to *statement) bool {
	if from.hunk == to.hunk || from.header.isEdited() || to.header.isEdited() {
		return false // A condition that is negated has its branches swapped.
	}
	leaves := !to.isUnder(from.header)
	enters := !from.isUnder(to.header)
	if leaves && enters {
		return true
	}
	return from.kept && (leaves && from.replaced || enters && to.replaced)
}

func (s *statement) isEdited() bool { return s != nil && s.other != nil && !s.kept }

// isUnder reports whether a statement is in the block of a header of the other side. Every statement is under nil.
func (s *statement) isUnder(header *statement) bool {
	if header == nil {
		return true
	}
	for own := s.header; own != nil; own = own.header {
		if own.other == header || own.Text == header.Text {
			return true
		}
	}
	return false
}
