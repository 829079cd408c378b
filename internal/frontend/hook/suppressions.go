package hook

import (
	"fmt"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

// suppressionsIn describes each suppression once, though several workspaces may have seen it.
func (r *run) suppressionsIn(parts []*part) (lines []string) {
	for _, p := range parts {
		if p.result == nil {
			continue
		}
		for _, s := range p.result.Effect.Suppressions {
			// Settings that go with their whole directory have nothing left to silence.
			if path := p.Root.Join(s.File); p.nestedOf(s.File) == "" && osutil.IsDir(path.Dir()) {
				lines = append(lines, fmt.Sprintf("%s:%d %s", r.shown(path), s.Line, s.Text))
			}
		}
	}
	return lines
}

func (r *run) listSuppressions(all []string) string {
	listed := all[:min(len(all), maxProblems)]
	lines := append([]string{opening + "this turn added " + text.Counted(len(all), "suppression") + ":"}, lists.Map(listed, r.line)...)
	if rest := len(all) - len(listed); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return joined(lines...)
}
