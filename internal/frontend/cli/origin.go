package cli

import (
	"crypto/sha1" //nolint:gosec // git's name for a file's content
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/project"
)

// origins returns the directories at which a diff's paths may start, each as a prefix from the top. A diff does not say
// whether git was given --relative, so only the files that it leaves on disk can rule one out.
func (s *sieve) origins(files []fileDiff) []string {
	origins := []string{"", s.prefix}
	if dir, err := os.Getwd(); err == nil {
		dir, _ = filepath.EvalSymlinks(dir) // one that is gone lies under no top
		if here, ok := strings.CutPrefix(dir+"/", s.top+"/"); ok {
			origins = append(origins, here)
		}
	}
	slices.Sort(origins)
	origins = slices.Compact(origins)

	left := slices.DeleteFunc(slices.Clone(files), func(d fileDiff) bool { return d.deletes() || !filepath.IsLocal(d.newPath) })
	for _, fits := range []func(origin string, d fileDiff) bool{
		s.holdsResult,
		func(origin string, d fileDiff) bool { return exists(s.top, origin+d.newPath) },
	} {
		explainsMore := func(one, other string) bool {
			return slices.ContainsFunc(left, func(d fileDiff) bool { return fits(one, d) && !fits(other, d) })
		}
		rivals := slices.Clone(origins)
		origins = slices.DeleteFunc(origins, func(origin string) bool {
			return slices.ContainsFunc(rivals, func(rival string) bool {
				return rival != origin && explainsMore(rival, origin) && !explainsMore(origin, rival)
			})
		})
	}
	return origins
}

// holdsResult reports whether the file under origin has the hash that the diff ends with.
func (s *sieve) holdsResult(origin string, d fileDiff) bool {
	_, hash, _ := strings.Cut(d.field("index "), "..")
	hash, _, _ = strings.Cut(hash, " ")
	dir := filepath.Join(s.top, origin)
	if hash == "" || (project.Project{Root: fspath.Abs(dir), Config: s.config}).CheckTarget(fspath.Rel(d.newPath)) != nil {
		return false
	}
	file, err := (project.Project{Root: fspath.Abs(dir), Config: s.config}).ReadTarget(fspath.Rel(d.newPath))
	sum := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(file.Content), file.Content)) //nolint:gosec // as git does
	return err == nil && strings.HasPrefix(fmt.Sprintf("%x", sum), hash)
}

func (d fileDiff) deletes() bool { return d.field("deleted file ") != "" }

// from returns the diff with paths from the top, given that they start at origin.
func (d fileDiff) from(origin string) fileDiff {
	if origin == "" || !filepath.IsLocal(d.oldPath) || !filepath.IsLocal(d.newPath) {
		return d
	}
	return readFileDiff(d.renamed(origin+d.oldPath, origin+d.newPath))
}
