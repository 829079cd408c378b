package ruff

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

const (
	dotRuffTOML   = ".ruff.toml"
	ruffTOML      = "ruff.toml"
	pyprojectTOML = "pyproject.toml"
	gitignore     = ".gitignore"
	dotIgnore     = ".ignore"

	// defaultPython is the version that ruff's rules assume when a project names none.
	defaultPython = "3.10"
)

// Tree is a workspace, patched or not. All paths are real and absolute.
type Tree interface {
	Root() fspath.Abs
	// Configs lists the workspace's settings and ignore files.
	Configs() []fspath.Abs
	// Repositories lists the tops of the repositories in the workspace.
	Repositories() []fspath.Abs
	// Read serves any path, inside the workspace or not. Its error is fs.ErrNotExist for an absent one.
	Read(path fspath.Abs) ([]byte, error)
}

// Config is what a mirror needs so that ruff behaves there as it does in the workspace.
type Config struct {
	// Files is what the mirror must hold, by real path. An entry replaces the mirror's own copy of that file.
	Files map[fspath.Abs][]byte
	// Sources lists the real files that were read, sorted.
	Sources []fspath.Abs
	// Outside lists the `extend` targets outside the root, sorted.
	Outside []fspath.Abs
	// HasSettings says that the project or the user has settings for ruff.
	HasSettings bool
	// Notes say where the mirror had to depart from the project's settings.
	Notes []api.Note
	// Fingerprint is equal for two configurations under which ruff says the same of any one text. Files can differ all
	// the same, which matters only to the rules that lint pyproject.toml and ruff.toml themselves.
	Fingerprint string

	inclusions []inclusion
	// importRoots holds the absolute globs of the settings that name directories to import from.
	importRoots []string
}

// ConfigError is a configuration that ruff cannot use.
type ConfigError struct {
	// File is absolute: a real path from LoadConfig, a mirrored one from Check.
	File   string
	Reason string
}

func (e *ConfigError) Error() string {
	return fmt.Sprintf("invalid ruff configuration in %s: %s", e.File, e.Reason)
}

// IsConfig reports whether a file of this name can change what ruff says about other files.
func IsConfig(path fspath.Abs) bool {
	switch path.Base() {
	case dotRuffTOML, ruffTOML, pyprojectTOML, gitignore, dotIgnore:
		return true
	}
	return false
}

// Options say for which ruff, user and mirror a configuration is loaded.
type Options struct {
	Version string
	// Remedy is the sentence that follows the note about an unmet `required-version`.
	Remedy string
	// KeepDefaults leaves a project without settings to ruff's own choice of rules.
	KeepDefaults bool
	// Home is what "~" and $HOME stand for.
	Home string
	// ConfigHome holds the user's settings, as ~/.config does. If it is "", none are read.
	ConfigHome fspath.Abs
	// ValidateProject has ruff read the root's pyproject.toml even in a project without ruff settings, and fail on a fault in it.
	ValidateProject bool
	// MirrorTop is the directory of the mirror that stands for "/".
	MirrorTop fspath.Abs
}

// LoadConfig gathers the tree's configuration.
//
// A fault in the configuration that governs the root is a *ConfigError. One in a nested configuration is left for Check
// to report, because ruff never opens those in excluded directories, where projects keep templates and broken fixtures.
func LoadConfig(tree Tree, options Options) (*Config, error) {
	l := &loader{
		Options: options, tree: tree, root: tree.Root(),
		files: map[fspath.Abs][]byte{}, meaning: map[fspath.Abs][]byte{}, documents: map[fspath.Abs]*document{},
	}
	configs := lists.Filter(tree.Configs(), IsConfig)
	if err := l.loadGoverning(); err != nil {
		return nil, err
	}
	l.loadNested(configs)
	l.stopTargetVersionSearch()
	var inclusions []inclusion
	for _, doc := range l.documents {
		inclusions = append(inclusions, doc.inclusions()...)
		if err := l.emit(doc); err != nil {
			return nil, err
		}
	}
	l.loadIgnores(configs)
	return &Config{
		Files: l.files, Sources: lists.Union(l.sources), Outside: lists.Union(l.outside), Notes: l.notes,
		HasSettings: l.hasSettings, Fingerprint: l.fingerprint(), inclusions: inclusions, importRoots: l.importRoots,
	}, nil
}

// loader is the state of one LoadConfig.
type loader struct {
	Options
	tree Tree
	root fspath.Abs

	documents map[fspath.Abs]*document
	files     map[fspath.Abs][]byte
	// meaning holds, by real path, the part of each file that ruff acts on.
	meaning          map[fspath.Abs][]byte
	sources, outside []fspath.Abs
	notes            []api.Note
	hasSettings      bool
	importRoots      []string
}

