package replica

import (
	"os"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/project"
)

// enclosingWorkspace returns the outermost directory that builds root together with other projects, or root.
// Those projects must be copied too, since they import root by its real path and share its lock file.
// It looks no further than the repository's top, and never takes the home directory.
func enclosingWorkspace(root, home fspath.Abs) fspath.Abs {
	top, _ := project.RepositoryTop(root)
	// declared is the outermost directory that lists its members. shared may also be one that only has their environment.
	declared := root
	shared := root
	for dir := root; dir != top; {
		dir = dir.Dir()
		if dir == home || dir == fspath.Top {
			return declared // outside a repository, an environment above root may be anybody's
		}
		if declaresMembers(dir) {
			declared = dir
			shared = dir
		} else if has(dir, ".venv") || has(dir, "node_modules") {
			shared = dir
		}
	}
	return shared
}

func declaresMembers(dir fspath.Abs) bool {
	return has(dir, "go.work") || has(dir, "pnpm-workspace.yaml") ||
		strings.Contains(readText(dir.Child("package.json")), `"workspaces"`) ||
		strings.Contains(readText(dir.Child("Cargo.toml")), "[workspace") ||
		strings.Contains(readText(dir.Child("pyproject.toml")), "[tool.uv.workspace]") ||
		strings.Contains(readText(dir.Child("pom.xml")), "<modules>")
}

// linkSurroundings fills the directories above the replica with links to their real entries.
func (b *builder) linkSurroundings() error {
	for child := b.top; child != fspath.Top; child = child.Dir() {
		entries, _ := os.ReadDir(child.Dir().OS()) // one that cannot be listed stays empty
		for _, found := range entries {
			name := found.Name()
			path := child.Dir().Child(name)
			switch {
			case path == child, name == ".hg", name == ".svn", name == ".jj":
			case b.opts.Config.IsSecret(name):
				b.secrets = append(b.secrets, entry{from: path, to: b.toReplica(path), kind: found.Type()})
			case name == ".git":
				if err := b.addRepository(path, b.toReplica(path)); err != nil {
					return err
				}
			case name == ".venv" && isVenv(path):
				b.addVenv(path, b.toReplica(path))
			default:
				b.layout.link(b.toReplica(path), path)
			}
		}
	}
	return nil
}
