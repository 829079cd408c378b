package hook

import (
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// enclosingParts restates an edit's part for each workspace around it, to find what the edit breaks out there.
func (r *run) enclosingParts(inner *part) (parts []*part) {
	request := inner.request
	for _, root := range project.EnclosingRoots(inner.Root, r.home, r.Files) {
		outer := &part{workspace: r.workspace(root)}
		nested, _ := root.Rel(inner.Root)
		request.Beyond = []fspath.Rel{nested}
		request.Changes, _ = admit.Restate(request.Changes, inner.Root, root)
		inner = outer
		if admitted, ok := outer.admitted(request); ok {
			outer.request = admitted
			parts = append(parts, outer)
		}
	}
	return parts
}

// admitted returns a request without the changes that the workspace excludes, and whether anything is left of it.
func (w workspace) admitted(request api.Request) (api.Request, bool) {
	if request.Edits != nil {
		request.Changes = nil
		return request, w.admits(fspath.FromOS(request.Edits[0].Path))
	}
	request.Changes = slices.DeleteFunc(slices.Clone(request.Changes), func(c patch.Change) bool { return !w.admits(w.Root.Join(c.Path())) })
	return request, len(request.Changes) > 0
}

// A problem identifies a finding, whichever workspace's check has found it.
type problem struct {
	file    fspath.Abs
	at      finding.Range
	message string
}

func (w workspace) identify(f finding.Finding) problem {
	return problem{w.Root.Join(f.File), f.Range, f.Message}
}

// unreported returns the findings that no other check of this event has given, and remembers them.
func (r *run) unreported(w workspace, findings []finding.Finding) []finding.Finding {
	fresh := slices.DeleteFunc(findings, func(f finding.Finding) bool { return r.reported[w.identify(f)] })
	for _, f := range fresh {
		r.reported[w.identify(f)] = true
	}
	return fresh
}
