package judge

import (
	"context"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// assignBlame leaves in each part's result only the findings that the changes are to blame for.
// A project's own files are judged by its own settings and environment. The workspaces around it only add what it cannot see.
func (j *Judge) assignBlame(ctx context.Context, v *Verdict, changes []change) {
	parts := v.Answered()
	j.dropMoved(parts, changes)
	handedOver := handOverImports(parts)
	for _, p := range parts {
		effect := p.Result.Effect
		isJudged := func(f finding.Finding) bool {
			isHandedOver := f.Blocks() && handedOver[p.Root.Join(f.File)] == p
			return p.nestedOf(f.File) != "" && !isHandedOver
		}
		fromOutside := j.causedFromOutside(ctx, v, p)
		effect.Introduced = slices.DeleteFunc(effect.Introduced, func(f finding.Finding) bool {
			return isJudged(f) && !fromOutside[p.Identify(f)]
		})
		effect.Late = slices.DeleteFunc(effect.Late, isJudged)
	}
}

// nestedOf returns the project in the workspace that holds a file and has changes of its own, or "".
func (p *Part) nestedOf(file fspath.Rel) fspath.Abs {
	for _, rel := range p.Request.Beyond {
		if dir := p.Root.Join(rel); dir.Contains(p.Root.Join(file)) {
			return dir
		}
	}
	return ""
}

// dropMoved takes out the findings that code has brought along from another project.
func (j *Judge) dropMoved(parts []*Part, changes []change) {
	for _, p := range parts {
		var departed []finding.Finding
		for _, other := range parts {
			if other != p && !p.hasMoved {
				departed = append(departed, other.fromTop(other.Result.Effect.Fixed, "")...)
			}
		}
		// Another workspace may have seen this one's own files differently, which is no move.
		departed = slices.DeleteFunc(departed, func(f finding.Finding) bool {
			file, inside := p.Root.Rel(fspath.Top.Join(f.File))
			return inside && p.nestedOf(file) == ""
		})
		j.dropFollowed(p, "", departed, changes)
		// Of a nested project's files a workspace has a view of its own, so there it goes by what it saw before.
		for _, rel := range p.Request.Beyond {
			dir := p.Root.Join(rel)
			isElsewhere := func(file fspath.Rel) bool { return p.nestedOf(file) != dir }
			j.dropFollowed(p, dir, FromTop(p.Root, p.Result.Effect.Fixed, isElsewhere), changes)
		}
	}
}

// dropFollowed takes out those of a part's findings in one nested project, or in none, that pair with departed ones.
func (j *Judge) dropFollowed(p *Part, dir fspath.Abs, departed []finding.Finding, changes []change) {
	effect := p.Result.Effect
	arrived := p.fromTop(effect.Introduced, dir)
	if len(departed) == 0 || len(arrived) == 0 || len(changes) == 0 {
		return
	}
	j.Follow.DropMoved(effect, seenFrom(fspath.Top, changes), departed, arrived)
}

// fromTop returns the findings in one nested project, or for "" in none, with paths from the top of the file system.
func (p *Part) fromTop(findings []finding.Finding, nested fspath.Abs) []finding.Finding {
	return FromTop(p.Root, findings, func(file fspath.Rel) bool { return p.nestedOf(file) == nested })
}

// handOverImports has the nearest workspace around a project judge the files that newly import code from out there.
// It returns that workspace by file.
func handOverImports(parts []*Part) map[fspath.Abs]*Part {
	judges := map[fspath.Abs]*Part{}
	for i, p := range parts {
		later := parts[i+1:]
		nearest := slices.IndexFunc(later, func(outer *Part) bool {
			rel, below := outer.Root.Rel(p.Root)
			return below && outer.nestedOf(rel) != ""
		})
		if nearest < 0 || !ChecksAllTypes(later[nearest].Result) {
			continue
		}
		for _, file := range HandOverImports(p.Result) {
			judges[p.Root.Join(file)] = later[nearest]
		}
	}
	return judges
}

// causedFromOutside returns the findings in nested projects that the changes outside each project cause.
// That takes another check for each project with findings, which is made with the project's own changes in place.
func (j *Judge) causedFromOutside(ctx context.Context, v *Verdict, p *Part) map[Problem]bool {
	caused := map[Problem]bool{}
	for _, rel := range p.Request.Beyond {
		dir := p.Root.Join(rel)
		request := p.Request
		request.Changes = slices.DeleteFunc(slices.Clone(request.Changes), func(c patch.Change) bool { return p.nestedOf(c.Path()) == dir })
		blocksThere := func(f finding.Finding) bool { return f.Blocks() && p.nestedOf(f.File) == dir }
		if len(request.Changes) == 0 || !slices.ContainsFunc(p.Result.Effect.Introduced, blocksThere) {
			continue
		}
		result, err := j.validate(ctx, v, p.Root, request, 1)
		if err == nil && result.Unanswered() != nil {
			err = result.Unanswered()
		}
		if err != nil {
			v.Faults = append(v.Faults, err)
			continue
		}
		for _, f := range result.Effect.Introduced {
			if blocksThere(f) {
				caused[p.Identify(f)] = true
			}
		}
	}
	return caused
}
