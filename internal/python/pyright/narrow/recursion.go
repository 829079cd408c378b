package narrow

import (
	"context"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/pyright/outline"
)

// Recursions returns the files with a function that the changed code names, and whose type depends on where pyright starts.
// The command line checks such a file too, and perhaps first. Only a check that does the same infers the same.
//
// Methods are matched by their bare names, which in a large untyped project means many files. So they are optional.
func Recursions(ctx context.Context, before, after *Program, changed []string, withMethods bool) (files []string) {
	r := newResolver(ctx, before, after, nil)
	for _, file := range changed {
		for name := range newlyUsed(before.Module(file), after.Module(file)) {
			files = append(files, r.files(func(x *nameIndex) (list []*source) {
				for _, d := range x.definitions[name] {
					if d.Is(outline.Recursive) && (d.Global || withMethods) {
						list = append(list, d.sources...)
					}
				}
				return list
			})...)
		}
	}
	return lists.Union(files)
}

// newlyUsed returns the names that a module's new and edited parts mention, or that they have under an import's alias.
func newlyUsed(before, after *Module) map[string]bool {
	if after == nil || after.outline() == nil {
		return nil
	}
	old, current := &outline.Outline{}, after.outline()
	if before != nil && before.outline() != nil {
		old = before.outline()
	}
	isAdded := make([]bool, len(current.Parts))
	for _, part := range compare(old, current).added {
		isAdded[part] = true
	}
	names := map[string]bool{}
	for _, m := range current.Mentions {
		if isAdded[m.Part] {
			names[m.Name] = true
		}
	}
	for _, i := range current.Imports {
		if b := current.Parts[i].Binding; names[b.Alias] {
			names[b.Name] = true
		}
	}
	return names
}
