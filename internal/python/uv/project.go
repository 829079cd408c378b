package uv

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/python/requirements"
	"shadowlens/internal/vfs"
)

const (
	lockName     = "uv.lock"
	manifestName = "pyproject.toml"
	settingsName = "uv.toml"
	pinName      = ".python-version"
	pinsName     = ".python-versions"
)

// localSourceLine matches where uv records that a locked package lies in a directory.
var localSourceLine = regexp.MustCompile(`\nsource = \{ (?:directory|editable|virtual) = "([^"]*)"`)

// lockedProject is what uv reads to judge one lock, on one side of a patch. It is a project with its members, or a script.
type lockedProject struct {
	tree    *vfs.Snapshot
	environ []string
	lock    fspath.Abs
	// inputs holds the text of each file that has a bearing on the lock.
	inputs map[fspath.Abs]string

	// manifests holds the pyproject.toml of the project, its members and its path dependencies, by directory.
	manifests map[fspath.Abs]table
	// members holds the directories of the project and of its own members.
	members []fspath.Abs
	// script is the inline metadata of a script, or nil.
	script table
	// settings holds each uv.toml that is in force, by path.
	settings map[fspath.Abs]table
	// ignores holds the rules, and placeholders the files, by which uv judges a member that has no manifest.
	ignores      map[fspath.Abs]string
	placeholders []fspath.Abs
	// pin is the Python that the project asks for.
	pin pin

	// defect says what uv would reject the project for, if that showed while it was read.
	defect string
	// obstacle says why a copy cannot stand for the project, if that showed while it was read.
	obstacle string
}

// load reads all that belongs to a lock. It returns nil if uv would not look for that lock.
func load(ctx context.Context, tree *vfs.Snapshot, environ []string, lock fspath.Abs) *lockedProject {
	p := &lockedProject{
		tree: tree, environ: environ, lock: lock,
		inputs: map[fspath.Abs]string{}, ignores: map[fspath.Abs]string{},
		manifests: map[fspath.Abs]table{}, settings: map[fspath.Abs]table{},
	}
	if !p.isScript() && WorkspaceRoot(tree, p.dir()) != p.dir() {
		return nil // Uv never opens a member's own lock.
	}
	lockText, _ := p.read(lock)
	if _, found := p.read(p.subject()); !found {
		p.defect = fmt.Sprintf("%s has no %s beside it", lock.Base(), p.subject().Base())
	}
	if p.isScript() {
		p.addScript(ctx)
	} else {
		p.addProject(ctx, p.dir())
		p.pin = p.findPin()
	}
	p.addSettings()
	// The lock also names the directories that a requirement gives as URLs, which are not followed.
	for _, source := range localSourceLine.FindAllStringSubmatch(lockText, -1) {
		p.read(p.dir().Resolve(source[1]).Child(manifestName))
	}
	return p
}

func (p *lockedProject) dir() fspath.Abs { return p.lock.Dir() }

func (p *lockedProject) isScript() bool { return p.lock.Base() != lockName }

// subject returns the file that the lock is made from: a pyproject.toml or a script.
func (p *lockedProject) subject() fspath.Abs {
	if p.isScript() {
		return fspath.Abs(strings.TrimSuffix(p.lock.OS(), scriptLockSuffix))
	}
	return p.dir().Child(manifestName)
}

func (p *lockedProject) hasInput(path fspath.Abs) bool {
	_, found := p.inputs[path]
	return found
}

func (p *lockedProject) isLocked() bool { return p != nil && p.hasInput(p.lock) }

func (p *lockedProject) name(path fspath.Abs) string { return p.tree.Root().Display(path) }

func (p *lockedProject) directories() []fspath.Abs { return slices.Sorted(maps.Keys(p.manifests)) }

// read returns a file's text, and counts the file among the inputs.
func (p *lockedProject) read(path fspath.Abs) (content string, found bool) {
	data, err := p.tree.Read(path)
	switch {
	case err == nil:
		p.inputs[path] = string(data)
	case !osutil.IsMissing(err):
		p.obstacle = cmp.Or(p.obstacle, p.name(path)+" cannot be read")
	}
	return string(data), err == nil
}

// readTable returns nil for a file that is absent, or is not TOML. The latter is a defect.
func (p *lockedProject) readTable(path fspath.Abs) table {
	content, found := p.read(path)
	if !found {
		return nil
	}
	parsed := tomlfile.Parse(content)
	if parsed == nil {
		p.defect = cmp.Or(p.defect, p.name(path)+" is not valid TOML")
	}
	return parsed
}

// peek reads a file that may prove to have no bearing on the lock. It returns nil for one that is absent or broken.
func peek(tree *vfs.Snapshot, path fspath.Abs) table {
	data, err := tree.Read(path)
	if err != nil {
		return nil
	}
	return tomlfile.Parse(string(data))
}

func exists(tree *vfs.Snapshot, path fspath.Abs) bool {
	_, err := tree.Read(path)
	return !osutil.IsMissing(err)
}

// addProject reads the manifest in dir, and those of its members and path dependencies.
func (p *lockedProject) addProject(ctx context.Context, dir fspath.Abs) {
	if p.manifests[dir] != nil {
		return
	}
	manifest := p.readTable(dir.Child(manifestName))
	if manifest == nil {
		return
	}
	p.manifests[dir] = manifest
	members := p.addMembers(ctx, dir, manifest)
	if dir.Child(manifestName) == p.subject() {
		p.members = slices.Concat([]fspath.Abs{dir}, members)
	}
	p.addPathDependencies(ctx, dir, manifest)
}

// addPathDependencies reads the projects that a manifest in dir takes from a path.
func (p *lockedProject) addPathDependencies(ctx context.Context, dir fspath.Abs, manifest table) {
	for _, source := range sourcesOf(manifest.Table("tool", "uv")) {
		written := source.Text("path")
		if written == "" {
			continue
		}
		dependency := dir.Resolve(written)
		p.addProject(ctx, dependency)
		if p.manifests[dependency]["project"] == nil && p.isBuildable(dependency) {
			p.obstacle = cmp.Or(p.obstacle, p.name(dependency)+" has no [project] table, so only a build can tell its metadata")
		}
		// A dependency inherits the sources of the uv workspace that it is a member of.
		p.addProject(ctx, WorkspaceRoot(p.tree, dependency))
	}
}

func (p *lockedProject) isBuildable(dir fspath.Abs) bool {
	return slices.ContainsFunc([]string{manifestName, "setup.py", "setup.cfg"}, func(name string) bool {
		_, found := p.read(dir.Child(name))
		return found
	})
}

// source is one entry of tool.uv.sources.
type source struct {
	table
	name string
}

func sourcesOf(settings table) []source {
	var sources []source
	byName := settings.Table("sources")
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, entry := range tablesIn(byName[name]) {
			sources = append(sources, source{entry, requirements.Normalize(name)})
		}
	}
	return sources
}

func packageName(manifest table) string {
	return requirements.Normalize(manifest.Text("project", "name"))
}
