package text

import (
	"cmp"
	"maps"
	"slices"

	"shadowlens/internal/base/lists"
)

const (
	// searchRadius is how many documents on either side of the expected one a common part speaks for.
	searchRadius = 8
	// maxCandidates is how many candidates each document is compared with in full.
	maxCandidates = 4
)

// Document is something that may have been moved and edited, such as a file.
type Document struct {
	// Parts are what it consists of, in any order.
	Parts []string
	// Hints, such as its name, decide between candidates that are equally alike.
	Hints []string
}

// Match holds the indexes of one document on both sides.
type Match struct{ Old, New int }

// Similar pairs documents, one for one, that share at least half of their parts. The most alike go first.
// The time is near linear.
func Similar(before, after []Document) []Match {
	index := map[string][]int{}
	for j, d := range after {
		for _, feature := range d.features() {
			index[feature] = append(index[feature], j)
		}
	}
	var candidates []candidate
	ranks := map[string]int{}
	for i, d := range before {
		for _, j := range likeliest(d, index, ranks) {
			c := candidate{Match: Match{i, j}, parts: share(d.Parts, after[j].Parts), hints: share(d.Hints, after[j].Hints)}
			if c.parts >= 0.5 {
				candidates = append(candidates, c)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.parts, a.parts), cmp.Compare(b.hints, a.hints))
	})
	var matches []Match
	takenOld, takenNew := make([]bool, len(before)), make([]bool, len(after))
	for _, c := range candidates {
		if !takenOld[c.Old] && !takenNew[c.New] {
			takenOld[c.Old], takenNew[c.New] = true, true
			matches = append(matches, c.Match)
		}
	}
	return matches
}

// candidate is a possible match, with the shares of parts and hints that agree.
type candidate struct {
	Match
	parts, hints float64
}

func (d Document) features() []string {
	return lists.Union(d.Parts, d.Hints)
}

// likeliest returns the few documents that hold most of the features of d, rare features counting for more.
// ranks counts the earlier documents with each feature: the nth on one side most likely became the nth on the other.
func likeliest(d Document, index map[string][]int, ranks map[string]int) []int {
	votes := map[int]float64{}
	for _, feature := range d.features() {
		all := index[feature]
		expected := min(ranks[feature], len(all)-1)
		ranks[feature]++
		for rank := max(expected-searchRadius, 0); rank < min(expected+searchRadius, len(all)); rank++ {
			votes[all[rank]] += 1 / float64(len(all))
			if rank == expected {
				votes[all[rank]] += 0.1 / float64(len(all))
			}
		}
	}
	best := slices.SortedFunc(maps.Keys(votes), func(a, b int) int { return cmp.Or(cmp.Compare(votes[b], votes[a]), a-b) })
	return best[:min(maxCandidates, len(best))]
}

// share returns how much of the longer list the shorter one holds. It gives 0 at once where that must be less than half.
func share(a, b []string) float64 {
	longer := max(len(a), len(b))
	if longer == 0 {
		return 1
	}
	if 2*min(len(a), len(b)) < longer {
		return 0
	}
	left := map[string]int{}
	for _, part := range a {
		left[part]++
	}
	shared := 0
	for _, part := range b {
		if left[part] > 0 {
			left[part]--
			shared++
		}
	}
	return float64(shared) / float64(longer)
}
