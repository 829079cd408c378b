package patch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// PathError says why a path may not be the target of a patch.
type PathError struct {
	Path, Reason string
	// HardLinked says that the only fault is that the file has other hard links.
	HardLinked bool
}

func (e *PathError) Error() string { return fmt.Sprintf("the path %q %s", e.Path, e.Reason) }

// Clean drops the parts of a path that mean nothing: "./", and doubled or trailing slashes. Unlike path.Clean it keeps
// every "..", so that it never hides a reason for CheckPaths to refuse.
func Clean(path string) string {
	parts := slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." })
	if strings.HasPrefix(path, "/") {
		return "/" + strings.Join(parts, "/")
	}
	return strings.Join(parts, "/")
}

// CheckPaths returns a *PathError if a path could lead out of the workspace, or if two could be one entry on some file system.
// A path may be listed twice, and one that is vacated may give way to another spelling of it.
// Only the spelling is judged: links, exclusions and secrets are the caller's to check.
func CheckPaths(paths []string, vacated ...string) error {
	type entry struct{ key, path string }
	entries := make([]entry, len(paths))
	for i, path := range paths {
		if reason := unsafeBecause(path); reason != "" {
			return &PathError{Path: path, Reason: reason}
		}
		entries[i] = entry{collisionKey(Clean(path)), Clean(path)}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.path, b.path)) })
	entries = slices.Compact(entries)
	staying := map[string]string{}
	for i, this := range entries {
		if i > 0 && this.key != entries[i-1].key && strings.HasPrefix(this.key, entries[i-1].key) {
			reason := fmt.Sprintf("lies under %q, which is also a target; use separate patches", entries[i-1].path)
			return &PathError{Path: this.path, Reason: reason}
		}
		if slices.Contains(vacated, this.path) {
			continue
		}
		if other, taken := staying[this.key]; taken {
			return &PathError{Path: this.path, Reason: fmt.Sprintf("differs from %q only in case or Unicode form; keep one of them", other)}
		}
		staying[this.key] = this.path
	}
	return nil
}

// CaseCollisions lists those of some distinct paths that differ from another only in case or Unicode form.
func CaseCollisions(paths []string) []string {
	spellings := map[string]int{}
	for _, path := range paths {
		spellings[collisionKey(path)]++
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return spellings[collisionKey(path)] == 1 })
}

// collisionKey ends each component with NUL, so that a path is a prefix of its descendants and sorts right before them.
func collisionKey(path string) string {
	return strings.ReplaceAll(norm.NFD.String(cases.Fold().String(norm.NFD.String(path)))+"/", "/", "\x00")
}

var drivePrefix = regexp.MustCompile(`^[A-Za-z]:`)

// unsafeBecause returns what is wrong with a path, or "".
func unsafeBecause(path string) string {
	const remedy = "; give a path relative to the workspace's root, with forward slashes"
	path = Clean(path)
	switch {
	case path == "":
		return "is empty" + remedy
	case strings.Contains(path, "\x00"):
		return "holds a NUL byte" + remedy
	case strings.HasPrefix(path, "/"):
		return "is absolute" + remedy
	case drivePrefix.MatchString(path):
		return "starts with a drive" + remedy
	case strings.Contains(path, `\`):
		return "holds a backslash" + remedy
	case slices.Contains(strings.Split(path, "/"), ".."):
		return `holds ".."` + remedy
	}
	return ""
}
