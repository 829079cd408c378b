package turn

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
)

// isCopy tells a worktree, a submodule or a clone from a directory in which `git init` was run.
// Only a clone starts with the references of another repository.
func isCopy(checkout fspath.Abs) bool {
	git := checkout.Child(".git")
	references, _ := osutil.ReadFile(git.Child("packed-refs")) // a new repository has none
	return !osutil.IsDir(git) || len(references) > 0
}

// isNestedWorktree reports whether a checkout is a second copy of the one around it. A submodule or a vendored clone is other code.
func isNestedWorktree(checkout fspath.Abs) bool {
	outer, found := project.GitTop(checkout.Dir())
	if !found {
		return false
	}
	isBare := !osutil.Exists(project.GitDir(outer).Child("index"))
	return !isBare && osutil.RealPath(project.GitCommonDir(checkout)) == osutil.RealPath(project.GitCommonDir(outer))
}

// move is an entry in the reflog of HEAD.
type move struct {
	from, to string
	at       time.Time
	// isCommit is false for a checkout, a pull, a merge, a rebase and a reset.
	isCommit bool
}

// isSwitch reports whether the move may have brought other people's changes.
func (m move) isSwitch() bool { return !m.isCommit && m.from != m.to }

// readMoves returns the moves of HEAD in the checkout that holds dir, oldest first.
func readMoves(dir fspath.Abs) (moves []move) {
	top, found := project.GitTop(dir)
	if !found {
		return nil
	}
	log, _ := osutil.ReadFile(project.GitDir(top).Join("logs/HEAD")) // there need not be one
	for line := range strings.Lines(string(log)) {
		header, message, _ := strings.Cut(line, "\t")
		fields := strings.Fields(header) // two commits, a name, an address, a time and its zone
		if len(fields) < 4 {
			continue
		}
		seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64) // a bad time counts as long ago
		moves = append(moves, move{fields[0], fields[1], time.Unix(seconds, 0), strings.HasPrefix(message, "commit")})
	}
	return moves
}

// lastSwitch identifies the latest switch of HEAD. It is "" if there was none.
func lastSwitch(dir fspath.Abs) string {
	for _, m := range slices.Backward(readMoves(dir)) {
		if m.isSwitch() {
			return m.to + " " + strconv.FormatInt(m.at.Unix(), 10)
		}
	}
	return ""
}

// switchedCheckouts returns the checkouts that have changed their branch, or pulled, since the turn's start.
func (t *Turn) switchedCheckouts() (tops []fspath.Abs) {
	states, _ := readStates(t.dir, startKind) // Compare reports a damaged one
	for _, s := range states {
		if top, found := project.GitTop(s.Root); found && lastSwitch(top) != s.LastSwitch {
			tops = append(tops, top)
		}
	}
	return tops
}

// revisionAt returns HEAD without the commits that were made on it since a time. The zero time gives HEAD itself.
func revisionAt(dir fspath.Abs, since time.Time) string {
	revision := "HEAD"
	for _, m := range slices.Backward(readMoves(dir)) {
		isFirst := strings.Trim(m.from, "0") == ""
		isOlder := since.IsZero() || m.at.Before(since.Truncate(time.Second))
		if isFirst || isOlder || m.isSwitch() {
			break
		}
		revision = m.from
	}
	return revision
}
