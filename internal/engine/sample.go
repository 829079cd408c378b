package engine

import (
	"cmp"
	"context"
	"fmt"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

func (c *core) Sample(ctx context.Context, target api.Target) (patch.Change, error) {
	p, rootErr, configErr := c.rules(config.RuntimeDir(target.Caller.Environ)).Open(target)
	if err := cmp.Or(rootErr, configErr); err != nil {
		return patch.Change{}, err
	}
	disk, err := new(vfs.Scanner).Scan(ctx, p)
	if err != nil {
		return patch.Change{}, err
	}
	sources := map[fspath.Rel]string{}
	for path, file := range disk.Tree().Files() {
		if p.Files.IsSource(path.Base()) && disk.Owns(path) {
			sources[disk.Rel(path)] = file.Content
		}
	}
	if len(sources) == 0 {
		return patch.Change{}, fmt.Errorf("%s has no source file to make a sample from", p.Root)
	}
	name, patched := c.language.Sample(sources)
	old := disk.Tree().File(p.Root.Join(name))
	return patch.Change{
		OldPath: name, Old: []byte(old.Content), OldExecutable: old.Executable,
		NewPath: name, New: []byte(patched), NewExecutable: old.Executable,
	}, nil
}
