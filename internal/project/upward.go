package project

import "shadowlens/internal/base/fspath"

// UpToRepositoryTop returns dir and its ancestors, as far as the top of its repository.
// Outside a repository it returns dir alone, since nothing shows that a directory above belongs to the project.
func UpToRepositoryTop(dir fspath.Abs) (dirs []fspath.Abs) {
	top, inRepository := RepositoryTop(dir)
	for above := range dir.Ancestors() {
		dirs = append(dirs, above)
		if above == top || !inRepository {
			break
		}
	}
	return dirs
}
