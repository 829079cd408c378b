package turn

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
	"shadowlens/internal/vfs"
)

// settingsPaths holds the paths that a tree's settings name: a base configuration, a script, a baseline, an import root.
// Any word counts, whatever its key, since a file that no checker reads only costs a check that ends at once.
type settingsPaths struct {
	project  project.Project
	snapshot *vfs.Snapshot
	// files holds those that exist, and that a scan passes over.
	files map[fspath.Abs]bool
	// readers holds, by path, the directories whose settings or environment name it, though it lies outside them.
	readers map[fspath.Abs][]fspath.Abs
}

var (
	plainWord  = regexp.MustCompile(`[\pL\pN_./*@+-]+`)
	quotedText = regexp.MustCompile(`"[^"\n]+"|'[^'\n]+'`)
)

func findSettingsPaths(p project.Project, snapshot *vfs.Snapshot) *settingsPaths {
	n := &settingsPaths{project: p, snapshot: snapshot, files: map[fspath.Abs]bool{}, readers: map[fspath.Abs][]fspath.Abs{}}
	n.addPlaces(p.Root)
	for _, file := range snapshot.Configs() {
		if snapshot.Owns(file) && p.Files.Covers(file.Base()) {
			n.follow(file, file.Dir(), map[fspath.Abs]bool{})
		}
		if snapshot.Owns(file) && p.Files.MarksProject(file.Base()) {
			n.addPlaces(file.Dir())
		}
	}
	for _, dir := range snapshot.Excluded() {
		n.addEditable(dir)
	}
	return n
}

func (n *settingsPaths) addPlaces(dir fspath.Abs) {
	for _, file := range glob(dir, n.project.Files.Places...) {
		n.add(file)
	}
}

// addEditable makes the directory around an environment a reader of the source trees that are installed there.
func (n *settingsPaths) addEditable(environment fspath.Abs) {
	for _, file := range glob(environment, n.project.Files.ImportPaths...) {
		content, _ := n.snapshot.Read(file) // Python passes over it too
		for line := range strings.Lines(string(content)) {
			if dir := file.Dir().Resolve(strings.TrimSpace(line)); !environment.Dir().Contains(dir) {
				n.readers[dir] = append(n.readers[dir], environment.Dir())
			}
		}
	}
}

// follow adds what a settings file names, and what the settings among those name in turn, for the directory that they govern.
func (n *settingsPaths) follow(settings, governed fspath.Abs, visited map[fspath.Abs]bool) {
	visited[settings] = true
	content, _ := n.snapshot.Read(settings) // a check reports settings that cannot be read
	for _, file := range pathsIn(string(content), settings.Dir()) {
		if visited[file] || !n.snapshot.Owns(file) {
			continue
		}
		if !governed.Contains(file) && !file.Contains(governed) {
			n.readers[file] = append(n.readers[file], governed)
		}
		if (n.add(file) || n.snapshot.Tree().Has(file)) && n.mayHoldSettings(file) {
			n.follow(file, governed, visited)
		}
	}
}

// add notes a file that a scan passes over and that a check may read. It reports whether the path is such a file.
func (n *settingsPaths) add(file fspath.Abs) bool {
	name := file.Base()
	if n.project.Files.Covers(name) || n.snapshot.Tree().Has(file) || !n.snapshot.Tree().HasDir(file.Dir()) {
		return false
	}
	info, err := os.Stat(file.OS())
	if err != nil || !info.Mode().IsRegular() || info.Size() > int64(n.project.Config.MaxChangedFileBytes) {
		return false
	}
	if n.project.Hides(n.project.Root, file) || n.project.Config.IsSecret(osutil.RealPath(file).Base()) {
		return false
	}
	n.files[file] = true
	return true
}

func (n *settingsPaths) mayHoldSettings(file fspath.Abs) bool {
	return slices.ContainsFunc(n.project.Files.Settings, func(name string) bool { return path.Ext(name) == file.Ext() })
}

// readersOf returns the directories whose settings name a file, or a directory that holds it.
func (n *settingsPaths) readersOf(file fspath.Abs) (dirs []fspath.Abs) {
	for named := range file.Ancestors() {
		dirs = append(dirs, n.readers[named]...)
	}
	return lists.Union(dirs)
}

// pathsIn takes each word and each quoted string of a text for a path from dir.
// A glob counts only within one directory that it names, as "bin/*" does.
func pathsIn(content string, dir fspath.Abs) (paths []fspath.Abs) {
	for _, word := range slices.Concat(plainWord.FindAllString(content, -1), quotedText.FindAllString(content, -1)) {
		word = strings.Trim(word, `"'`)
		written := dir.Resolve(word)
		if !strings.Contains(word, "*") {
			paths = append(paths, written)
		} else if written.Dir() != dir && dir.Contains(written) {
			paths = append(paths, glob(written.Dir(), written.Base())...)
		}
	}
	return paths
}

func glob(dir fspath.Abs, patterns ...string) (paths []fspath.Abs) {
	for _, pattern := range patterns {
		matches := osutil.Glob(dir, pattern) // a word need not be a pattern
		for _, match := range matches {
			paths = append(paths, dir.Resolve(match))
		}
	}
	return paths
}
