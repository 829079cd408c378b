package judge

import (
	"context"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Proposed checks an edit that is not made yet: in its workspace, and then in those around it.
func (j *Judge) Proposed(ctx context.Context, w Workspace, request api.Request) *Verdict {
	own := &Part{Workspace: w, Request: request, isOwn: true}
	v := &Verdict{}
	j.checkParts(ctx, v, append([]*Part{own}, j.enclosingParts(own)...), nil)
	return v
}

// enclosingParts restates an edit's part for each workspace around it, to find what the edit breaks out there.
func (j *Judge) enclosingParts(inner *Part) (parts []*Part) {
	request := inner.Request
	for _, root := range project.EnclosingRoots(inner.Root, j.Home, j.Files) {
		outer := &Part{Workspace: j.Open(root)}
		nested, _ := root.Rel(inner.Root)
		request.Beyond = []fspath.Rel{nested}
		request.Changes, _ = admit.Restate(request.Changes, inner.Root, root)
		inner = outer
		if admitted, ok := outer.admitted(request); ok {
			outer.Request = admitted
			parts = append(parts, outer)
		}
	}
	return parts
}

// admitted returns a request without the changes that the workspace excludes, and whether anything is left of it.
func (w Workspace) admitted(request api.Request) (api.Request, bool) {
	if request.Edits != nil {
		request.Changes = nil
		return request, w.Admits(fspath.FromOS(request.Edits[0].Path))
	}
	request.Changes = lists.Filter(request.Changes, func(c patch.Change) bool { return w.Admits(w.Root.Join(c.Path())) })
	return request, len(request.Changes) > 0
}
