package references

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
)

// fault is a finding, and what tells whether another checker's finding is about the same thing.
type fault struct {
	finding.Finding
	// word is the name that is missing.
	word  string
	lines lineRange
}

// isToldBy reports whether another checker's finding in the same file is about the fault.
// One that calls the import unused names the word too, and is not.
func (own fault) isToldBy(other finding.Finding) bool {
	isUnused := other.Code == "F401" || other.Code == "reportUnusedImport"
	return own.lines.contains(other.Range.StartLine) && hasWord(other.Message, own.word) && !isUnused
}

// withoutRepeats leaves one finding where another checker has found one of the faults too: the other's, unless that is only advice.
func withoutRepeats(job *check.Job, introduced []finding.Finding, faults []fault) []finding.Finding {
	others := map[fspath.Abs][]finding.Finding{}
	for _, f := range introduced {
		if f.Source != Name {
			path := job.After.Names(job.Root.Join(f.File))[0] // a checker may reach a file through a symlink
			others[path] = append(others[path], f)
		}
	}
	type identity struct {
		file    fspath.Rel
		place   finding.Range
		message string
	}
	identify := func(f finding.Finding) identity { return identity{f.File, f.Range, f.Message} }
	repeats := map[identity]bool{}
	for _, own := range faults {
		same := slices.DeleteFunc(slices.Clone(others[job.Root.Join(own.File)]), func(f finding.Finding) bool { return !own.isToldBy(f) })
		if slices.ContainsFunc(same, func(f finding.Finding) bool { return f.Blocks() || !own.Blocks() }) {
			same = []finding.Finding{own.Finding}
		}
		for _, f := range same {
			repeats[identify(f)] = true
		}
	}
	return slices.DeleteFunc(introduced, func(f finding.Finding) bool { return repeats[identify(f)] })
}
