package replica

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// venv is a virtual environment and its layer: a second one with no packages of its own, which has the real site-packages
// on its path. No link leads to those packages, so an installer that runs in the layer cannot remove or replace them.
type venv struct{ real, layer string }

var (
	quotedPath = regexp.MustCompile(`'/[^'\n]*'|"/[^"\n]*"`)
	// launcher matches the interpreter in a script's first line, or in the second where installers work around a long path.
	launcher = regexp.MustCompile(`\A#!(?:/bin/sh\n'''exec' (?:'(/[^'\n]+)'|"(/[^"\n]+)"|(/\S+)) [^\n]*\n' '''|(/\S+)([^\n]*))`)
)

func isVenv(dir string) bool { return exists(dir, "pyvenv.cfg") }

func (b *builder) addVenv(dir, layer string) {
	v := venv{real: physical(dir), layer: layer}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.venvs = append(b.venvs, v)
}

func (b *builder) layer(ctx context.Context, v venv) error {
	if err := write(filepath.Join(v.layer, "pyvenv.cfg"), textOf(v.real, "pyvenv.cfg"), 0o644); err != nil {
		return err
	}
	entries, err := os.ReadDir(v.real)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "bin":
			err = errors.Join(err, b.layerScripts(v))
		case name == "lib64" && !entry.IsDir():
			err = errors.Join(err, os.Symlink("lib", filepath.Join(v.layer, name)))
		case name == "lib" || name == "lib64":
			sites, _ := fs.Glob(os.DirFS(v.real), name+"/*/site-packages") // The pattern is valid.
			for _, site := range sites {
				err = errors.Join(err, b.layerSite(ctx, filepath.Join(v.real, site), filepath.Join(v.layer, site)))
			}
		case name == "share" || name == "etc" || name == "include": // Packages look for their data under sys.prefix.
			err = errors.Join(err, os.Symlink(filepath.Join(v.real, name), filepath.Join(v.layer, name)))
		}
	}
	return err
}

// layerScripts makes the environment's scripts start the layer's interpreter, and links its other programs.
func (b *builder) layerScripts(v venv) error {
	bin := filepath.Join(v.layer, "bin")
	entries, err := os.ReadDir(filepath.Join(v.real, "bin"))
	if err := errors.Join(err, os.Mkdir(bin, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		from, to := filepath.Join(v.real, "bin", entry.Name()), filepath.Join(bin, entry.Name())
		target, _ := os.Readlink(from)
		switch {
		case entry.IsDir():
		case target != "" && !strings.Contains(target, "/"):
			err = os.Symlink(target, to)
		case target != "":
			err = os.Symlink(b.redirect(physical(from)), to)
		case strings.HasPrefix(entry.Name(), "activate"):
			err = write(to, strings.ReplaceAll(textOf(from), v.real, v.layer), 0o644)
		case isScript(from):
			err = write(to, b.relaunch(textOf(from), v), 0o755)
		default:
			err = os.Symlink(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isScript(path string) bool {
	file, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2))
	return string(start) == "#!"
}

// relaunch starts a script through sh, since the layer's path can be too long for a #! line, or hold a space.
func (b *builder) relaunch(script string, v venv) string {
	match := launcher.FindStringSubmatch(script)
	if match == nil {
		return script
	}
	python := strings.Join(match[1:5], "")
	// The scripts of an environment that was copied with its project still name the first one, which imports other code.
	bin := filepath.Dir(python)
	copied := isVenv(filepath.Dir(bin)) && exists(v.real, "bin", filepath.Base(python))
	if physical(bin) != filepath.Join(v.real, "bin") && !copied {
		return script
	}
	// To Python the second line is a string, in which this way to quote a quote does no harm.
	quoted := "'" + strings.ReplaceAll(filepath.Join(v.layer, "bin", filepath.Base(python)), "'", `'"'"'`) + "'"
	return "#!/bin/sh\n'''exec' " + quoted + match[5] + " \"$0\" \"$@\"\n' '''" + script[len(match[0]):]
}

// layerSite puts the real packages on the layer's path, and gives it its own copy of whatever leads to source trees.
// Python reads .pth files only in a site directory, so the real ones stay unread.
func (b *builder) layerSite(ctx context.Context, from, to string) error {
	// The name sorts first. The setting holds even under -I, which ignores the variable.
	first := "import sys; sys.dont_write_bytecode = True\n" + from + "\n"
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, write(filepath.Join(to, "!shadowlens.pth"), first, 0o644)); err != nil {
		return err
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(from, entry.Name())
		switch ext := filepath.Ext(name); {
		case ext == ".pth" || ext == ".egg-link" || ext == ".py" && strings.Contains(name, "editable"):
			var text string
			if text, err = b.redirectInstall(ctx, path); err == nil {
				err = write(filepath.Join(to, name), text, 0o644)
			}
		case entry.Type()&fs.ModeSymlink != 0:
			if source := physical(path); b.redirect(source) != source {
				err = os.Symlink(b.redirect(source), filepath.Join(to, name))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// redirectInstall returns a .pth file, egg-link or finder module with its paths redirected.
func (b *builder) redirectInstall(ctx context.Context, file string) (string, error) {
	var out strings.Builder
	var failed error
	redirect := func(path string) string {
		moved, err := b.importRoot(ctx, path)
		failed = errors.Join(failed, err)
		return moved
	}
	site := filepath.Dir(file)
	for line := range strings.Lines(strings.TrimPrefix(textOf(file), "\uFEFF")) {
		switch path := strings.TrimRight(line, " \t\r\n"); {
		case strings.HasSuffix(file, ".py") || strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t"):
			line = quotedPath.ReplaceAllStringFunc(line, func(literal string) string {
				path := literal[1 : len(literal)-1]
				if moved := redirect(path); moved != path {
					return strconv.Quote(moved)
				}
				return literal
			})
			// This is how an old-style namespace package finds its parts.
			line = strings.ReplaceAll(line, "sys._getframe(1).f_locals['sitedir']", strconv.Quote(site))
		case path == "" || path == "." || path[0] == '#':
		case filepath.IsAbs(path):
			line = redirect(path) + "\n"
		default:
			line = redirect(filepath.Join(site, path)) + "\n"
		}
		out.WriteString(line)
	}
	return out.String(), failed
}
