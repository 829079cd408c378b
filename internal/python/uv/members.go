package uv

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/vfs"
)

// WorkspaceRoot returns the root of the uv workspace that has the project in dir as a member, or else dir.
// Uv asks only the nearest manifest above dir.
func WorkspaceRoot(tree *vfs.Snapshot, dir fspath.Abs) fspath.Abs {
	for above := range dir.Dir().Ancestors() {
		if !exists(tree, above.Child(manifestName)) {
			continue
		}
		manifest := peek(tree, above.Child(manifestName))
		isMember := slices.ContainsFunc(globsOf(manifest, "members", above), matching(dir)) && !isExcluded(manifest, above, dir)
		if isMember && peek(tree, dir.Child(manifestName)).Table("tool", "uv", "workspace") == nil {
			return above
		}
		break
	}
	return dir
}

// addMembers reads the members of the uv workspace in root, and returns their directories.
func (p *lockedProject) addMembers(ctx context.Context, root fspath.Abs, manifest table) []fspath.Abs {
	var members []fspath.Abs
	for _, pattern := range globsOf(manifest, "members", root) {
		for _, dir := range expand(ctx, p.tree, pattern.base, pattern.parts) {
			switch {
			case dir == root || isExcluded(manifest, root, dir):
			case exists(p.tree, dir.Child(manifestName)):
				p.addProject(ctx, dir)
				members = append(members, dir)
			case !strings.HasPrefix(dir.Base(), "."):
				p.addBareDirectory(dir)
			}
		}
	}
	return lists.Union(members)
}

// A glob is an entry of a uv workspace's members or exclude.
type glob struct {
	// base is the directory that parts start from.
	base  fspath.Abs
	parts []string
}

func globsOf(manifest table, key string, root fspath.Abs) []glob {
	return lists.Map(stringsIn(manifest.Get("tool", "uv", "workspace", key)), func(written string) glob {
		g := glob{base: root}
		if path.IsAbs(written) {
			g.base = fspath.Top
		}
		for part := range strings.SplitSeq(path.Clean(written), "/") {
			switch part {
			case "", ".":
			case "..":
				g.base = g.base.Dir()
			default:
				g.parts = append(g.parts, part)
			}
		}
		return g
	})
}

func isExcluded(manifest table, root, dir fspath.Abs) bool {
	return slices.ContainsFunc(globsOf(manifest, "exclude", root), matching(dir))
}

// matching tests globs against one directory. Here, unlike in a search, a wildcard can match a slash.
func matching(dir fspath.Abs) func(glob) bool {
	return func(g glob) bool {
		relative, below := g.base.Rel(dir)
		return below && matches(strings.Join(g.parts, "/"), string(relative))
	}
}

// matches reads a pattern as uv does. A bad one matches nothing, and uv will say what is wrong with it.
func matches(pattern, name string) bool {
	matched, _ := regexp.MatchString("^"+globToken.ReplaceAllStringFunc(pattern, asRegexp)+"$", name)
	return matched
}

var globToken = regexp.MustCompile(`\*\*/|\[!?.[^\]]*\]|.`)

func asRegexp(token string) string {
	switch {
	case token == "**/":
		return "(?:.*/)?"
	case token == "*":
		return ".*"
	case token == "?":
		return "."
	case strings.HasPrefix(token, "[!"):
		return "[^" + regexp.QuoteMeta(token[2:len(token)-1]) + "]"
	case strings.HasPrefix(token, "[") && len(token) > 1:
		return "[" + regexp.QuoteMeta(token[1:len(token)-1]) + "]"
	}
	return regexp.QuoteMeta(token)
}

// expand returns the directories below dir, and the symlinks, that a glob's parts lead to.
func expand(ctx context.Context, tree *vfs.Snapshot, dir fspath.Abs, parts []string) []fspath.Abs {
	if len(parts) == 0 {
		return []fspath.Abs{dir}
	}
	if ctx.Err() != nil {
		return nil
	}
	var found []fspath.Abs
	isRecursive := parts[0] == "**"
	if isRecursive && len(parts) > 1 {
		found = expand(ctx, tree, dir, parts[1:])
	}
	for _, entry := range tree.List(dir) {
		if (entry.IsDir || entry.IsLink) && matches(parts[0], entry.Path.Base()) && (!isRecursive || len(parts) == 1) {
			found = append(found, expand(ctx, tree, entry.Path, parts[1:])...)
		}
		if entry.IsDir && isRecursive {
			found = append(found, expand(ctx, tree, entry.Path, parts)...)
		}
	}
	return found
}
