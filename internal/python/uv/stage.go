package uv

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// absentBackend names a module that does not exist. Uv turns to the build backend, --no-build or not, whenever it cannot read
// a project's metadata itself, even for a mistyped requirement; so no copy names a backend that could run.
const absentBackend = "shadowlens_builds_nothing"

// project is what uv reads to judge one lock.
type project struct {
	dir string
	// manifests holds the pyproject.toml of the project and of each member, by directory relative to dir.
	manifests map[string]table
	// settings is uv.toml, or nil.
	settings table
	lock     table
	lockText []byte
}

// loadProject reads the project in dir. The error is a *syntaxError for a file that is not TOML.
func loadProject(tree Tree, dir string) (*project, error) {
	manifest, err := readTable(tree.Read, filepath.Join(dir, manifestName))
	if err != nil {
		return nil, err
	}
	p := &project{dir: dir, manifests: map[string]table{".": manifest}}
	if p.settings, err = readTable(tree.Read, filepath.Join(dir, settingsName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if p.lockText, err = tree.Read(filepath.Join(dir, lockName)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", filepath.Join(dir, lockName), err)
	}
	if p.lock, err = parseTable(filepath.Join(dir, lockName), p.lockText); err != nil {
		return nil, err
	}
	for _, member := range p.memberCandidates(tree) {
		if !filepath.IsLocal(member) || p.manifests[member] != nil || !isMember(manifest, dir, filepath.Join(dir, member)) {
			continue
		}
		content, err := readTable(tree.Read, filepath.Join(dir, member, manifestName))
		if err == nil {
			p.manifests[member] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return p, nil
}

// memberCandidates returns the directories with a pyproject.toml, and those that the lock names: a scan omits excluded ones.
func (p *project) memberCandidates(tree Tree) []string {
	var dirs []string
	for _, path := range tree.Paths() {
		if filepath.Base(path) != manifestName {
			continue
		}
		if relative, err := filepath.Rel(p.dir, filepath.Dir(path)); err == nil {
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

func (p *project) members() []string { return slices.Sorted(maps.Keys(p.manifests)) }

// stage writes a disarmed copy of the project's metadata, and nothing else of it, under scratch. It returns the copy's root.
func (p *project) stage(scratch string) (string, error) {
	copied := filepath.Join(scratch, "project")
	files := map[string][]byte{
		// Uv searches upwards for a workspace and for settings; this ends both searches.
		filepath.Join(scratch, manifestName): []byte("[tool.uv.workspace]\nmembers = []\n"),
		filepath.Join(copied, lockName):      p.lockText,
	}
	tables := map[string]table{}
	for member, manifest := range p.manifests {
		disarm(manifest)
		tables[filepath.Join(copied, member, manifestName)] = manifest
	}
	if p.settings != nil {
		disarmSettings(p.settings)
		tables[filepath.Join(copied, settingsName)] = p.settings
	}
	for path, content := range tables {
		data, err := toml.Marshal(content)
		if err != nil {
			return "", fmt.Errorf("copying %s for uv: %w", filepath.Base(path), err)
		}
		files[path] = data
	}
	for path, data := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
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
