package judge

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/project"
)

// Verdict is what the workspaces have made of some changes.
type Verdict struct {
	// Parts are those that have a result, an inner one before those around it.
	Parts []*Part
	// Gaps name what no workspace was asked about.
	Gaps []Remark
	// BrokenSettings name the settings files that the changes have left such that no check can start.
	BrokenSettings []Remark
	// Faults are those of the requests that got no result.
	Faults []error
	// IsUnfinished says that a check has failed, and that another try might finish.
	IsUnfinished bool
}

// Part is what one workspace is asked about an edit or a turn.
type Part struct {
	Workspace
	Request api.Request
	// Result has only the findings that the changes are to blame for. Its Effect is nil if no checker has answered.
	Result *api.Result
	// isOwn says that some of the changes belong to this workspace, and not to the projects in it.
	isOwn bool
	// hasMoved says that the request compares the workspace with the project that it was in another directory.
	hasMoved bool
}

// Remark is a sentence whose subject is some paths.
type Remark struct {
	Paths     []fspath.Abs
	Predicate string
}

// From returns the sentence, with the paths as they are seen from a directory.
func (r Remark) From(dir fspath.Abs) string {
	return text.Listed(lists.Map(r.Paths, dir.Display), summary.MaxNamed) + " " + r.Predicate
}

func (v *Verdict) addGap(predicate string, paths ...fspath.Abs) {
	v.Gaps = append(v.Gaps, Remark{paths, predicate})
}

// Answered returns the parts for which some checker has answered.
func (v *Verdict) Answered() []*Part {
	return lists.Filter(v.Parts, func(p *Part) bool { return p.Result.Effect != nil })
}

// Suppressions returns each new suppression once, though several workspaces may have seen it. Its file is as seen from dir.
func (v *Verdict) Suppressions(dir fspath.Abs) (all []api.Suppression) {
	for _, p := range v.Answered() {
		for _, s := range p.Result.Effect.Suppressions {
			// Settings that go with their whole directory have nothing left to silence.
			if path := p.Root.Join(s.File); p.nestedOf(s.File) == "" && osutil.IsDir(path.Dir()) {
				s.File = fspath.Rel(dir.Display(path))
				all = append(all, s)
			}
		}
	}
	return all
}

// Doubts returns the notes by which a part's answer may lack a finding. isFinal adds those that matter only once a turn has ended.
func (j *Judge) Doubts(p *Part, dir fspath.Abs, isFinal bool) (doubts []string) {
	for _, note := range p.Result.Notes {
		if note.Code == api.NoteNarrowed || note.Code == api.NoteUnresolvedImporter && isFinal {
			doubts = append(doubts, note.Text)
		}
		// Such an import may mean code of a project around this one, whose check leaves these files out.
		if note.Code == api.NoteUnresolvedImports && isFinal && len(project.EnclosingRoots(p.Root, j.Home, j.Files)) > 0 {
			doubts = append(doubts, "unresolved imports in "+dir.Display(p.Root)+": "+note.Text)
		}
	}
	return doubts
}
