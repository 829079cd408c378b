package patch

import "fmt"

// contents are a file's bytes on each side of a change.
type contents struct{ before, after []byte }

// FromChanges is Parse for changes that the caller holds as values. They fit only files that have exactly their bytes.
func FromChanges(changes []Change, options Options) (*Draft, error) {
	d := newDraft(options)
	for i, c := range changes {
		s := SectionOf(c)
		hasBoth := c.OldPath != "" && c.NewPath != ""
		switch {
		case c.Path() == "", c.OldPath == "" && len(c.Old) > 0, c.NewPath == "" && len(c.New) > 0:
			return nil, &Error{Reason: fmt.Sprintf("changes[%d] lacks a path", i)}
		case c.Copy && (!hasBoth || s.OldPath == s.NewPath):
			return nil, &Error{Reason: fmt.Sprintf("changes[%d] is a copy, and needs two paths", i)}
		case options.Strict && hasBoth && (s.OldPath != s.NewPath || s.executable != nil):
			return nil, strictError(s.Path(), 0, movesAndModes)
		}
		d.commits[0] = append(d.commits[0], &s)
	}
	return d, nil
}

// SectionOf returns the section that makes a change.
func SectionOf(c Change) Section {
	s := Section{OldPath: string(c.OldPath), NewPath: string(c.NewPath), Copies: c.Copy, whole: &contents{c.Old, c.New}}
	s.MapPaths(targetPath)
	if c.OldPath == "" || c.OldExecutable != c.NewExecutable {
		s.executable = &c.NewExecutable
	}
	return s
}
