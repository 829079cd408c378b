package uv

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/base/tomlfile"
)

const (
	// scriptLockSuffix makes the name of a script's lock from the script's.
	scriptLockSuffix = ".lock"
	// The inline metadata of PEP 723 stands between these two lines.
	scriptOpening = "# /// script"
	scriptClosing = "# ///"
)

func lockOfScript(script fspath.Abs) fspath.Abs { return script + scriptLockSuffix }

// addScript reads the script's inline metadata. A script without any has no requirements.
func (p *lockedProject) addScript(ctx context.Context) {
	content, isClosed := inlineMetadata(p.inputs[p.subject()])
	metadata := tomlfile.Parse(content)
	if !isClosed || metadata == nil {
		p.defect = cmp.Or(p.defect, "the inline metadata of "+p.name(p.subject())+" is not one closed block of TOML")
		return
	}
	p.script = metadata
	p.addPathDependencies(ctx, p.dir(), metadata)
}

// inlineMetadata returns the TOML in a script's block of metadata, and whether the block is well formed.
func inlineMetadata(script string) (content string, isClosed bool) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(script, text.BOM), "\r\n", "\n"), "\n")
	start := slices.Index(lines, scriptOpening)
	if start < 0 {
		return "", true
	}
	var block []string
	for _, line := range lines[start+1:] {
		if line != "#" && !strings.HasPrefix(line, "# ") {
			break
		}
		if line == scriptClosing {
			content = strings.Join(block, "\n")
			isClosed = true
		}
		block = append(block, strings.TrimPrefix(line[1:], " "))
	}
	return content, isClosed
}

// asScript returns a script that holds some metadata, and no code.
func asScript(metadata string) string {
	return scriptOpening + "\n# " + strings.ReplaceAll(metadata, "\n", "\n# ") + "\n" + scriptClosing + "\n"
}
