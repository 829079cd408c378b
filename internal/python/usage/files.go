package usage

import (
	"iter"
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/project"
	"shadowlens/internal/vfs"
)

var (
	// taskFile matches the files at a project's top that hold commands or requirements.
	taskFile = regexp.MustCompile(`(?i)^(?:(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml|tox\.(?:ini|toml)|noxfile\.py|tasks\.py|` +
		`pyproject\.toml|hatch\.toml|pixi\.toml|\.?mise\.toml|setup\.cfg|pipfile|package\.json|` +
		`\.gitlab-ci\.yml|\.travis\.yml|[\w-]+-pipelines\.yml|\.?lefthook\.yml)$`)
	// checkScript goes by the name, since a directory of scripts may also hold programs and secrets.
	checkScript  = regexp.MustCompile(`(?i)^[\w-]*(?:lint|format|fmt|check|style|test|fix|commit)[\w-]*(?:\.sh|\.bash|\.py)?$`)
	workflow     = regexp.MustCompile(`\.ya?ml$`)
	requirements = regexp.MustCompile(`requirements.*\.(?:txt|in)$`)
	textFile     = regexp.MustCompile(`\.(?:txt|in)$`)
	lockFile     = regexp.MustCompile(`^(?:uv\.lock|poetry\.lock|pdm\.lock|pylock\.toml)$`)
)

// place is a directory below a project's top, and the names that matter in it.
type place struct {
	dir   fspath.Rel
	names *regexp.Regexp
}

func commandPlaces() []place {
	return []place{
		{".", taskFile}, {".", checkScript}, {"scripts", checkScript}, {"script", checkScript}, {"bin", checkScript},
		{"tools", checkScript}, {"ci", checkScript}, {".githooks", checkScript}, {".github/workflows", workflow}, {".circleci", workflow},
	}
}

func requirementPlaces() []place {
	return []place{{".", lockFile}, {".", requirements}, {"requirements", textFile}, {".", taskFile}}
}

// file is a file of the project's. The paths in it start at top.
type file struct {
	top, path fspath.Abs
	content   string
}

// tops returns the root, and the top of its repository, where a monorepo keeps its CI.
func tops(workspace *vfs.Snapshot) []fspath.Abs {
	root := workspace.Root()
	if top, ok := project.GitTop(root); ok && top != root {
		return []fspath.Abs{root, top}
	}
	return []fspath.Abs{root}
}

// filesWith yields the files in the places that hold a name.
func filesWith(workspace *vfs.Snapshot, places []place, name string) iter.Seq[file] {
	return filesBelow(workspace, tops(workspace), places, name)
}

func filesBelow(workspace *vfs.Snapshot, tops []fspath.Abs, places []place, name string) iter.Seq[file] {
	return func(yield func(file) bool) {
		for _, top := range tops {
			for _, p := range places {
				for _, entry := range workspace.List(top.Join(p.dir)) {
					if entry.IsDir || entry.IsLink || !p.names.MatchString(entry.Path.Base()) {
						continue
					}
					found, err := workspace.File(entry.Path)
					if err != nil || !strings.Contains(found.Content, name) {
						continue
					}
					if !yield(file{top, entry.Path, strings.TrimPrefix(found.Content, text.BOM)}) {
						return
					}
				}
			}
		}
	}
}

// linesWith yields the lines that hold a name, without their comments.
func (f file) linesWith(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(strings.ReplaceAll(f.content, "\\\n", " ")) {
			if line, _, _ = strings.Cut(line, "#"); strings.Contains(line, name) && !yield(line) {
				return
			}
		}
	}
}
