package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// sortSearchPaths puts each search path under Libraries or ImportRoots.
func (c *Config) sortSearchPaths(tree Tree) {
	s, root := c.settings, c.ProjectRoot.OS()
	var paths []string
	for _, e := range slices.Concat([]environment{s.defaults}, s.environs) {
		if e.root != "" {
			paths = append(paths, e.root)
		}
		paths = append(paths, e.extraPaths...)
	}
	// Pyright decides on src for itself, and sees in the mirror what it would see in the workspace.
	paths = append(paths, filepath.Join(root, "src"), cmp.Or(s.stubPath, filepath.Join(root, "typings")))

	c.ImportRoots = []string{root}
	for _, path := range paths {
		if leadsIntoPackages(tree, fspath.FromOS(path)) {
			c.Libraries = appendNew(c.Libraries, path)
			continue
		}
		fixed, wild := splitPattern(path)
		c.ImportRoots = appendNew(c.ImportRoots, fixed)
		if len(wild) > 0 {
			c.importGlobs = append(c.importGlobs, newSpec(path))
		}
	}
	if s.typeshedPath != "" {
		c.Libraries = appendNew(c.Libraries, s.typeshedPath)
	}
}

// leadsIntoPackages reports whether a path leads into installed packages.
// The directories that it shares with the workspace do not count: a project checked out inside an environment is still source.
func leadsIntoPackages(tree Tree, path fspath.Abs) bool {
	exists := func(file fspath.Abs) bool {
		_, err := tree.Read(file)
		return err == nil
	}
	for dir := range path.Ancestors() {
		switch {
		case dir.Contains(tree.Root()):
			return false
		case slices.Contains([]string{"site-packages", "dist-packages", "node_modules"}, dir.Base()):
			return true
		case strings.ContainsAny(string(dir), wildcards):
		case exists(dir.Child("pyvenv.cfg")) || exists(dir.Join("conda-meta/history")):
			return true
		}
	}
	return false
}

// MirrorFiles returns, by real path, what a mirror must hold: a pyrightconfig.json in ProjectRoot with any extends chain
// folded in, and the dialect's data files. mirrored gives the place of a real path in the mirror.
//
// It leaves out venvPath and venv: through them an editable install would lead pyright back to the real files.
func (c *Config) MirrorFiles(mirrored func(fspath.Abs) fspath.Abs) (map[fspath.Abs][]byte, error) {
	s := c.settings
	// place says where pyright should look for a search path: in place for a library, and otherwise in the mirror.
	place := func(path string) string {
		if slices.Contains(c.Libraries, path) {
			return path
		}
		return mirrored(fspath.FromOS(path)).OS()
	}
	out := s.defaults.generate(place)
	out["typeCheckingMode"] = s.mode
	out["defineConstant"] = s.constants
	for key, on := range s.switches {
		out[key] = on
	}
	for key, path := range s.dataFiles {
		out[key] = mirrored(fspath.FromOS(path)).OS()
	}
	patternsByKey := map[string][]string{"include": s.include, "exclude": s.exclude, "ignore": s.ignore, "strict": s.strict}
	for key, patterns := range patternsByKey {
		// Pyright ignores most absolute patterns, and a relative one means the same in the mirror.
		out[key] = lists.Map(patterns, func(pattern string) string { return "./" + string(c.ProjectRoot.RelTo(fspath.FromOS(pattern))) })
	}
	out["executionEnvironments"] = lists.Map(s.environs, func(e environment) table { return e.generate(place) })
	if s.stubPath != "" {
		out["stubPath"] = place(s.stubPath)
	}
	if s.typeshedPath != "" {
		out["typeshedPath"] = s.typeshedPath
	}

	files := maps.Clone(c.data)
	var err error
	files[c.ProjectRoot.Child(jsonName)], err = json.MarshalIndent(out, "", "  ")
	return files, err
}

func (e environment) generate(place func(string) string) table {
	out := maps.Clone(e.rules)
	if e.root != "" {
		out["root"] = place(e.root)
	}
	if e.extraPaths != nil {
		out["extraPaths"] = lists.Map(e.extraPaths, place)
	}
	if e.pythonVersion != "" {
		out["pythonVersion"] = e.pythonVersion
	}
	if e.pythonPlatform != nil {
		out["pythonPlatform"] = *e.pythonPlatform
	}
	return out
}
