package env

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

// pathCall matches the calls by which an `import` line of a .pth file adds a literal directory. A computed one is missed.
// The import hooks of editable installs add no directory, so pyright does not see them either.
var pathCall = regexp.MustCompile(`\b(site\.addsitedir\(|sys\.path\.append\(|sys\.path\.insert\(\s*0\s*,)` +
	`\s*r?(?:"(/[^"\\]*)"|'(/[^'\\]*)')\s*\)`)

// searchPath builds sys.path as Python's site module does.
type searchPath struct {
	seen *observer
	root fspath.Abs
	// installed are the directories that hold no source tree.
	installed []fspath.Abs
	paths     []fspath.Abs
	// sites are the paths in which packages are installed.
	sites []fspath.Abs
	// archives are the zip files among the paths.
	archives []fspath.Abs
	// namesProject says that a .pth file names a directory of the workspace.
	namesProject bool
}

func isSite(dir fspath.Abs) bool { return dir.Base() == sitePackages || dir.Base() == distPackages }

func (s *searchPath) isInstalled(path fspath.Abs) bool {
	return slices.ContainsFunc(s.installed, func(dir fspath.Abs) bool { return dir.Contains(path) })
}

func (s *searchPath) addPythonPath(entries string) {
	for entry := range strings.SplitSeq(entries, "\x00") {
		if entry == "" {
			continue
		}
		dir := osutil.RealPath(fspath.FromOS(entry))
		s.add(fspath.FromOS(entry))
		// What `pip install --target` has filled is no source tree, and may be too large to mirror.
		if !s.root.Contains(dir) && slices.ContainsFunc(newObserver().list(dir), isDistribution) {
			s.installed = append(s.installed, dir)
			s.sites = append(s.sites, dir)
		}
	}
}

// add appends the entries that are new, and that pyright can read.
func (s *searchPath) add(entries ...fspath.Abs) {
	for _, entry := range entries {
		if resolved := s.resolve(entry); resolved != "" && !slices.Contains(s.paths, resolved) {
			s.paths = append(s.paths, resolved)
		}
	}
}

// resolve returns the real path of an entry of sys.path, or "" if nothing can be imported from there.
func (s *searchPath) resolve(entry fspath.Abs) fspath.Abs {
	if dir := s.seen.realDir(entry); dir != "" {
		return dir
	}
	resolved := osutil.RealPath(entry)
	for file := range resolved.Ancestors() {
		if slices.Contains([]string{".zip", ".egg", ".jar"}, file.Ext()) && s.seen.exists(file) && osutil.IsRegular(file) {
			s.installed = append(s.installed, file)
			s.archives = append(s.archives, file)
			return resolved
		}
	}
	if s.root.Contains(resolved) && !s.isInstalled(resolved) && !osutil.Exists(resolved) {
		return resolved // a patch may create it
	}
	return ""
}

// addSite adds a directory and whatever its .pth files name. Their code is never run.
func (s *searchPath) addSite(dir fspath.Abs) {
	resolved := s.seen.realDir(dir)
	if resolved == "" || slices.Contains(s.sites, resolved) {
		return
	}
	s.sites = append(s.sites, resolved)
	s.add(dir)
	for _, entry := range s.seen.list(dir) {
		if name := entry.Name(); strings.HasSuffix(name, ".pth") && !strings.HasPrefix(name, ".") {
			for _, line := range text.PythonLines(strings.TrimPrefix(s.seen.text(dir.Child(name)), text.BOM)) {
				s.addLine(dir, line)
			}
		}
	}
}

func (s *searchPath) addLine(site fspath.Abs, line string) {
	path := strings.TrimRight(line, " \t\r\n")
	switch {
	case path == "" || strings.HasPrefix(line, "#"):
	case isCodeLine(line):
		for _, call := range pathCall.FindAllStringSubmatch(line, -1) {
			s.addCalled(call[1], fspath.FromOS(call[2]+call[3]))
		}
	default:
		dir := osutil.RealPath(site.Resolve(path))
		s.namesProject = s.namesProject || s.root.Contains(dir) && !s.isInstalled(dir)
		s.add(site.Resolve(path))
	}
}

// isCodeLine reports whether Python runs a line of a .pth file, and does not take it for a path.
func isCodeLine(line string) bool {
	return strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t")
}

// addCalled does what one of the functions that pathCall matches would do with a directory.
func (s *searchPath) addCalled(function string, dir fspath.Abs) {
	switch resolved := s.seen.realDir(dir); {
	case strings.Contains(function, "addsitedir"):
		s.addSite(dir)
	case strings.Contains(function, "append"):
		s.add(dir)
	case resolved != "":
		others := slices.DeleteFunc(s.paths, func(path fspath.Abs) bool { return path == resolved })
		s.paths = slices.Insert(others, 0, resolved)
	}
}
