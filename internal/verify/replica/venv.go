package replica

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

// venv is a virtual environment and its layer: a second one with no packages of its own, which has the real site-packages
// on its path. No link leads to those packages, so an installer that runs in the layer cannot remove or replace them.
type venv struct{ real, layer fspath.Abs }

var (
	quotedPath = regexp.MustCompile(`'/[^'\n]*'|"/[^"\n]*"`)
	// shebang matches the interpreter in a script's first line, or in the second where installers work around a long path.
	shebang = regexp.MustCompile(`\A#!(?:/bin/sh\n'''exec' (?:'(/[^'\n]+)'|"(/[^"\n]+)"|(/\S+)) [^\n]*\n' '''|(/\S+)([^\n]*))`)
)

func isVenv(dir fspath.Abs) bool { return has(dir, "pyvenv.cfg") }

func (b *builder) addVenv(dir, layer fspath.Abs) {
	b.venvs = append(b.venvs, venv{real: osutil.RealPath(dir), layer: layer})
}

func (b *builder) layer(ctx context.Context, v venv) error {
	b.layout.write(v.layer.Child("pyvenv.cfg"), readText(v.real.Child("pyvenv.cfg")), 0o644)
	entries, err := os.ReadDir(v.real.OS())
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "bin":
			err = errors.Join(err, b.layerScripts(v))
		case name == "lib64" && !entry.IsDir():
			b.layout.put(v.layer.Child(name), linkNode("lib"))
		case name == "lib" || name == "lib64":
			for _, site := range osutil.Glob(v.real, name+"/*/site-packages") {
				err = errors.Join(err, b.layerSite(ctx, v.real.Resolve(site), v.layer.Resolve(site)))
			}
		case name == "share" || name == "etc" || name == "include": // Packages look for their data under sys.prefix.
			b.layout.link(v.layer.Child(name), v.real.Child(name))
		}
	}
	return err
}

// layerScripts makes the environment's scripts start the layer's interpreter, and links its other programs.
func (b *builder) layerScripts(v venv) error {
	bin := v.layer.Child("bin")
	entries, err := os.ReadDir(v.real.Child("bin").OS())
	b.layout.makeDir(bin)
	for _, entry := range entries {
		from, to := v.real.Child("bin").Child(entry.Name()), bin.Child(entry.Name())
		target, _ := os.Readlink(from.OS())
		switch {
		case entry.IsDir():
		case target != "" && !strings.Contains(target, "/"):
			b.layout.put(to, linkNode(target))
		case target != "":
			b.layout.put(to, linkNode(b.redirect(osutil.RealPath(from).OS())))
		case strings.HasPrefix(entry.Name(), "activate"):
			b.layout.write(to, strings.ReplaceAll(readText(from), v.real.OS(), v.layer.OS()), 0o644)
		case isScript(from):
			b.layout.write(to, rewriteShebang(readText(from), v), 0o755)
		default:
			b.layout.link(to, from)
		}
	}
	return err
}

func isScript(path fspath.Abs) bool {
	start, _, _ := osutil.ReadUpTo(path, 2)
	return strings.HasPrefix(string(start), "#!")
}

// rewriteShebang makes a script start the layer's interpreter.
// It goes through sh, since the layer's path can be too long for a #! line, or hold a space.
func rewriteShebang(script string, v venv) string {
	match := shebang.FindStringSubmatch(script)
	if match == nil {
		return script
	}
	python := fspath.FromOS(strings.Join(match[1:5], ""))
	// The scripts of an environment that was copied with its project still name the first one, which imports other code.
	copied := isVenv(python.Dir().Dir()) && has(v.real.Child("bin"), python.Base())
	if osutil.RealPath(python.Dir()) != v.real.Child("bin") && !copied {
		return script
	}
	// To Python the second line is a string, in which this way to quote a quote does no harm.
	quoted := "'" + strings.ReplaceAll(v.layer.Child("bin").Child(python.Base()).OS(), "'", `'"'"'`) + "'"
	return "#!/bin/sh\n'''exec' " + quoted + match[5] + " \"$0\" \"$@\"\n' '''" + script[len(match[0]):]
}

// layerSite puts the real packages on the layer's path, and gives it its own copy of whatever leads to source trees.
// Python reads .pth files only in a site directory, so the real ones stay unread.
func (b *builder) layerSite(ctx context.Context, from, to fspath.Abs) error {
	entries, err := os.ReadDir(from.OS())
	if err != nil {
		return err
	}
	// The name sorts first. The setting holds even under -I, which ignores the variables.
	setting := "sys.dont_write_bytecode = True"
	if b.bytecodeDir != "" {
		setting = "sys.pycache_prefix = " + strconv.Quote(b.bytecodeDir.OS())
	}
	b.layout.write(to.Child("!shadowlens.pth"), "import sys; "+setting+"\n"+from.OS()+"\n", 0o644)
	for _, entry := range entries {
		name := entry.Name()
		path := from.Child(name)
		switch ext := path.Ext(); {
		case ext == ".pth" || ext == ".egg-link" || ext == ".py" && strings.Contains(name, "editable"):
			redirected, err := b.redirectInstall(ctx, path)
			if err != nil {
				return err
			}
			b.layout.write(to.Child(name), redirected, 0o644)
		case entry.Type()&fs.ModeSymlink != 0:
			if source := osutil.RealPath(path).OS(); b.redirect(source) != source {
				b.layout.put(to.Child(name), linkNode(b.redirect(source)))
			}
		}
	}
	return nil
}

// redirectInstall returns a .pth file, egg-link or finder module with its paths redirected.
func (b *builder) redirectInstall(ctx context.Context, file fspath.Abs) (string, error) {
	var out strings.Builder
	var failed error
	redirect := func(path string) string {
		moved, err := b.importRoot(ctx, path)
		failed = errors.Join(failed, err)
		return moved
	}
	site := file.Dir()
	for line := range strings.Lines(strings.TrimPrefix(readText(file), text.BOM)) {
		switch path := strings.TrimRight(line, " \t\r\n"); {
		case file.Ext() == ".py" || strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t"):
			line = quotedPath.ReplaceAllStringFunc(line, func(literal string) string {
				path := literal[1 : len(literal)-1]
				if moved := redirect(path); moved != path {
					return strconv.Quote(moved)
				}
				return literal
			})
			// This is how an old-style namespace package finds its parts.
			line = strings.ReplaceAll(line, "sys._getframe(1).f_locals['sitedir']", strconv.Quote(site.OS()))
		case path == "" || path == "." || path[0] == '#':
		case filepath.IsAbs(path):
			line = redirect(path) + "\n"
		default:
			line = redirect(site.Resolve(path).OS()) + "\n"
		}
		out.WriteString(line)
	}
	return out.String(), failed
}
