package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

const (
	jsonName = "pyrightconfig.json"
	tomlName = "pyproject.toml"
)

// A layer is one file of an extends chain.
type layer struct {
	file   string
	fields table
}

// A discovery is what the command line finds from the workspace's root.
type discovery struct {
	projectRoot string
	layers      []layer // the base first
	sources     []string
	outside     []string
}

// discover follows the command line's search. A pyrightconfig.json at any height beats every pyproject.toml.
// Failing that, the nearest pyproject.toml fixes the project's root, even when it has no pyright table and the
// settings come from one further up.
func discover(tree Tree) (*discovery, error) {
	d := &discovery{}
	for _, name := range []string{jsonName, tomlName} {
		for dir := range ancestors(tree.Root()) {
			file := filepath.Join(dir, name)
			text, err := tree.Read(file)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return nil, &Error{File: file, Reason: fmt.Sprintf("cannot be read (%v); make it a readable file", err), cause: err}
			}
			if d.projectRoot == "" {
				d.projectRoot = dir
			}
			if err := d.follow(tree, file, text); err != nil {
				return nil, err
			}
			if name == jsonName || len(d.layers) > 0 {
				return d, nil
			}
		}
	}
	if d.projectRoot == "" {
		d.projectRoot = tree.Root()
	}
	return d, nil
}

// follow adds a file and those that it extends. Like pyright, it stops where the chain loops.
func (d *discovery) follow(tree Tree, file string, text []byte) error {
	for visited := []string{file}; ; visited = append(visited, file) {
		d.sources = appendNew(d.sources, file)
		fields, err := parse(file, text)
		if err != nil || fields == nil {
			return err
		}
		d.layers = slices.Insert(d.layers, 0, layer{file, fields})

		written, ok := fields["extends"].(string)
		base := resolve(filepath.Dir(file), written)
		if !ok || slices.Contains(visited, base) {
			return nil
		}
		if !within(tree.Root(), base) {
			d.outside = append(d.outside, base)
		}
		if text, err = tree.Read(base); err != nil {
			reason := fmt.Sprintf("extends %q, which cannot be read (%v); correct the path or remove \"extends\"", written, err)
			return &Error{File: file, Reason: reason, cause: err}
		}
		file = base
	}
}
