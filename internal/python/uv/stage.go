package uv

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"shadowlens/internal/base/fspath"

	"github.com/pelletier/go-toml/v2"
)

// absentBackend names a module that does not exist. Uv turns to the build backend, --no-build or not, whenever it cannot read
// a project's metadata itself, even for a mistyped requirement; so no copy names a backend that could run.
const absentBackend = "shadowlens_builds_nothing"

// lockedProject is what uv reads to judge one lock.
type lockedProject struct {
	dir fspath.Abs
	// manifests holds the pyproject.toml of the project and of each member, by directory relative to dir.
	manifests map[string]table
	// settings is uv.toml, or nil.
	settings table
	lock     table
	lockText []byte
}

// loadProject reads the project in dir. The error is a *syntaxError for a file that is not TOML.
func loadProject(tree Tree, dir fspath.Abs) (*lockedProject, error) {
	manifest, err := readTable(tree.Read, dir.Child(manifestName))
	if err != nil {
		return nil, err
	}
	p := &lockedProject{dir: dir, manifests: map[string]table{".": manifest}}
	if p.settings, err = readTable(tree.Read, dir.Child(settingsName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if p.lockText, err = tree.Read(dir.Child(lockName)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir.Child(lockName), err)
	}
	if p.lock, err = parseTable(dir.Child(lockName), p.lockText); err != nil {
		return nil, err
	}
	for _, member := range p.memberCandidates(tree) {
		if !filepath.IsLocal(member) || p.manifests[member] != nil || !isMember(manifest, dir, dir.Resolve(member)) {
			continue
		}
		content, err := readTable(tree.Read, dir.Resolve(member).Child(manifestName))
		if err == nil {
			p.manifests[member] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return p, nil
}

// memberCandidates returns the directories with a pyproject.toml, and those that the lock names: a scan omits excluded ones.
func (p *lockedProject) memberCandidates(tree Tree) []string {
	var dirs []string
	for _, path := range tree.Configs() {
		if path.Base() != manifestName {
			continue
		}
		if relative, err := filepath.Rel(p.dir.OS(), path.Dir().OS()); err == nil {
			dirs = append(dirs, relative)
		}
	}
	for _, locked := range tablesIn(p.lock["package"]) {
		if dir := memberDirectory(locked); dir != "" {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}

// memberDirectory returns where a locked package's source lies, if it is one of the project's own.
func memberDirectory(locked table) string {
	return locked.text("source", "editable") + locked.text("source", "virtual")
}

func (p *lockedProject) members() []string { return slices.Sorted(maps.Keys(p.manifests)) }

// stage writes a disarmed copy of the project's metadata, and nothing else of it, under scratch. It returns the copy's root.
func (p *lockedProject) stage(scratch fspath.Abs) (fspath.Abs, error) {
	copied := scratch.Child("project")
	files := map[fspath.Abs][]byte{
		// Uv searches upwards for a workspace and for settings; this ends both searches.
		scratch.Child(manifestName): []byte("[tool.uv.workspace]\nmembers = []\n"),
		copied.Child(lockName):      p.lockText,
	}
	tables := map[fspath.Abs]table{}
	for member, manifest := range p.manifests {
		disarm(manifest)
		tables[copied.Resolve(member).Child(manifestName)] = manifest
	}
	if p.settings != nil {
		disarmSettings(p.settings)
		tables[copied.Child(settingsName)] = p.settings
	}
	for path, content := range tables {
		data, err := toml.Marshal(content)
		if err != nil {
			return "", fmt.Errorf("copying %s for uv: %w", path.Base(), err)
		}
		files[path] = data
	}
	for path, data := range files {
		if err := errors.Join(os.MkdirAll(path.Dir().OS(), 0o700), os.WriteFile(path.OS(), data, 0o600)); err != nil {
			return "", fmt.Errorf("copying the project for uv: %w", err)
		}
	}
	return copied, nil
}

// disarm replaces a manifest's build backend without changing what it locks to.
func disarm(manifest table) {
	if manifest["project"] != nil {
		// The lock records whether a project is a package, which by default is whether it has a build system.
		if settings := manifest.child("tool").child("uv"); settings != nil && settings["package"] == nil {
			settings["package"] = manifest["build-system"] != nil
		}
	}
	if manifest["project"] != nil || manifest["build-system"] != nil {
		manifest["build-system"] = map[string]any{"requires": []any{}, "build-backend": absentBackend}
	}
	disarmSettings(manifest.table("tool", "uv"))
}

// disarmSettings drops a demand for another uv, and the packages that uv would install before it calls a backend.
func disarmSettings(settings table) {
	delete(settings, "required-version")
	delete(settings, "extra-build-dependencies")
}
