package record

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// Builder puts a record together from events, and from other records.
type Builder struct {
	Record
	numbers map[Site]int32
	tests   map[string]*Test
}

// NewBuilder returns a Builder of an empty record.
func NewBuilder() *Builder {
	return &Builder{Record: Record{Shared: map[fspath.Rel]Reach{}}, numbers: map[Site]int32{}, tests: map[string]*Test{}}
}

// Number returns the index of a site, which it adds if it is new.
func (b *Builder) Number(site Site) int32 {
	number, known := b.numbers[site]
	if !known {
		number = int32(len(b.Sites))
		b.numbers[site] = number
		b.Sites = append(b.Sites, site)
	}
	return number
}

// Test returns the test with an id, or nil.
func (b *Builder) Test(id string) *Test { return b.tests[id] }

// Add takes in a test. If the record has it already, their reaches and durations add up, and the first failure stands.
func (b *Builder) Add(test Test) {
	known := b.tests[test.ID]
	if known == nil {
		b.tests[test.ID] = &test
		b.Tests = append(b.Tests, &test)
		return
	}
	test.Reach = lists.Union(known.Reach, test.Reach)
	test.Duration += known.Duration
	if known.Failed() || !test.Failed() {
		known.Reach = test.Reach
		known.Duration = test.Duration
	} else {
		*known = test
	}
}

// Share adds to what ran while a file was imported or collected.
func (b *Builder) Share(file fspath.Rel, reach Reach) {
	b.Shared[file] = lists.Union(b.Shared[file], reach)
}

// Numbering leads from the indexes of another list of sites to those of a Builder. A site that is left out has -1.
type Numbering []int32

// Of returns a reach in the Builder's numbers.
func (n Numbering) Of(reach Reach) Reach {
	moved := make(Reach, 0, len(reach))
	for _, i := range reach {
		if i >= 0 && int(i) < len(n) && n[i] >= 0 {
			moved = append(moved, n[i])
		}
	}
	slices.Sort(moved)
	return slices.Compact(moved)
}

// Adopt adds the sites of another record as move gives them. It leaves out those for which move returns false.
func (b *Builder) Adopt(sites []Site, move func(Site) (Site, bool)) Numbering {
	numbering := make(Numbering, len(sites))
	for i, site := range sites {
		numbering[i] = -1
		if moved, kept := move(site); kept {
			numbering[i] = b.Number(moved)
		}
	}
	return numbering
}

// Update returns the record of a later state, in which some of the tests have run again.
// Move leads from each old site to its place in that state. IsGone says which old tests the runner no longer found.
func Update(old, ran *Record, move func(Site) (Site, bool), isGone func(*Test) bool) *Record {
	b := NewBuilder()
	b.Overhead = max(old.Overhead, ran.Overhead)
	fromOld := b.Adopt(old.Sites, move)
	fromRan := b.Adopt(ran.Sites, func(site Site) (Site, bool) { return site, true })
	for file, reach := range old.Shared {
		b.Share(file, fromOld.Of(reach))
	}
	for file, reach := range ran.Shared {
		b.Share(file, fromRan.Of(reach))
	}

	earlier := old.ByID()
	for _, test := range ran.Tests {
		updated := *test
		updated.Reach = fromRan.Of(test.Reach)
		if previous := earlier[test.ID]; previous != nil {
			updated.NeedsFile = previous.NeedsFile
			if test.Failed() { // It stopped early, so it tells little of what it reaches or how long it takes.
				updated.Reach = lists.Union(updated.Reach, fromOld.Of(previous.Reach))
				updated.Duration = previous.Duration
			}
		}
		b.Add(updated)
	}
	for _, test := range old.Tests {
		if b.Test(test.ID) == nil && !isGone(test) {
			kept := *test
			kept.Reach = fromOld.Of(test.Reach)
			b.Add(kept)
		}
	}
	for i, isReached := range b.Reached() {
		if !isReached && b.Sites[i].Kind != Unknown {
			b.Unclaimed = append(b.Unclaimed, int32(i))
		}
	}
	return &b.Record
}
