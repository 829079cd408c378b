package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/text"
)

// nearest describes the first difference at the place where a run of lines comes closest to fitting. what names the run.
func nearest(lines, run []string, hint int, what string) string {
	return difference(lines, run, bestAlignment(lines, run, hint), what)
}

// difference describes the first line of a run that differs from the file, if the run starts at a given line.
// Trailing white space counts only if nothing else differs.
func difference(lines, run []string, start int, what string) string {
	if len(lines) == 0 {
		return fmt.Sprintf("the file is empty or new, but %s expects `%s`", what, withoutEnding(run[0]))
	}
	for _, key := range []func(string) string{withoutTrailingSpace, withoutEnding} {
		for i, want := range run {
			switch at := start + i; {
			case at < 0:
				return fmt.Sprintf("the file starts with `%s`, but %s expects `%s` above that",
					withoutEnding(lines[0]), what, withoutEnding(want))
			case at >= len(lines):
				return fmt.Sprintf("the file ends with `%s` on line %d, but %s goes on with `%s`",
					withoutEnding(lines[len(lines)-1]), len(lines), what, withoutEnding(want))
			case key(lines[at]) != key(want):
				return fmt.Sprintf("at the nearest text, line %d is `%s` but %s has `%s`",
					at+1, withoutEnding(lines[at]), what, withoutEnding(want))
			}
		}
	}
	return fmt.Sprintf("the nearest text, `%s` on line %d, differs in its place or its final newline", withoutEnding(lines[start]), start+1)
}

// bestAlignment returns the start, perhaps outside the file, at which most lines of run agree but for indentation. If no line
// does, it goes by the one that looks most alike.
func bestAlignment(lines, run []string, hint int) int {
	const maxOccurrences = 64 // A line that occurs more often says little, and would make the count quadratic.
	places := map[string][]int{}
	for at, line := range lines {
		places[strings.TrimSpace(line)] = append(places[strings.TrimSpace(line)], at)
	}
	scores := map[int]int{}
	for i, line := range run {
		if key := strings.TrimSpace(line); key != "" && len(places[key]) <= maxOccurrences {
			for _, at := range places[key] {
				scores[at-i]++
			}
		}
	}
	if len(scores) == 0 {
		i := max(0, slices.IndexFunc(run, func(line string) bool { return strings.TrimSpace(line) != "" }))
		for at, line := range lines {
			scores[at-i] = likeness(strings.TrimSpace(line), strings.TrimSpace(run[i]))
		}
	}
	best, bestScore := 0, -1
	for start, score := range scores {
		// Of equal scores the one nearer to the hint wins, and then the earlier.
		if cmp.Or(score-bestScore, distance(best, hint)-distance(start, hint), best-start) > 0 {
			best, bestScore = start, score
		}
	}
	return best
}

func distance(a, b int) int { return max(a-b, b-a) }

// likeness counts the bytes that two lines share at their starts and ends.
func likeness(a, b string) int {
	shorter := min(len(a), len(b))
	head := 0
	tail := 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}

// nearestFragment is nearest for text that may start and end in the middle of a line.
func nearestFragment(content, fragment, name string) string {
	lines, run := text.Lines(content), text.Lines(fragment)
	var start int
	if len(run) == 1 {
		start = closestLine(lines, strings.TrimSpace(fragment))
	} else {
		start = bestAlignment(lines, run, 0)
	}
	if last := len(run) - 1; last > 0 && start >= 0 && start+last < len(lines) {
		if strings.HasSuffix(lines[start], run[0]) {
			run[0] = lines[start]
		}
		if strings.HasPrefix(lines[start+last], run[last]) {
			run[last] = lines[start+last]
		}
	}
	return difference(lines, run, start, name)
}

// closestLine returns the line that shares most runs of three bytes with a fragment.
func closestLine(lines []string, fragment string) (best int) {
	size := min(3, len(fragment))
	seenOn := map[string]int{}
	for i := 0; i+size <= len(fragment); i++ {
		seenOn[fragment[i:i+size]] = -1
	}
	bestScore := 0
	for at, line := range lines {
		score := 0
		for i := 0; i+size <= len(line); i++ {
			if on, ok := seenOn[line[i:i+size]]; ok && on != at {
				seenOn[line[i:i+size]] = at
				score++
			}
		}
		if score > bestScore {
			best, bestScore = at, score
		}
	}
	return best
}
