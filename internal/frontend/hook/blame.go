package hook

import (
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// assignBlame leaves in each part's result only the findings that the changes are to blame for.
// A project's own files are judged by its own settings and environment. The workspaces around it only add what it cannot see.
func (r *run) assignBlame(ctx context.Context, parts []*part, changes []change) {
	r.dropMoved(parts, changes)
	handedOver := handOverImports(parts)
	for _, p := range parts {
		effect := p.result.Effect
		isJudged := func(f finding.Finding) bool {
			isHandedOver := f.Blocks() && handedOver[p.Root.Join(f.File)] == p
			return p.nestedOf(f.File) != "" && !isHandedOver
		}
		fromOutside := r.causedFromOutside(ctx, p)
		effect.Introduced = slices.DeleteFunc(effect.Introduced, func(f finding.Finding) bool {
			return isJudged(f) && !fromOutside[p.identify(f)]
		})
		effect.Late = slices.DeleteFunc(effect.Late, isJudged)
	}
}

// nestedOf returns the project in the workspace that holds a file and has changes of its own, or "".
func (p *part) nestedOf(file fspath.Rel) fspath.Abs {
	for _, rel := range p.request.Beyond {
		if dir := p.Root.Join(rel); dir.Contains(p.Root.Join(file)) {
			return dir
		}
	}
	return ""
}

// dropMoved takes out the findings that code has brought along from another project.
func (r *run) dropMoved(parts []*part, changes []change) {
	for _, p := range parts {
		var departed []finding.Finding
		for _, other := range parts {
			if other != p && !p.hasMoved {
				departed = append(departed, other.fromTop(other.result.Effect.Fixed, func(nested fspath.Abs) bool { return nested == "" })...)
			}
		}
		// Another workspace may have seen this one's own files differently, which is no move.
		departed = slices.DeleteFunc(departed, func(f finding.Finding) bool {
			file, inside := p.Root.Rel(fspath.Top.Join(f.File))
			return inside && p.nestedOf(file) == ""
		})
		r.dropFollowed(p, "", departed, changes)
		// Of a nested project's files a workspace has a view of its own, so there it goes by what it saw before.
		for _, rel := range p.request.Beyond {
			dir := p.Root.Join(rel)
			r.dropFollowed(p, dir, p.fromTop(p.result.Effect.Fixed, func(nested fspath.Abs) bool { return nested != dir }), changes)
		}
	}
}

// dropFollowed takes out those of a part's findings in one nested project, or in none, that pair with departed ones.
func (r *run) dropFollowed(p *part, dir fspath.Abs, departed []finding.Finding, changes []change) {
	effect := p.result.Effect
	arrived := p.fromTop(effect.Introduced, func(nested fspath.Abs) bool { return nested == dir })
	if len(departed) == 0 || len(arrived) == 0 || len(changes) == 0 {
		return
	}
	isNew := map[string]bool{}
	for _, f := range r.Follow(seenFrom(fspath.Top, changes), departed, arrived).Introduced {
		isNew[f.ID] = true
	}
	effect.Introduced = slices.DeleteFunc(effect.Introduced, func(f finding.Finding) bool {
		return p.nestedOf(f.File) == dir && !isNew[f.ID]
	})
}

// fromTop returns the findings for whose nestedOf the test holds, with paths from the top of the file system.
func (p *part) fromTop(findings []finding.Finding, test func(nested fspath.Abs) bool) (chosen []finding.Finding) {
	for _, f := range findings {
		if test(p.nestedOf(f.File)) {
			f.File, _ = fspath.Top.Rel(p.Root.Join(f.File))
			chosen = append(chosen, f)
		}
	}
	return chosen
}

// handOverImports has the nearest workspace around a project judge the files that newly import code from out there.
// It returns that workspace by file.
func handOverImports(parts []*part) map[fspath.Abs]*part {
	judges := map[fspath.Abs]*part{}
	for i, p := range parts {
		next := slices.IndexFunc(parts[i+1:], func(outer *part) bool {
			rel, below := outer.Root.Rel(p.Root)
			return below && outer.nestedOf(rel) != ""
		})
		if next < 0 || !parts[i+1+next].checksAllTypes() {
			continue
		}
		effect := p.result.Effect
		effect.Introduced = slices.DeleteFunc(effect.Introduced, func(f finding.Finding) bool {
			isOuterImport := p.result.KindOf(f.Source) == api.KindType && slices.Contains(effect.OuterImports[f.File], f.Range.StartLine)
			if isOuterImport {
				judges[p.Root.Join(f.File)] = parts[i+1+next]
			}
			return isOuterImport
		})
	}
	return judges
}

// checksAllTypes reports whether every checker has answered, and none has passed over the types of a changed file.
func (p *part) checksAllTypes() bool {
	skips := slices.ContainsFunc(p.result.Notes, func(note api.Note) bool { return note.Code == api.NoteNotTypeChecked })
	return !skips && p.result.Unanswered() == nil
}

// causedFromOutside returns the findings in nested projects that the changes outside each project cause.
// That takes another check for each project with findings, which is made with the project's own changes in place.
func (r *run) causedFromOutside(ctx context.Context, p *part) map[problem]bool {
	caused := map[problem]bool{}
	for _, rel := range p.request.Beyond {
		dir := p.Root.Join(rel)
		request := p.request
		request.Changes = slices.DeleteFunc(slices.Clone(request.Changes), func(c patch.Change) bool { return p.nestedOf(c.Path()) == dir })
		blocksThere := func(f finding.Finding) bool { return f.Blocks() && p.nestedOf(f.File) == dir }
		if len(request.Changes) == 0 || !slices.ContainsFunc(p.result.Effect.Introduced, blocksThere) {
			continue
		}
		result, err := r.validate(ctx, p.Root, request, 1)
		if err == nil && result.Unanswered() != nil {
			err = result.Unanswered()
		}
		if !r.succeeded(ctx, err) {
			continue
		}
		for _, f := range result.Effect.Introduced {
			if blocksThere(f) {
				caused[p.identify(f)] = true
			}
		}
	}
	return caused
}
