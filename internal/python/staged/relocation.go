package staged

import (
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
)

// relocation implements env.Relocation for one side in one mirror.
type relocation struct {
	side *Side
	// mirror is the directory that stands for "/".
	mirror fspath.Abs
}

func (r relocation) inMirror(path fspath.Abs) fspath.Abs { return r.mirror.Join(fspath.Rel(path)) }

func (r relocation) Path(path fspath.Abs) fspath.Abs {
	if r.side.Snapshot.Root().Contains(path) || r.side.files.HasDir(path) {
		return r.inMirror(path)
	}
	return path
}

// Text takes a path to start a quoted string, a value or an item of a list, so that the root /app leaves "src/app" alone.
func (r relocation) Text(content string) string {
	root := regexp.MustCompile(`(?m)(^|["'=:,\s])(` + regexp.QuoteMeta(r.side.Snapshot.Root().OS()) + `(?:$|[/"':,\s]))`)
	return root.ReplaceAllString(content, "${1}"+strings.ReplaceAll(r.mirror.OS(), "$", "$$")+"${2}")
}
