// Package sample makes a small patch that breaks a project, so that a newcomer can see a verdict without an agent.
package sample

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/syntax"
)

// definition matches the name of a function or a class at the top level.
var definition = regexp.MustCompile(`(?m)^(?:def|async def|class) +(\w+) *[(:\[]`)

// export is a name as a from-import takes it, with the last part of its module's name.
type export struct{ module, name string }

// Break returns one of the sources, which must not be empty, and a new text for it.
// It renames the definition that the fewest others import. If none is imported, it adds a use of an undefined name.
func Break(sources map[fspath.Rel]string) (file fspath.Rel, patched string) {
	files := slices.Sorted(maps.Keys(sources))
	importers := countImporters(sources)
	fewest := 0
	for _, candidate := range files {
		source := sources[candidate]
		for _, at := range definition.FindAllStringSubmatchIndex(source, -1) {
			start, end := at[2], at[3]
			if n := importers[export{moduleName(candidate), source[start:end]}]; n > 0 && (fewest == 0 || n < fewest) {
				fewest = n
				file = candidate
				patched = source[:end] + "_renamed" + source[end:]
			}
		}
	}
	if file != "" {
		return file, patched
	}
	file = slices.MaxFunc(files, func(a, b fspath.Rel) int { return cmp.Compare(len(sources[a]), len(sources[b])) })
	return file, withLine(sources[file], "print(name_that_is_not_defined)")
}

func countImporters(sources map[fspath.Rel]string) map[export]int {
	importers := map[export]int{}
	for _, source := range sources {
		imports, _ := syntax.Imports(source) // those before a syntax error will do
		for _, found := range imports {
			if len(found.Module) == 0 {
				continue
			}
			for _, name := range found.Names {
				importers[export{found.Module[len(found.Module)-1], name}]++
			}
		}
	}
	return importers
}

func moduleName(file fspath.Rel) string {
	if file.Base() == "__init__.py" {
		return file.Dir().Base()
	}
	return strings.TrimSuffix(file.Base(), file.Ext())
}

// withLine adds a last line, with the line end that the source uses.
func withLine(source, line string) string {
	end := "\n"
	if strings.Contains(source, "\r\n") {
		end = "\r\n"
	}
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += end
	}
	return source + line + end
}
