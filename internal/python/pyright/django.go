package pyright

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"shadowlens/internal/finding"
	"shadowlens/internal/python"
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

var (
	missingAttribute = regexp.MustCompile(`^Cannot (?:access|assign to) attribute "(\w+)" for class "(?:type\[)?(\w+)[^"]*"\n.*is unknown`)
	fieldClass       = regexp.MustCompile(`\b\w*(?:Field|Key)\b`)
)

// blamesDjango reports whether a finding comes from what Django does to a model at run time, which pyright cannot see.
//
//	author.book_set     # an attribute that Django generates
//	book.title.upper()  # a str, where pyright without Django's stubs sees a CharField
func blamesDjango(f finding.Finding, models func() *django.Models) bool {
	if missing := missingAttribute.FindStringSubmatch(f.Message); missing != nil && models().Generates(missing[2], missing[1]) {
		return true
	}
	if f.Code == "reportIncompatibleVariableOverride" && strings.HasPrefix(f.Message, `"Meta" overrides`) {
		return true
	}
	if f.Code == "reportUndefinedVariable" || strings.Contains(f.Message, "import symbol") || strings.Contains(f.Message, "of module") {
		return false // These are about a name, and not about a type.
	}
	return slices.ContainsFunc(fieldClass.FindAllString(f.Message, -1), func(name string) bool { return models().IsField(name) })
}

func readModels(v *view) *django.Models {
	var sources []string
	for path, file := range v.files.Files() {
		if python.IsSource(path) && path.Dir().Base() != "migrations" && strings.Contains(file.Content, "models") {
			sources = append(sources, v.source(path))
		}
	}
	return django.Read(sources)
}
