package ruff

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// maxPruningBytes keeps the argument well inside the system's limit, and its globs quicker to compile than files to lint.
const maxPruningBytes = 32 << 10

// literalPath matches a path that means itself both as a glob and as a TOML string.
var literalPath = regexp.MustCompile(`^[\w./@+ -]+$`)

// pruning returns the arguments that steer ruff's walk of root towards the wanted files.
//
// Naming the files would be simpler, but ruff applies neither .gitignore nor `include` to a named file. So it walks as
// usual, with everything that stands beside the way to them excluded. This only saves time, since the findings are filtered
// afterwards: whatever is awkward to exclude is left in.
func pruning(root string, wanted map[string]bool) []string {
	keep, dirs := map[string]bool{}, map[string]bool{}
	for file := range wanted {
		keep[file] = true
		for _, dir := range ancestors(filepath.Dir(file)) {
			keep[dir], dirs[dir] = true, fspath.Abs(root).Contains(fspath.Abs(dir))
			// Ruff calls a package nested only when a file of the outer one is linted with it.
			if filepath.Base(file) == "__init__.py" {
				keep[filepath.Join(dir, "__init__.py")] = true
			}
		}
	}
	var patterns []string
	for dir, walked := range dirs {
		if !walked {
			continue
		}
		entries, _ := os.ReadDir(dir) // What cannot be listed is left in.
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if pattern := "." + strings.TrimPrefix(path, root); !keep[path] && literalPath.MatchString(pattern) {
				patterns = append(patterns, `"`+pattern+`"`)
			}
		}
	}
	// Shallow patterns exclude the most, so they are the ones to keep when not all fit.
	slices.SortFunc(patterns, func(a, b string) int {
		if deeper := strings.Count(a, "/") - strings.Count(b, "/"); deeper != 0 {
			return deeper
		}
		return strings.Compare(a, b)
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
