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
)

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
