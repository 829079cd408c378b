package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
)

// RuntimeDir names the directory of the daemon's socket, lock, log and mirrors. It neither creates nor checks it.
func RuntimeDir(environ []string) fspath.Abs {
	return fspath.Abs(cmp.Or(directory(environ, runtimeDirVariable), "/tmp/"+ownDirName()))
}

// SpareRuntimeDir names the directory in which a process works alone if the runtime directory is read-only, as in an agent's sandbox.
func SpareRuntimeDir(environ []string) fspath.Abs {
	return fspath.Abs(cmp.Or(directory(environ, "TMPDIR"), "/tmp")).Child(ownDirName())
}

func ownDirName() string { return "shadowlens-" + strconv.Itoa(os.Getuid()) }

// DataDir names the directory of the installed tools. It is empty for a user who has no home and has named none.
func DataDir(environ []string) string {
	if dir := directory(environ, dataDirVariable); dir != "" {
		return dir
	}
	if home := Home(environ); home != "" {
		return filepath.Join(home, ".local", "share", "shadowlens")
	}
	return ""
}

// CacheDir names the directory of what is kept only to save time. It neither creates nor checks it.
// It is empty for a user who has no home and no absolute XDG_CACHE_HOME.
func CacheDir(environ []string) fspath.Abs {
	if dir := Lookup(environ, "XDG_CACHE_HOME"); filepath.IsAbs(dir) {
		return fspath.FromOS(dir).Child("shadowlens")
	}
	home := Home(environ)
	switch {
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return fspath.Top.Resolve(home).Join("Library/Caches/shadowlens")
	}
	return fspath.Top.Resolve(home).Join(".cache/shadowlens")
}

// ErrNoCacheDir is for work that cannot do without a CacheDir.
var ErrNoCacheDir = errors.New("there is no cache directory; set HOME or XDG_CACHE_HOME")

// CacheDirError says that a CacheDir cannot be used, and how to choose another.
func CacheDirError(dir fspath.Abs, cause error) error {
	return fmt.Errorf("the cache directory %s cannot be used: %w; set XDG_CACHE_HOME to another", dir, cause)
}

// Home returns HOME, else the account's home directory, else "".
func Home(environ []string) string {
	if home := Lookup(environ, "HOME"); home != "" {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// ExpandHome replaces a leading "~" as a shell would. Without a home directory, the path stays as it is.
func ExpandHome(path string, environ []string) string {
	if home := Home(environ); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[len("~"):]
	}
	return path
}

// UserConfigDir returns XDG_CONFIG_HOME if that is absolute, else ~/.config. Ruff and git use it on macOS too.
func UserConfigDir(environ []string) fspath.Abs {
	if dir := Lookup(environ, "XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return fspath.FromOS(dir)
	}
	return fspath.Top.Resolve(Home(environ)).Child(".config")
}

// directory reads a variable that names one. It expands ~, since agents start servers without a shell.
func directory(environ []string, key string) string {
	dir := Lookup(environ, key)
	if dir == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(Home(environ), rest)
	}
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}
