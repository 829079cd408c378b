package env

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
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

// describe completes a layout with what its site directories hold.
func describe(seen *observer, l layout, c choice) *Env {
	env := &Env{Path: l.prefix.OS(), Reason: c.reason, Version: l.version, Isolated: c.dir != ""}
	env.Bin, env.Python = findPrograms(seen, l.prefix, c.python)
	s := &searchPath{seen: seen, root: c.root}
	for _, dir := range slices.Concat(l.sites, l.shared, l.standard) {
		s.installed = append(s.installed, osutil.RealPath(dir))
	}
	if env.Isolated && !osutil.RealPath(l.prefix).Contains(c.root) {
		s.installed = append(s.installed, osutil.RealPath(l.prefix)) // Pip keeps its editable clones in there.
	}

	// For a configured environment pyright reads only its own site directories, and puts them first.
	sites := l.sites
	if !c.configured {
		s.addPythonPath(c.pythonPath)
		env.PythonPath = slices.Clone(s.paths)
		s.add(l.standard...)
		sites = slices.Concat(l.sites, l.shared)
	}
	for _, site := range sites {
		s.addSite(site)
	}
	s.add(l.standard...)

	for _, path := range s.paths {
		env.SearchPaths = append(env.SearchPaths, path.OS())
		if isSite(path) {
			s.sites = append(s.sites, path)
		} else if !s.isInstalled(path) {
			env.Sources = append(env.Sources, path.OS())
		}
	}
	env.sites = lists.Union(s.sites)
	env.standard = lists.Map(l.standard, osutil.RealPath)
	for _, site := range env.sites {
		env.Links = append(env.Links, s.findLinks(site, site, 0)...)
	}
	env.containers = containers(env.sites, l.prefix, c.root)
	env.hasProject = s.namesProject || len(env.Links) > 0
	env.isBare = !slices.ContainsFunc(sites, s.holdsPackages)
	distributions := readDistributions(env.sites)
	env.Dependants = dependants(distributions)
	env.versions = map[string]string{}
	for name, d := range distributions {
		env.versions[name] = d.version
		if d.origin != "" && s.root.Contains(d.origin) && !s.isInstalled(d.origin) {
			env.hasProject = true
			env.Own = lists.Union(env.Own, d.modules)
		}
	}
	s.listSites(env)
	return env
}

// containers returns the sites, the prefix, and the directories above them that lie in the prefix or the workspace.
// In those further up, and in the root, much else goes on.
func containers(sites []fspath.Abs, prefix, root fspath.Abs) (dirs []fspath.Abs) {
	if prefix == "" {
		return sites
	}
	resolved := osutil.RealPath(prefix)
	for _, start := range append(slices.Clone(sites), prefix) {
		for dir := range start.Ancestors() {
			if !dir.Contains(root) && (dir == start || resolved.Contains(dir) || root.Contains(dir)) {
				dirs = append(dirs, dir)
			}
		}
	}
	return lists.Union(dirs)
}

// findPrograms returns an environment's directory of programs, and its interpreter unless that is known.
func findPrograms(seen *observer, prefix, known fspath.Abs) (bin, python fspath.Abs) {
	if known != "" {
		return known.Dir(), known
	}
	if prefix == "" || seen.realDir(prefix.Child("bin")) == "" {
		return "", ""
	}
	bin = prefix.Child("bin")
	for _, name := range []string{"python", "python3"} {
		if seen.exists(bin.Child(name)) {
			return bin, bin.Child(name)
		}
	}
	return bin, ""
}

// seeded matches what the makers of environments put in a new one.
var seeded = regexp.MustCompile(`^(pip|setuptools|wheel|pkg_resources|_distutils_hack|distutils|_virtualenv|__pycache__|README)([-.]|$)`)

func (s *searchPath) holdsPackages(site fspath.Abs) bool {
	return slices.ContainsFunc(s.seen.list(site), func(entry fs.DirEntry) bool { return !seeded.MatchString(entry.Name()) })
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

// listSites sets the environment's packages and fingerprint from the top level of its site directories.
// Running Python, which writes __pycache__ directories, must not change the fingerprint.
func (s *searchPath) listSites(env *Env) {
	env.packages = map[string][]fspath.Abs{}
	sum := sha256.New()
	hash := func(values ...any) { sum.Write(fmt.Appendln(nil, values...)) }
	hash(env.Path, env.Version, env.SearchPaths, env.Links)
	for _, archive := range s.archives {
		hash(s.seen.stamp(archive).Size, s.seen.stamp(archive).Modified)
	}
	for _, site := range env.sites {
		for _, entry := range s.seen.list(site) {
			name := entry.Name()
			path := site.Child(name)
			switch {
			case name == "__pycache__":
			case slices.ContainsFunc(env.Links, func(link Link) bool { return path.Contains(link.Path) }):
				hash(name) // An edit there is one to the workspace.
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
