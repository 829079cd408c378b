package uv

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
)

// absentBackend names a module that does not exist. Uv turns to the build backend, --no-build or not, whenever it cannot read
// a project's metadata itself, even for a mistyped requirement; so no copy names a backend that could run.
const absentBackend = "shadowlens_builds_nothing"

// emptyWorkspace is a manifest that ends uv's upward searches for a workspace and for settings.
const emptyWorkspace = "[tool.uv.workspace]\nmembers = []\n"

// copyRoot is a directory that holds each copied file under its whole absolute path, so that relative paths keep their meaning.
type copyRoot fspath.Abs

func (c copyRoot) path(original fspath.Abs) fspath.Abs {
	return fspath.Abs(c).Resolve("." + original.OS())
}

// stage writes a copy of the project's metadata, and nothing else of it. Its build backends must have been replaced.
func (p *lockedProject) stage(to copyRoot) error {
	files := maps.Clone(p.ignores)
	files[p.lock] = p.inputs[p.lock]
	for path, content := range p.tables() {
		data, err := toml.Marshal(content)
		if err != nil {
			return fmt.Errorf("copying %s for uv: %w", p.name(path), err)
		}
		files[path] = string(data)
	}
	if p.isScript() {
		files[p.subject()] = asScript(files[p.subject()])
		// Uv takes a script's settings from the root of the project around it.
		manifest := p.dir().Child(manifestName)
		files[manifest] = cmp.Or(files[manifest], emptyWorkspace)
	}
	err := writeFile(fspath.Abs(to).Dir().Child(manifestName), emptyWorkspace)
	for path, content := range files {
		err = errors.Join(err, writeFile(to.path(path), content))
	}
	for _, path := range p.placeholders {
		err = errors.Join(err, writePlaceholder(to.path(path)))
	}
	if err != nil {
		return fmt.Errorf("copying the project for uv: %w", err)
	}
	return nil
}

func writeFile(path fspath.Abs, content string) error {
	return errors.Join(os.MkdirAll(path.Dir().OS(), 0o700), os.WriteFile(path.OS(), []byte(content), 0o600))
}

// writePlaceholder makes a link to nothing, unless the name is taken. An empty setup.py would be a project that uv can build.
func writePlaceholder(path fspath.Abs) error {
	err := errors.Join(os.MkdirAll(path.Dir().OS(), 0o700), os.Symlink(absentBackend, path.OS()))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// tables returns all the TOML that uv is given besides the lock, by the path of its file.
func (p *lockedProject) tables() map[fspath.Abs]table {
	tables := maps.Clone(p.settings)
	for dir, manifest := range p.manifests {
		tables[dir.Child(manifestName)] = manifest
	}
	if p.isScript() {
		tables[p.subject()] = p.script
	}
	return tables
}

// dropSetting takes a key out of every uv.toml and [tool.uv].
func (p *lockedProject) dropSetting(key string) {
	for _, content := range p.tables() {
		delete(content, key)
		delete(content.Table("tool", "uv"), key)
	}
}

// replaceBuildBackends replaces each build backend without changing what the project locks to.
func (p *lockedProject) replaceBuildBackends() {
	for dir, manifest := range p.manifests {
		if manifest["project"] != nil {
			settings := ensureTable(ensureTable(manifest, "tool"), "uv")
			if settings != nil && settings["package"] == nil {
				settings["package"] = p.isPackageByDefault(dir)
			}
		}
		manifest["build-system"] = map[string]any{"requires": []any{}, "build-backend": absentBackend}
	}
	// Uv would install these packages before it calls a backend.
	p.dropSetting("extra-build-dependencies")
}

// isPackageByDefault reports whether the lock records the project in dir as a package, if its settings do not say.
// It is one if it has a build system, or if another project takes it from the disk.
func (p *lockedProject) isPackageByDefault(dir fspath.Abs) bool {
	if p.manifests[dir]["build-system"] != nil || !slices.Contains(p.members, dir) {
		return true
	}
	name := packageName(p.manifests[dir])
	return slices.ContainsFunc(p.members, func(other fspath.Abs) bool {
		return other != dir && slices.ContainsFunc(sourcesOf(p.manifests[other].Table("tool", "uv")), func(s source) bool {
			return s.name == name && s.table["workspace"] == true
		})
	})
}
