package config

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
)

// A generator writes settings as the mirror's pyrightconfig.json, and notes in config each search path that it places.
type generator struct {
	tree     Tree
	mirrored func(path string) string
	config   *Config
}

// generate leaves out venvPath and venv: through them an editable install would lead pyright back to the real files.
func (g generator) generate(s *settings) ([]byte, error) {
	root := g.config.ProjectRoot
	g.config.ImportRoots = []string{root}

	out := g.environment(s.defaults)
	out["typeCheckingMode"] = s.mode
	out["defineConstant"] = s.constants
	for key, on := range s.switches {
		out[key] = on
	}
	lists := map[string][]string{"include": s.include, "exclude": s.exclude, "ignore": s.ignore, "strict": s.strict}
	for key, patterns := range lists {
		// Pyright ignores most absolute patterns, and a relative one means the same in the mirror.
		relative := make([]string, len(patterns))
		for i, pattern := range patterns {
			rel, err := filepath.Rel(root, pattern)
			if err != nil {
				return nil, err
			}
			relative[i] = "./" + rel
		}
		out[key] = relative
	}

	environs := make([]table, len(s.environs))
	for i, e := range s.environs {
		environs[i] = g.environment(e)
	}
	out["executionEnvironments"] = environs

	// Pyright decides on src for itself, and sees in the mirror what it would see in the workspace.
	g.place(filepath.Join(root, "src"))
	if s.stubPath == "" {
		g.place(filepath.Join(root, "typings"))
	} else {
		out["stubPath"] = g.place(s.stubPath)
	}
	if s.typeshedPath != "" {
		out["typeshedPath"] = s.typeshedPath
		g.config.Libraries = appendNew(g.config.Libraries, s.typeshedPath)
	}
	return json.MarshalIndent(out, "", "  ")
}

func (g generator) environment(e environment) table {
	out := maps.Clone(e.rules)
	if e.root != "" {
		out["root"] = g.place(e.root)
	}
	if e.extraPaths != nil {
		placed := make([]string, len(e.extraPaths))
		for i, path := range e.extraPaths {
			placed[i] = g.place(path)
		}
		out["extraPaths"] = placed
	}
	if e.pythonVersion != "" {
		out["pythonVersion"] = e.pythonVersion
	}
	if e.pythonPlatform != nil {
		out["pythonPlatform"] = *e.pythonPlatform
	}
	return out
}

// place returns where pyright should look for a real search path: in place for a library, else in the mirror.
func (g generator) place(path string) string {
	c := g.config
	if g.isLibrary(path) {
		c.Libraries = appendNew(c.Libraries, path)
		return path
	}
	fixed, wild := splitPattern(path)
	c.ImportRoots = appendNew(c.ImportRoots, fixed)
	if len(wild) > 0 {
		c.importGlobs = append(c.importGlobs, newSpec(path))
	}
	return g.mirrored(path)
}

// isLibrary reports whether path leads into installed packages. The directories that it shares with the workspace
// do not count: a project checked out inside an environment is still source.
func (g generator) isLibrary(path string) bool {
	for dir := range ancestors(path) {
		if within(dir, g.tree.Root()) {
			break
		}
		switch filepath.Base(dir) {
		case "site-packages", "dist-packages", "node_modules":
			return true
		}
		if !strings.ContainsAny(dir, wildcards) && (g.exists(dir, "pyvenv.cfg") || g.exists(dir, "conda-meta/history")) {
			return true
		}
	}
	return false
}

func (g generator) exists(dir, name string) bool {
	_, err := g.tree.Read(filepath.Join(dir, name))
	return err == nil
}
