package env

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/text"
)

// pathCall matches the calls by which an `import` line of a .pth file adds a literal directory. Lines that compute one are
// beyond us. The import hooks of editable installs add none, so pyright is as blind to them as we are.
var pathCall = regexp.MustCompile(`\b(site\.addsitedir\(|sys\.path\.append\(|sys\.path\.insert\(\s*0\s*,)` +
	`\s*r?(?:"(/[^"\\]*)"|'(/[^'\\]*)')\s*\)`)

// searchPath builds sys.path as Python's site module does.
type searchPath struct {
	seen  *observer
	paths []string
	// sites are the paths in which packages are installed.
	sites []string
}

// describe completes a layout with what its site directories hold.
func describe(seen *observer, l layout, c choice) *Env {
	s := &searchPath{seen: seen}
	// For a configured environment pyright reads only its own site directories, and puts them first.
	sites := l.sites
	if !c.configured {
		s.add(l.standard...)
		sites = slices.Concat(l.sites, l.shared)
	}
	for _, site := range sites {
		s.addSite(site)
	}
	s.add(l.standard...)

	env := &Env{Path: l.prefix, Version: l.version, Isolated: c.dir != "", SearchPaths: s.paths}
	installed := slices.Concat(sites, l.standard)
	if env.Isolated && !c.holdsRoot {
		installed = append(installed, l.prefix) // Pip keeps its editable clones in there.
	}
	for i, dir := range installed {
		installed[i] = physical(dir)
	}
	for _, path := range s.paths {
		if name := filepath.Base(path); name == sitePackages || name == distPackages {
			s.sites = append(s.sites, path)
		} else if !slices.ContainsFunc(installed, func(dir string) bool { return within(dir, path) }) {
			env.Sources = append(env.Sources, path)
		}
	}
	env.Dependants = dependants(s.sites)
	env.Fingerprint = s.fingerprint(env)
	return env
}

// add appends the directories that exist and are new.
func (s *searchPath) add(dirs ...string) {
	for _, dir := range dirs {
		if s.seen.isDir(dir) && !slices.Contains(s.paths, physical(dir)) {
			s.paths = append(s.paths, physical(dir))
		}
	}
}

// addSite adds a directory and whatever its .pth files name. Their code is never run.
func (s *searchPath) addSite(dir string) {
	if !s.seen.isDir(dir) || slices.Contains(s.sites, physical(dir)) {
		return
	}
	s.sites = append(s.sites, physical(dir))
	s.add(dir)
	for _, entry := range s.seen.list(dir) {
		if name := entry.Name(); strings.HasSuffix(name, ".pth") && !strings.HasPrefix(name, ".") {
			for _, line := range text.PythonLines(strings.TrimPrefix(s.seen.text(filepath.Join(dir, name)), text.BOM)) {
				s.addLine(dir, line)
			}
		}
	}
}

func (s *searchPath) addLine(site, line string) {
	path := strings.TrimRight(line, " \t\r\n")
	switch {
	case path == "" || strings.HasPrefix(line, "#"):
	case strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t"):
		for _, call := range pathCall.FindAllStringSubmatch(line, -1) {
			s.addCalled(call[1], call[2]+call[3])
		}
	case filepath.IsAbs(path):
		s.add(filepath.Clean(path))
	default:
		s.add(filepath.Join(site, path))
	}
}

func (s *searchPath) addCalled(function, dir string) {
	switch {
	case strings.Contains(function, "addsitedir"):
		s.addSite(dir)
	case strings.Contains(function, "append"):
		s.add(dir)
	case s.seen.isDir(dir):
		others := slices.DeleteFunc(s.paths, func(path string) bool { return path == physical(dir) })
		s.paths = slices.Insert(others, 0, physical(dir))
	}
}

// fingerprint sums up the environment and the top level of its site directories. Running Python, which writes
// __pycache__ directories, must not change it.
func (s *searchPath) fingerprint(env *Env) string {
	sum := sha256.New()
	note := func(values ...any) { sum.Write(fmt.Appendln(nil, values...)) }
	note(env.Path, env.Version, env.SearchPaths)
	slices.Sort(s.sites)
	for _, site := range slices.Compact(s.sites) {
		for _, entry := range s.seen.list(site) {
			name, path := entry.Name(), filepath.Join(site, entry.Name())
			switch {
			case name == "__pycache__":
			case !entry.IsDir():
				// A module or a .pth file can be edited in place, unknown to its directory.
				if info := s.seen.stat(path); info != nil && !info.IsDir() {
					note(name, info.Size(), info.ModTime().UnixNano(), s.seen.text(path))
				} else {
					note(name, physical(path))
				}
			case strings.HasSuffix(name, "-info"):
				// Installers make this anew each time, even for the same version.
				if info := stat(path); info != nil {
					note(name, info.ModTime().UnixNano())
				}
			default:
				note(name)
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}
