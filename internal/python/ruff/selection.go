package ruff

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// maxPruningBytes keeps the argument well inside the system's limit, and its globs quicker to compile than files to lint.
const maxPruningBytes = 32 << 10

// inlineSettingsSince is the first ruff whose --config takes a setting as well as a file.
const inlineSettingsSince = "0.3.0"

// literalPath matches a path that means itself both as a glob and as a TOML string.
var literalPath = regexp.MustCompile(`^[\w./@+ -]+$`)

// pruning returns the arguments that steer ruff's walk of root towards the wanted files.
//
// Naming the files would be simpler, but ruff applies neither .gitignore nor `include` to a named file. So it walks as
// usual, with everything that stands beside the way to them excluded. This only saves time, since the findings are filtered
// afterwards: whatever is awkward to exclude is left in.
func pruning(root fspath.Abs, wanted map[fspath.Abs]bool) []string {
	keep := map[fspath.Abs]bool{}
	walked := map[fspath.Abs]bool{}
	for file := range wanted {
		keep[file] = true
		for dir := range file.Dir().Ancestors() {
			keep[dir] = true
			if root.Contains(dir) {
				walked[dir] = true
			}
			// Ruff calls a package nested only when a file of the outer one is linted with it.
			if file.Base() == "__init__.py" {
				keep[dir.Child("__init__.py")] = true
			}
		}
	}
	var patterns []string
	for dir := range walked {
		entries, _ := os.ReadDir(dir.OS()) // What cannot be listed is left in.
		for _, entry := range entries {
			path := dir.Child(entry.Name())
			if pattern := "./" + root.Display(path); !keep[path] && literalPath.MatchString(pattern) {
				patterns = append(patterns, `"`+pattern+`"`)
			}
		}
	}
	// Shallow patterns exclude the most, so they are the ones to keep when not all fit.
	slices.SortFunc(patterns, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	var list strings.Builder
	for _, pattern := range patterns {
		if list.Len() > maxPruningBytes {
			break
		}
		list.WriteString(pattern + ",")
	}
	return []string{"--config", "extend-exclude=[" + list.String() + "]"}
}
