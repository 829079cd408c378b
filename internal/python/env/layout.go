package env

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const (
	sitePackages = "site-packages"
	distPackages = "dist-packages"
	venvConfig   = "pyvenv.cfg"
)

var (
	// libraryName matches the directory under lib that belongs to one Python, such as python3.12 or python3.13t.
	libraryName   = regexp.MustCompile(`^(?:python|pypy)(3\.\d+)t?$`)
	versionNumber = regexp.MustCompile(`^(\d+\.\d+)(\.\d+)?`)
	headerVersion = regexp.MustCompile(`#define PY_VERSION\s+"([^"]+)"`)
)

// layout is where an interpreter looks before it reads any .pth file. The directories need not exist.
type layout struct {
	prefix  fspath.Abs
	version string
	// standard holds the directories of the standard library.
	standard []fspath.Abs
	// sites are the environment's own site directories.
	// shared are the user's and the base installation's, if it sees them.
	sites, shared []fspath.Abs
}

// isEnvironment reports whether dir has a place for packages. A bare pyvenv.cfg or a conda prefix without Python has none.
func isEnvironment(dir fspath.Abs) bool {
	return osutil.IsDir(dir) && len(siteDirectories(newObserver(), dir, "")) > 0
}

// siteDirectories returns the site-packages under a prefix. Of several Pythons it takes the given version, else the newest.
func siteDirectories(seen *observer, prefix fspath.Abs, version string) (sites []fspath.Abs) {
	for _, lib := range []string{"lib64", "lib"} {
		var best fspath.Abs
		bestVersion := ""
		for _, entry := range seen.list(prefix.Child(lib)) {
			name := libraryName.FindStringSubmatch(entry.Name())
			site := prefix.Child(lib).Child(entry.Name()).Child(sitePackages)
			if name == nil || seen.realDir(site) == "" {
				continue
			}
			if name[1] == minorVersion(version) {
				best = site
				break
			}
			if compareNumbers(name[1], bestVersion) > 0 {
				best = site
				bestVersion = name[1]
			}
		}
		if best != "" {
			sites = append(sites, best)
		}
	}
	// Pyright also accepts these two, which is how a directory that holds only packages can be named as `venv`.
	for _, lib := range []string{"lib", "Lib"} {
		if site := prefix.Child(lib).Child(sitePackages); len(sites) == 0 && seen.realDir(site) != "" {
			sites = append(sites, site)
		}
	}
	return sites
}

// readLayout works out from files alone what the interpreter of a virtual or conda environment would do at start-up.
func readLayout(seen *observer, dir, userBase fspath.Abs) layout {
	settings := readVenvConfig(seen, dir)
	version := versionNumber.FindString(cmp.Or(settings["version_info"], settings["version"]))
	l := layout{prefix: dir, version: version, sites: siteDirectories(seen, dir, version)}
	if len(l.sites) == 0 {
		return l
	}
	library := l.sites[0].Dir().Base()
	name := libraryName.FindStringSubmatch(library)
	if name == nil {
		return l
	}
	l.version = cmp.Or(l.version, name[1])

	base, standard := findBase(seen, dir, absolute(settings["home"]), library)
	if base != "" {
		l.standard = []fspath.Abs{standard, standard.Child("lib-dynload")}
		// The base may have been upgraded in place since pyvenv.cfg was written.
		header := seen.text(base.Child("include").Child(library).Child("patchlevel.h"))
		if defined := headerVersion.FindStringSubmatch(header); defined != nil {
			l.version = cmp.Or(versionNumber.FindString(defined[1]), l.version)
		}
	}
	// Python includes the shared sites unless pyvenv.cfg says otherwise. A conda environment has no such file.
	if include, set := settings["include-system-site-packages"]; set && !strings.EqualFold(include, "true") {
		return l
	}
	user := userSites(userBase, library)
	if len(settings) == 0 {
		l.sites = slices.Concat(user, l.sites)
	} else {
		l.shared = slices.Concat(user, baseSites(seen, base, standard))
	}
	return l
}

func readVenvConfig(seen *observer, dir fspath.Abs) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(seen.text(dir.Child(venvConfig))) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
	}
	return settings
}

// findBase returns the prefix and the standard library of the installation behind an environment. Like Python, it looks
// for os.py upwards from the real executable.
func findBase(seen *observer, dir, home fspath.Abs, library string) (base, standard fspath.Abs) {
	seen.stamp(dir.Join("bin/python"))
	executables := []fspath.Abs{osutil.RealPath(dir.Join("bin/python"))}
	if home != "" {
		// A copied executable leads nowhere, and home may hold only a link to the real one.
		if osutil.RealPath(dir).Contains(executables[0]) {
			executables = nil
		}
		executables = append(executables, osutil.RealPath(home.Child(library)), osutil.RealPath(home.Child("python3")))
	}
	for _, executable := range executables {
		for base = executable.Dir(); base != base.Dir(); base = base.Dir() {
			for _, lib := range []string{"lib", "lib64"} {
				standard = base.Child(lib).Child(library)
				if seen.exists(standard.Child("os.py")) {
					return base, standard
				}
			}
		}
	}
	return "", ""
}

// baseSites returns the site directories of a base installation, in the order of its own site.py, which distributions patch.
func baseSites(seen *observer, base, standard fspath.Abs) []fspath.Abs {
	if base == "" {
		return nil
	}
	under := func(lib fspath.Rel, name string) fspath.Abs { return base.Join(lib).Child(standard.Base()).Child(name) }
	sites := []fspath.Abs{standard.Child(sitePackages), under("lib", sitePackages)}
	switch script := seen.text(standard.Child("site.py")); {
	case strings.Contains(script, distPackages): // Debian
		return append(sites, under("local/lib", distPackages), base.Join("lib/python3/"+distPackages), standard.Child(distPackages))
	case strings.Contains(script, "RPM_BUILD_ROOT"): // Fedora
		return slices.Insert(sites, 0, under("local/lib64", sitePackages), under("local/lib", sitePackages))
	}
	return sites
}

// userSites returns where `pip install --user` may have put packages. The second place is that of macOS framework builds.
func userSites(userBase fspath.Abs, library string) []fspath.Abs {
	if userBase == "" {
		return nil
	}
	return []fspath.Abs{
		userBase.Child("lib").Child(library).Child(sitePackages),
		userBase.Dir().Join("Library/Python").Child(strings.TrimPrefix(library, "python")).Join("lib/python/" + sitePackages),
	}
}

// minorVersion cuts "3.12.4" to "3.12".
func minorVersion(version string) string {
	if parts := versionNumber.FindStringSubmatch(version); parts != nil {
		return parts[1]
	}
	return ""
}