// loadGoverning finds the configuration of the root as ruff does: the nearest one at or above it.
func (l *loader) loadGoverning() error {
	for dir := range l.root.Ancestors() {
		doc := l.configIn(dir)
		if doc == nil {
			continue
		}
		chain, err := l.follow(doc)
		if err != nil {
			return err
		}
		// The default `src` of a configuration above the root takes in siblings that the mirror lacks.
		if dir != l.root && !slices.ContainsFunc(chain, func(d *document) bool { return d.settings["src"] != nil }) {
			doc.settings["src"] = []any{".", "src"}
		}
		return nil
	}
	return l.loadFallback()
}

// loadNested reads the configuration files in the workspace, and whatever those in force extend.
func (l *loader) loadNested(configs []fspath.Abs) {
	for _, path := range configs {
		if path.Ext() != ".toml" {
			continue
		}
		if doc := l.open(path); doc != nil && doc == l.configIn(path.Dir()) {
			_, _ = l.follow(doc) // Ruff meets the same fault in the mirror, if it looks there.
		}
	}
}

// configIn returns the file that configures dir, or nil. An unreadable pyproject.toml counts, as it stops ruff too.
func (l *loader) configIn(dir fspath.Abs) *document {
	for _, name := range []string{dotRuffTOML, ruffTOML, pyprojectTOML} {
		if doc := l.open(dir.Child(name)); doc != nil && (doc.settings != nil || doc.fault != "") {
			return doc
		}
	}
	return nil
}

// follow returns doc and the files that it extends.
func (l *loader) follow(doc *document) ([]*document, error) {
	var chain []*document
	for {
		if doc.fault != "" {
			return nil, &ConfigError{File: doc.path.OS(), Reason: doc.fault}
		}
		l.hasSettings = true
		chain = append(chain, doc)
		doc.inForce = true
		written, ok := doc.settings["extend"].(string)
		if !ok {
			return chain, nil
		}
		target, err := l.resolve(written, doc.path.Dir())
		if err != nil {
			return nil, &ConfigError{File: doc.path.OS(), Reason: fmt.Sprintf("`extend` %v; write the path out", err)}
		}
		if !l.root.Contains(target) {
			l.outside = append(l.outside, target)
		}
		next := l.open(target)
		switch {
		case next == nil:
			return nil, &ConfigError{File: doc.path.OS(), Reason: fmt.Sprintf("`extend` names %q, which does not exist", written)}
		case slices.Contains(chain, next):
			return nil, &ConfigError{File: doc.path.OS(), Reason: fmt.Sprintf("`extend` names %q, which makes a cycle", written)}
		}
		doc = next
	}
}

// hasRequiresPython reads each pyproject.toml up to the first that gives `requires-python`, where ruff looks for a
// default target version.
func (l *loader) hasRequiresPython() bool {
	for dir := range l.root.Ancestors() {
		if doc := l.open(dir.Child(pyprojectTOML)); doc != nil && doc.requiresPython() != nil {
			return true
		}
	}
	return false
}

// stopTargetVersionSearch keeps ruff's search for a target version from going on above the mirror. Only a version can stop it.
func (l *loader) stopTargetVersionSearch() {
	if l.hasRequiresPython() {
		return
	}
	if outer := l.findAboveMirror(pyprojectTOML, "requires-python"); outer != "" {
		l.supply(fspath.Top.Child(pyprojectTOML), fmt.Appendf(nil, "project.requires-python = \">=%s\"\n", defaultPython))
		l.note("ruff_target_version", "Ruff assumes Python %s unless the project names a version, because the runtime "+
			"directory lies under %s; set SHADOWLENS_RUNTIME_DIR to a directory outside any project.", defaultPython, outer)
	}
}

// read returns a real file, and whether there is one.
func (l *loader) read(path fspath.Abs) (data []byte, found bool, err error) {
	data, err = l.tree.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	l.sources = append(l.sources, path)
	return data, true, err
}

// supply puts a file in the mirror, all of which matters to ruff.
func (l *loader) supply(path fspath.Abs, data []byte) {
	l.files[path] = data
	l.meaning[path] = data
}

func (l *loader) note(code, format string, args ...any) {
	note := api.Notef(code, format, args...)
	at, found := slices.BinarySearchFunc(l.notes, note, func(a, b api.Note) int { return strings.Compare(a.String(), b.String()) })
	if !found {
		l.notes = slices.Insert(l.notes, at, note)
	}
}

func (l *loader) fingerprint() string {
	sum := sha256.New()
	sum.Write([]byte(l.Version))
	for _, path := range slices.Sorted(maps.Keys(l.meaning)) {
		sum.Write(fmt.Appendf(nil, "\x00%s\x00%d\x00%s", path, len(l.meaning[path]), l.meaning[path]))
	}
	return hex.EncodeToString(sum.Sum(nil))
}
