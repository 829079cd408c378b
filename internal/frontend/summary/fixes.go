package summary

import (
	"slices"
	"strings"

	"shadowlens/internal/api"
)

// All the fixes in one short text have at most so many lines and bytes.
const (
	maxFixLines = 24
	maxFixBytes = 1200
)

// ReadyFix is a safe fix as a short text shows it.
type ReadyFix struct {
	api.SafeFix
	// Hunks holds the lines of its diff, without the file's header and without their ends.
	Hunks []string
}

// ReadyFixes returns the fixes of blocking findings that a short text has room for.
//
// It leaves out a fix that only deletes lines. The finding says as much, and in mid-turn an unused import is more often
// cured by its first use. It also leaves out a formatter's, which its findings quote.
func ReadyFixes(r *api.Result) (fixes []ReadyFix) {
	blocked := map[Cause]bool{}
	for _, f := range Blocking(r.Effect.Introduced) {
		blocked[CauseOf(r, f)] = true
	}
	var lines, bytes int
	for _, fix := range r.Effect.SafeFixes {
		_, body, _ := strings.Cut(fix.Diff, "\n@@")
		hunks := strings.Split(strings.TrimSuffix("@@"+strings.ReplaceAll(body, "\r", ""), "\n"), "\n")
		cures := slices.ContainsFunc(fix.Codes, func(code string) bool { return blocked[Cause{r.KindOf(fix.Tool), code, fix.File}] })
		addsLines := strings.Contains(body, "\n+")
		fits := lines+len(hunks) <= maxFixLines && bytes+len(body) <= maxFixBytes
		if cures && addsLines && fits {
			fixes = append(fixes, ReadyFix{fix, hunks})
			lines += len(hunks)
			bytes += len(body)
		}
	}
	return fixes
}
