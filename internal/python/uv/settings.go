package uv

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
)

// addSettings reads the settings that uv would find for the caller: the project's, the user's and the system's.
func (p *lockedProject) addSettings() {
	if named := p.namedSettingsFile(); named != "" {
		if !exists(p.tree, named) {
			p.defect = cmp.Or(p.defect, "UV_CONFIG_FILE names "+p.name(named)+", which does not exist")
		}
		p.addSettingsFile(named)
		return
	}
	if p.isOn("UV_NO_CONFIG") {
		return
	}
	p.addProjectSettings()
	p.addSettingsFile(p.configHome().Join("uv/" + settingsName))
	if system := p.systemSettingsFile(); system != "" {
		p.addSettingsFile(system)
	}
}

func (p *lockedProject) addSettingsFile(path fspath.Abs) {
	if settings := p.readTable(path); settings != nil {
		p.settings[path] = settings
	}
}

// addProjectSettings finds the nearest uv.toml or [tool.uv]. The copy has those from above as a uv.toml of its own,
// since its manifest may gain a [tool.uv], which would end uv's search.
func (p *lockedProject) addProjectSettings() {
	own := p.dir().Child(settingsName)
	for dir := range p.enclosingRoot().Ancestors() {
		if settings := p.readTable(dir.Child(settingsName)); settings != nil {
			p.settings[own] = settings
			return
		}
		manifest := dir.Child(manifestName)
		settings := peek(p.tree, manifest).Table("tool", "uv")
		if settings == nil {
			continue
		}
		if manifest != p.subject() {
			p.inherit(settings)
		}
		return
	}
}

// enclosingRoot returns the root of the project that holds the lock, or the lock's directory if there is no such project.
func (p *lockedProject) enclosingRoot() fspath.Abs {
	for dir := range p.dir().Ancestors() {
		if exists(p.tree, dir.Child(manifestName)) {
			return WorkspaceRoot(p.tree, dir)
		}
	}
	return p.dir()
}

// inherit takes what another project's [tool.uv] passes on. The rest of that manifest has no bearing on the lock.
func (p *lockedProject) inherit(settings table) {
	for _, key := range []string{
		"build-backend", "conflicts", "default-groups", "dependency-groups", "dev-dependencies", "environments", "managed",
		"minimum-libc-version", "package", "required-environments", "sources", "workspace",
	} {
		delete(settings, key)
	}
	p.settings[p.dir().Child(settingsName)] = settings
}

// namedSettingsFile returns the file that takes the place of all others, if the caller names one.
func (p *lockedProject) namedSettingsFile() fspath.Abs {
	if named := config.Lookup(p.environ, "UV_CONFIG_FILE"); named != "" {
		return p.dir().Resolve(named)
	}
	return ""
}

func (p *lockedProject) configHome() fspath.Abs { return config.UserConfigDir(p.environ) }

// systemSettingsFile returns the first of the system's files that exists, or "" if uv reads none.
func (p *lockedProject) systemSettingsFile() fspath.Abs {
	if p.isOn("UV_NO_SYSTEM_CONFIG") {
		return ""
	}
	dirs := filepath.SplitList(cmp.Or(config.Lookup(p.environ, "XDG_CONFIG_DIRS"), "/etc/xdg"))
	for _, dir := range append(dirs, "/etc") {
		if path := p.dir().Resolve(dir).Join("uv/" + settingsName); exists(p.tree, path) {
			return path
		}
	}
	return ""
}

func (p *lockedProject) isOn(variable string) bool {
	return slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(config.Lookup(p.environ, variable)))
}

// settingsEnviron returns the variables that lead uv to the copies of the settings, and to no real ones.
func (p *lockedProject) settingsEnviron(to copyRoot) []string {
	environ := append(config.LockOptions(p.environ), "XDG_CONFIG_HOME="+to.path(p.configHome()).OS())
	if named := p.namedSettingsFile(); named != "" {
		return append(environ, "UV_CONFIG_FILE="+to.path(named).OS())
	}
	if p.isOn("UV_NO_CONFIG") {
		return append(environ, "UV_NO_CONFIG=1")
	}
	if system := p.systemSettingsFile(); system != "" {
		return append(environ, "XDG_CONFIG_DIRS="+to.path(system.Dir().Dir()).OS())
	}
	return append(environ, "UV_NO_SYSTEM_CONFIG=1")
}
