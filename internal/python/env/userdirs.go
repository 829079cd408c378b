package env

import (
	"cmp"
	"runtime"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// A userHome is a place where programs keep one kind of a user's files.
type userHome struct {
	variable   string
	xdg, macOS fspath.Rel
}

var (
	cacheHome  = userHome{"XDG_CACHE_HOME", ".cache", "Library/Caches"}
	configHome = userHome{"XDG_CONFIG_HOME", ".config", "Library/Application Support"}
	dataHome   = userHome{"XDG_DATA_HOME", ".local/share", "Library/Application Support"}
)

func (s search) xdgDir(home userHome) fspath.Abs {
	return cmp.Or(absolute(s.variable(home.variable)), s.inHome(home.xdg), fspath.Top)
}

// userDir follows the platformdirs package, of which only later releases read the XDG variables on macOS.
func (s search) userDir(home userHome, rel fspath.Rel) fspath.Abs {
	dir := s.xdgDir(home).Join(rel)
	if runtime.GOOS == "darwin" && (s.variable(home.variable) == "" || !osutil.Exists(dir)) {
		return s.inHome(home.macOS).Join(rel)
	}
	return dir
}

// expand reads a path from a manager's setting, which may start with the home directory or be relative to the project.
func (s search) expand(dir fspath.Abs, written string) fspath.Abs {
	if written == "" {
		return ""
	}
	for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(written, home); ok {
			return s.inHome(fspath.Rel(rest))
		}
	}
	return dir.Resolve(written)
}
