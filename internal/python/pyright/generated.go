package pyright

import (
	"slices"
	"sync"

	"shadowlens/internal/finding"
	"shadowlens/internal/python/django"
)

// withoutLostAttributes drops the unpatched side's findings about attributes that Django generates only without the patch.
// Pyright calls such an attribute unknown on both sides, so a use that the patch breaks would pass for an old fault.
//
//	author = models.ForeignKey(Author)  # the patch renames this field
//	book.author_id                      # and this worked until then
func withoutLostAttributes(findings []finding.Finding, before, after *view) []finding.Finding {
	if !before.imported["django"] {
		return findings
	}
	old := sync.OnceValue(func() *django.Models { return readModels(before) })
	current := sync.OnceValue(func() *django.Models { return readModels(after) })
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		missing := missingAttribute.FindStringSubmatch(f.Message)
		return missing != nil && old().Generates(missing[2], missing[1]) && !current().Generates(missing[2], missing[1])
	})
}
