package references

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/imports"
)

// fault is a finding, and what tells whether another checker's finding is about the same thing.
type fault struct {
	finding.Finding
	// word is the name that is missing.
	word  string
	lines lineRange
}

// isReportedBy reports whether another checker's finding in the same file is about the fault.
// One that calls the import unused names the word too, and is not.
func (own fault) isReportedBy(other *finding.Finding) bool {
	isUnused := other.Code == "F401" || other.Code == "reportUnusedImport"
	return own.lines.contains(other.Range.StartLine) && hasWord(other.Message, own.word) && !isUnused
}

// findingIndex holds the other checkers' findings by file, and by each word of their messages.
type findingIndex map[wordInFile][]*finding.Finding

type wordInFile struct {
	path fspath.Abs
	word string
}

func newFindingIndex(job *check.Job, introduced []finding.Finding) findingIndex {
	index := findingIndex{}
	for i, f := range introduced {
		if f.Source == Name {
			continue
		}
		path := job.After.Names(job.Root.Join(f.File))[0] // a checker may reach a file through a symlink
		for _, word := range lists.Union(imports.Words(f.Message)) {
			index[wordInFile{path, word}] = append(index[wordInFile{path, word}], &introduced[i])
		}
	}
	return index
}

// about returns the findings that tell of a fault.
func (index findingIndex) about(path fspath.Abs, own fault) (same []finding.Finding) {
	words := imports.Words(own.word)
	if len(words) == 0 {
		return nil
	}
	for _, f := range index[wordInFile{path, words[len(words)-1]}] {
		if own.isReportedBy(f) {
			same = append(same, *f)
		}
	}
	return same
}

// withoutRepeats leaves one finding where another checker has found one of the faults too: the other's, unless that is only advice.
func withoutRepeats(job *check.Job, introduced []finding.Finding, faults []fault) []finding.Finding {
	if len(faults) == 0 {
		return introduced
	}
	others := newFindingIndex(job, introduced)
	type identity struct {
		file    fspath.Rel
		place   finding.Range
		message string
	}
	identify := func(f finding.Finding) identity { return identity{f.File, f.Range, f.Message} }
	repeats := map[identity]bool{}
	// Faults that miss the same name on the same lines get the same answer.
	type question struct {
		file   fspath.Rel
		word   string
		lines  lineRange
		blocks bool
	}
	isCovered := map[question]bool{}
	for _, own := range faults {
		asked := question{own.File, own.word, own.lines, own.Blocks()}
		if _, isKnown := isCovered[asked]; !isKnown {
			same := others.about(job.Root.Join(own.File), own)
			isCovered[asked] = slices.ContainsFunc(same, func(f finding.Finding) bool { return f.Blocks() || !own.Blocks() })
			if !isCovered[asked] {
				for _, f := range same {
					repeats[identify(f)] = true
				}
			}
		}
		if isCovered[asked] {
			repeats[identify(own.Finding)] = true
		}
	}
	return slices.DeleteFunc(introduced, func(f finding.Finding) bool { return repeats[identify(f)] })
}
