package replica

import (
	"context"
	_ "embed" // for the hook
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
)

//go:embed sitecustomize.py
var hook string

func (b *builder) hookDir() fspath.Abs { return b.home.Child("python") }

// preparePython layers every virtual environment that the project holds or the caller names. For any other interpreter it
// writes a start-up hook.
func (b *builder) preparePython(ctx context.Context) error {
	environ := b.opts.Environ
	named := []string{config.Lookup(environ, "VIRTUAL_ENV"), config.Lookup(environ, "UV_PROJECT_ENVIRONMENT")}
	for _, bin := range filepath.SplitList(config.Lookup(environ, "PATH")) {
		named = append(named, filepath.Dir(filepath.Clean(bin)))
	}
	for _, written := range named {
		dir := realPath(written)
		known := func(v venv) bool { return v.real == dir }
		if filepath.IsAbs(written) && isVenv(dir) && dir != b.root && !slices.ContainsFunc(b.venvs, known) {
			b.addVenv(dir, b.home.Child("venv-"+strconv.Itoa(len(b.venvs))))
		}
	}
	for _, v := range b.venvs {
		if err := b.layer(ctx, v); err != nil {
			return err
		}
	}
	paths, err := json.Marshal(map[string]fspath.Abs{"top": b.top, "copy": b.toReplica(b.top)})
	b.layout.write(b.hookDir().Child("sitecustomize.py"), hook, 0o644)
	b.layout.write(b.hookDir().Child("shadowlens_paths.py"), "PATHS = "+string(paths)+"\n", 0o644)
	return err
}

// importRoot redirects a path from which an environment imports. If that lies in an excluded directory, as the link farm
// of a strict setuptools install does, it is copied after all.
func (b *builder) importRoot(ctx context.Context, path string) (string, error) {
	moved := b.redirect(path)
	resolved := realPath(path)
	copied := b.toReplica(resolved)
	if moved != copied.OS() || b.layout.find(copied) != nil || !strings.HasPrefix(resolved.Base(), "__editable__") {
		return moved, nil
	}
	if err := b.addDir(ctx, entryOf(resolved, copied)); err != nil {
		return "", err
	}
	return moved, b.addIgnored(ctx)
}
