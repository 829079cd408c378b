package env

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
	seen  *observer
	paths []fspath.Abs
	// sites are the paths in which packages are installed.
	sites []fspath.Abs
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

	env := &Env{Path: l.prefix.OS(), Version: l.version, Isolated: c.dir != ""}
	installed := slices.Concat(sites, l.standard)
	if env.Isolated && !c.holdsRoot {
		installed = append(installed, l.prefix) // Pip keeps its editable clones in there.
	}
	for _, path := range s.paths {
		env.SearchPaths = append(env.SearchPaths, path.OS())
		if isSite(path) {
			s.sites = append(s.sites, path)
		} else if !slices.ContainsFunc(installed, func(dir fspath.Abs) bool { return osutil.RealPath(dir).Contains(path) }) {
			env.Sources = append(env.Sources, path.OS())
		}
	}
	env.Dependants = dependants(s.sites)
	s.listSites(env)
	return env
}

func isSite(dir fspath.Abs) bool { return dir.Base() == sitePackages || dir.Base() == distPackages }

// add appends the directories that exist and are new.
func (s *searchPath) add(dirs ...fspath.Abs) {
	for _, dir := range dirs {
		if resolved := s.seen.realDir(dir); resolved != "" && !slices.Contains(s.paths, resolved) {
			s.paths = append(s.paths, resolved)
		}
	}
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
	case strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t"):
		for _, call := range pathCall.FindAllStringSubmatch(line, -1) {
			s.addCalled(call[1], fspath.FromOS(call[2]+call[3]))
		}
	default:
		s.add(site.Resolve(path))
	}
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

// listSites sets the environment's packages and fingerprint from the top level of its site directories.
// Running Python, which writes __pycache__ directories, must not change the fingerprint.
func (s *searchPath) listSites(env *Env) {
	env.packages = map[string][]fspath.Abs{}
	sum := sha256.New()
	hash := func(values ...any) { sum.Write(fmt.Appendln(nil, values...)) }
	hash(env.Path, env.Version, env.SearchPaths)
	slices.Sort(s.sites)
	for _, site := range slices.Compact(s.sites) {
		for _, entry := range s.seen.list(site) {
			name := entry.Name()
			path := site.Child(name)
			switch {
			case name == "__pycache__":
			case !osutil.IsDir(path):
				// A module or a .pth file can be edited in place, which does not change its directory.
				stamp := s.seen.stamp(path)
				hash(name, stamp.Size, stamp.Modified, s.seen.text(path))
			case entry.IsDir() && strings.HasSuffix(name, "-info"):
				// Installers make this directory anew each time, even for the same version.
				stamp, _ := osutil.Stat(path)
				hash(name, stamp.Modified)
			default:
				hash(name)
				if !entry.IsDir() {
					hash(s.seen.realDir(path))
				}
				if isSite(site) {
					env.packages[name] = append(env.packages[name], path)
				}
			}
		}
	}
	env.Fingerprint = hex.EncodeToString(sum.Sum(nil))
}
