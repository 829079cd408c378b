package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"shadowlens/internal/base/fspath"
)

const (
	jsonName = "pyrightconfig.json"
	tomlName = "pyproject.toml"
)

// Layer is one file of an extends chain.
type Layer struct {
	File fspath.Abs
	// Table is the name of the table under [tool] that holds the settings, or "" for a JSON file.
	Table  string
	Fields map[string]any
}

// discovery follows the command line's search from the workspace's root, and notes what it finds in config.
type discovery struct {
	tree    Tree
	dialect Dialect
	config  *Config
}

// run prefers a pyrightconfig.json at any height to every pyproject.toml.
// Failing that, the nearest pyproject.toml fixes the project's root,
// even when it has no pyright table and the settings come from one further up.
func (d *discovery) run() error {
	c := d.config
	for _, name := range []string{jsonName, tomlName} {
		for dir := range d.tree.Root().Ancestors() {
			file := dir.Child(name)
			text, err := d.tree.Read(file)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return unreadable(file, err)
			}
			c.ProjectRoot = cmp.Or(c.ProjectRoot, dir)
			if err := d.follow(file, text); err != nil || name == jsonName || len(c.Layers) > 0 {
				return err
			}
		}
	}
	c.ProjectRoot = cmp.Or(c.ProjectRoot, d.tree.Root())
	return nil
}

// follow adds a file and those that it extends. Like pyright, it stops where the chain loops.
func (d *discovery) follow(file fspath.Abs, text []byte) error {
	c := d.config
	for visited := []fspath.Abs{file}; ; visited = append(visited, file) {
		c.Sources = appendNew(c.Sources, file)
		layer, err := d.dialect.Parse(file, text)
		if err != nil || layer.Fields == nil {
			return err
		}
		c.Layers = slices.Insert(c.Layers, 0, layer)

		written, ok := layer.Fields["extends"].(string)
		base := fspath.FromOS(resolve(file.Dir().OS(), written))
		if !ok || slices.Contains(visited, base) {
			return nil
		}
		if !d.tree.Root().Contains(base) {
			c.Outside = append(c.Outside, base)
		}
		if text, err = d.tree.Read(base); err != nil {
			reason := fmt.Sprintf("extends %q, which cannot be read (%v); correct the path or remove \"extends\"", written, err)
			return &Error{File: file, Reason: reason, cause: err}
		}
		file = base
	}
}

func unreadable(file fspath.Abs, err error) *Error {
	return &Error{File: file, Reason: fmt.Sprintf("cannot be read (%v); make it a readable file", err), cause: err}
}
