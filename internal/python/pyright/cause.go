package pyright

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/imports"
)

// causes tells from a patch's text which findings it explains. A finding that it does not explain is left to pyright.
type causes struct {
	// declared counts, by name, the modules, functions, classes and parameters that the patch adds, less those that it removes.
	declared map[string]int
	// revisions holds those of the patch by their new names.
	revisions map[fspath.Rel]*finding.Revision
	// onlyAdds says that the patch keeps every line, so that no old finding can have moved to a new one.
	onlyAdds bool
}

func causesOf(job *check.Job, before, after *view) causes {
	c := causes{declared: map[string]int{}, revisions: map[fspath.Rel]*finding.Revision{}}
	for _, path := range job.Changed {
		for _, name := range before.declaredBy(path) {
			c.declared[name]--
		}
		for _, name := range after.declaredBy(path) {
			c.declared[name]++
		}
	}
	for _, r := range job.Revisions {
		c.revisions[r.NewFile] = r
	}
	c.onlyAdds = !slices.ContainsFunc(job.Revisions, (*finding.Revision).Removes)
	return c
}

// declaredBy returns the name of a module and those that it declares, or nothing if the view lacks it.
func (v *view) declaredBy(path fspath.Abs) []string {
	module := v.module(path)
	if module == nil {
		return nil
	}
	return append(module.Declared(), imports.Stem(string(path)))
}

// missingName matches the messages about a name that is not there, or a parameter that is not given.
var missingName = regexp.MustCompile(`^(?:(?:Cannot access attribute|Arguments? missing for parameters?|No parameter named) "(\w+)"` +
	`|(?:Import )?"(?:[\w.]*\.)?(\w+)" (?:is not defined|is unknown import symbol|is not a known attribute of module|could not be resolved))`)

// missesChangedName reports whether a finding misses a name that the patch adds or removes.
//
//	-def send(to): ...
//	+def send(to, retries): ...
//	 send("ann")  # Argument missing for parameter "retries"
func (c causes) missesChangedName(f finding.Finding) bool {
	missing := missingName.FindStringSubmatch(f.Message)
	return missing != nil && c.declared[missing[1]+missing[2]] != 0
}

// isOnNewLines reports whether the patch writes every line of a finding.
func (c causes) isOnNewLines(f finding.Finding) bool {
	r := c.revisions[f.File]
	for line := f.Range.StartLine; line <= f.Range.EndLine; line++ {
		if r.Keeps(line) {
			return false
		}
	}
	return true
}

// explains reports whether a finding of the patched side is the patch's doing, unless the original is expected to have one there.
func (c causes) explains(f finding.Finding) bool {
	return c.missesChangedName(f) || (c.onlyAdds || !dependsOnInference(f)) && c.isOnNewLines(f)
}

// dependsOnInference is false for the findings that pyright makes from names and files alone.
func dependsOnInference(f finding.Finding) bool {
	switch f.Code {
	case "reportMissingImports", "reportMissingModuleSource", "reportUndefinedVariable":
		return false
	case "reportAttributeAccessIssue":
		return !strings.HasSuffix(f.Message, "is unknown import symbol")
	}
	return true
}
