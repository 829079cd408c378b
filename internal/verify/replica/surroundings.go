package replica

import (
	"os"
	"path/filepath"
	"strings"
)

// enclosingWorkspace returns the outermost directory that builds root together with other projects, or root. A link would
// not do for those: they import root by their real paths, and share its lock file. It looks no further than the repository's
// top, and never takes the home directory.
func enclosingWorkspace(root, home string) string {
	declared, shared := root, root
	for dir := root; ; {
		if exists(dir, ".git") || exists(dir, ".hg") || exists(dir, ".jj") {
			return shared
		}
		if dir = filepath.Dir(dir); dir == home || dir == filepath.Dir(dir) {
			return declared // Outside a repository, an environment above root may be anybody's.
		}
		if declaresMembers(dir) {
			declared, shared = dir, dir
		} else if exists(dir, ".venv") || exists(dir, "node_modules") {
			shared = dir
		}
	}
}

func declaresMembers(dir string) bool {
	return exists(dir, "go.work") || exists(dir, "pnpm-workspace.yaml") ||
		strings.Contains(textOf(dir, "package.json"), `"workspaces"`) ||
		strings.Contains(textOf(dir, "Cargo.toml"), "[workspace") ||
		strings.Contains(textOf(dir, "pyproject.toml"), "[tool.uv.workspace]") ||
		strings.Contains(textOf(dir, "pom.xml"), "<modules>")
}

// linkSurroundings fills the directories above the copy with links to their real entries.
func (b *builder) linkSurroundings() error {
	for child := b.top; child != filepath.Dir(child); child = filepath.Dir(child) {
		dir := filepath.Dir(child)
		entries, _ := os.ReadDir(dir) // One that cannot be listed stays empty.
		for _, entry := range entries {
			var err error
			switch name, path := entry.Name(), filepath.Join(dir, entry.Name()); {
			case path == child, name == ".hg", name == ".svn", name == ".jj", b.config.IsSecret(name):
			case name == ".git":
				err = b.borrowRepository(path)
			case name == ".venv" && isVenv(path):
				b.addVenv(path, b.place(path))
			default:
				err = os.Symlink(path, b.place(path))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
