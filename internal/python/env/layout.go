package env

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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
	prefix, version string
	standard        []string
	// sites are the environment's own site directories; shared are the user's and the base installation's, if it sees them.
	sites, shared []string
}

// isEnvironment reports whether dir has a place for packages. A bare pyvenv.cfg or a conda prefix without Python has none.
func isEnvironment(dir string) bool {
	return exists(dir) && len(siteDirectories(newObserver(), dir, "")) > 0
}

// siteDirectories returns the site-packages under a prefix. Of several Pythons it takes the given version, else the newest.
func siteDirectories(seen *observer, prefix, version string) []string {
	var sites []string
	for _, lib := range []string{"lib64", "lib"} {
		best, bestVersion := "", ""
		for _, entry := range seen.list(filepath.Join(prefix, lib)) {
			name := libraryName.FindStringSubmatch(entry.Name())
			site := filepath.Join(prefix, lib, entry.Name(), sitePackages)
			if name == nil || !seen.isDir(site) {
				continue
			}
			if name[1] == minorVersion(version) {
				best = site
				break
			}
			if cmp.Or(len(name[1])-len(bestVersion), strings.Compare(name[1], bestVersion)) > 0 {
				best, bestVersion = site, name[1]
			}
		}
		if best != "" {
			sites = append(sites, best)
		}
	}
	// Pyright also accepts these two, which is how a directory that holds only packages can be named as `venv`.
	for _, lib := range []string{"lib", "Lib"} {
		if site := filepath.Join(prefix, lib, sitePackages); len(sites) == 0 && seen.isDir(site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// readLayout works out from files alone what the interpreter of a virtual or conda environment would do at start-up.
func readLayout(seen *observer, dir, userBase string) layout {
	settings := readVenvConfig(seen, dir)
	version := versionNumber.FindString(cmp.Or(settings["version_info"], settings["version"]))
	l := layout{prefix: dir, version: version, sites: siteDirectories(seen, dir, version)}
	if len(l.sites) == 0 {
		return l
	}
	library := filepath.Base(filepath.Dir(l.sites[0]))
	name := libraryName.FindStringSubmatch(library)
	if name == nil {
		return l
	}
	l.version = cmp.Or(l.version, name[1])

	base, standard := findBase(seen, dir, settings["home"], library)
	if base != "" {
		l.standard = []string{standard, filepath.Join(standard, "lib-dynload")}
		// The base may have been upgraded in place since pyvenv.cfg was written.
		header := seen.text(filepath.Join(base, "include", library, "patchlevel.h"))
		if defined := headerVersion.FindStringSubmatch(header); defined != nil {
			l.version = cmp.Or(versionNumber.FindString(defined[1]), l.version)
		}
	}
	// Python's default is to include them, and a conda environment is not virtual at all.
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

func readVenvConfig(seen *observer, dir string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(seen.text(filepath.Join(dir, venvConfig))) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
	}
	return settings
}

// findBase returns the prefix and the standard library of the installation behind an environment. Like Python, it looks
// for os.py upwards from the real executable.
func findBase(seen *observer, dir, home, library string) (base, standard string) {
	executable := filepath.Join(dir, "bin", "python")
	seen.stat(executable)
	starts := []string{filepath.Dir(physical(executable))}
	if filepath.IsAbs(home) {
		// A copied executable leads nowhere, and home may hold only a link to the real one.
		if within(physical(dir), physical(executable)) {
			starts = nil
		}
		for _, name := range []string{library, "python3"} {
			starts = append(starts, filepath.Dir(physical(filepath.Join(home, name))))
		}
	}
	for _, start := range starts {
		for base = start; base != filepath.Dir(base); base = filepath.Dir(base) {
			for _, lib := range []string{"lib", "lib64"} {
				if standard = filepath.Join(base, lib, library); exists(filepath.Join(standard, "os.py")) {
					seen.stat(filepath.Join(standard, "os.py"))
					return base, standard
				}
			}
		}
	}
	return "", ""
}

// baseSites returns the site directories of a base installation, in the order of its own site.py, which distributions patch.
func baseSites(seen *observer, base, standard string) []string {
	if base == "" {
		return nil
	}
	library, site := filepath.Base(standard), seen.text(filepath.Join(standard, "site.py"))
	sites := []string{filepath.Join(standard, sitePackages), filepath.Join(base, "lib", library, sitePackages)}
	switch {
	case strings.Contains(site, distPackages): // Debian
		return append(sites, filepath.Join(base, "local", "lib", library, distPackages),
			filepath.Join(base, "lib", "python3", distPackages), filepath.Join(standard, distPackages))
	case strings.Contains(site, "RPM_BUILD_ROOT"): // Fedora
		return append([]string{
			filepath.Join(base, "local", "lib64", library, sitePackages), filepath.Join(base, "local", "lib", library, sitePackages),
		}, sites...)
	}
	return sites
}

// userSites returns where `pip install --user` may have put packages; the second place is that of macOS framework builds.
func userSites(userBase, library string) []string {
	if userBase == "" {
		return nil
	}
	return []string{
		filepath.Join(userBase, "lib", library, sitePackages),
		filepath.Join(filepath.Dir(userBase), "Library", "Python", strings.TrimPrefix(library, "python"), "lib", "python", sitePackages),
	}
}

// minorVersion cuts "3.12.4" to "3.12".
func minorVersion(version string) string {
	if parts := versionNumber.FindStringSubmatch(version); parts != nil {
		return parts[1]
	}
	return ""
}
