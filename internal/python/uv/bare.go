package uv

import (
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// maxBareFiles bounds the copy of a directory without a manifest. The files nearest to its top are taken.
const maxBareFiles = 1000

var excludesFileLine = regexp.MustCompile(`(?im)^\s*excludesfile\s*=\s*"?\s*(\S+?)\s*"?\s*$`)

func isIgnoreFile(path fspath.Abs) bool {
	return path.Base() == ".gitignore" || path.Base() == ".ignore"
}

// addBareDirectory takes a directory that is listed as a member and has no manifest. Uv rejects it, unless git ignores
// all that it holds. So that uv can tell, the copy gets the ignore rules, and a placeholder for each file.
func (p *lockedProject) addBareDirectory(dir fspath.Abs) {
	files := 0
	for queue := p.tree.List(dir); len(queue) > 0 && files < maxBareFiles; queue = queue[1:] {
		switch entry := queue[0]; {
		case entry.IsDir:
			queue = append(queue, p.tree.List(entry.Path)...)
		case isIgnoreFile(entry.Path):
			p.addIgnoreFile(entry.Path)
		case !entry.IsLink || !osutil.IsDir(entry.Path):
			p.placeholders = append(p.placeholders, entry.Path)
			files++
		}
	}
	for above := range dir.Dir().Ancestors() {
		p.addIgnoreFile(above.Child(".gitignore"))
		p.addIgnoreFile(above.Child(".ignore"))
		if git := above.Child(".git"); osutil.Exists(git) {
			// This also makes a repository of the copy, without which no .gitignore counts.
			p.ignores[git.Join("info/exclude")], _ = p.read(git.Join("info/exclude"))
		}
	}
	p.ignores[p.configHome().Join("git/ignore")], _ = p.read(p.globalIgnoreFile())
}

func (p *lockedProject) addIgnoreFile(path fspath.Abs) {
	if content, found := p.read(path); found {
		p.ignores[path] = content
	}
}

// globalIgnoreFile finds the user's ignore rules as uv does, which reads git's settings only for this one line.
func (p *lockedProject) globalIgnoreFile() fspath.Abs {
	home := fspath.Top.Resolve(config.Home(p.environ))
	for _, settings := range []fspath.Abs{home.Child(".gitconfig"), p.configHome().Join("git/config")} {
		content, _ := p.tree.Read(settings) // A file that is absent names none.
		if line := excludesFileLine.FindSubmatch(content); line != nil {
			return home.Resolve(strings.TrimPrefix(string(line[1]), "~/"))
		}
	}
	return p.configHome().Join("git/ignore")
}
