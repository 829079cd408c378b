package replica

import (
	"context"
	_ "embed" // for the hook
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/config"
)

//go:embed sitecustomize.py
var hook string

func (b *builder) hookDir() string { return filepath.Join(b.scratch, "python") }

// preparePython layers every virtual environment that the project holds or the caller names. For any other interpreter it
// writes a start-up hook.
func (b *builder) preparePython(ctx context.Context, environ []string) error {
	named := []string{config.Lookup(environ, "VIRTUAL_ENV"), config.Lookup(environ, "UV_PROJECT_ENVIRONMENT")}
	for _, bin := range filepath.SplitList(config.Lookup(environ, "PATH")) {
		named = append(named, filepath.Dir(filepath.Clean(bin)))
	}
	for _, dir := range named {
		known := func(v venv) bool { return v.real == physical(dir) }
		if filepath.IsAbs(dir) && isVenv(dir) && physical(dir) != b.root && !slices.ContainsFunc(b.venvs, known) {
			b.addVenv(dir, filepath.Join(b.scratch, "venv-"+strconv.Itoa(len(b.venvs))))
		}
	}
	for _, v := range b.venvs {
		if err := b.layer(ctx, v); err != nil {
			return err
		}
	}
	paths, err := json.Marshal(map[string]string{"top": b.top, "copy": b.place(b.top)})
	return errors.Join(err,
		write(filepath.Join(b.hookDir(), "sitecustomize.py"), hook, 0o644),
		write(filepath.Join(b.hookDir(), "shadowlens_paths.py"), "PATHS = "+string(paths)+"\n", 0o644))
}

// importRoot redirects a path from which an environment imports. If that lies in an excluded directory, as the link farm
// of a strict setuptools install does, it is copied after all.
func (b *builder) importRoot(ctx context.Context, path string) (string, error) {
	moved, resolved := b.redirect(path), physical(path)
	if moved != b.place(resolved) || exists(moved) || !strings.HasPrefix(filepath.Base(resolved), "__editable__") {
		return moved, nil
	}
	if err := os.MkdirAll(filepath.Dir(moved), 0o755); err != nil {
		return "", err
	}
	return moved, b.copyTree(ctx, resolved, false)
}
