package vfs

import (
	"path/filepath"
	"strings"
)

// IsSource reports whether path names a Python source or stub.
func IsSource(path string) bool {
	return strings.HasSuffix(path, ".py") || strings.HasSuffix(path, ".pyi")
}

// IsDir reports whether a key of Files is a directory.
func IsDir(key string) bool { return strings.HasSuffix(key, "/") }

// IsImportable reports whether a key of Files bears on what an import resolves to.
func IsImportable(key string) bool {
	return IsSource(key) || IsDir(key) || isNative(key) || strings.HasSuffix(key, "/py.typed")
}

// isNative reports whether name is a compiled module. Only its existence matters to a checker.
func isNative(name string) bool {
	switch filepath.Ext(name) {
	case ".so", ".pyd", ".dylib":
		return true
	}
	return false
}

// isKept reports whether a snapshot holds the content of files with this base name.
func isKept(name string) bool {
	switch name {
	case "py.typed", "pyproject.toml", "pyrightconfig.json", "ruff.toml", ".ruff.toml", ".gitignore", ".ignore":
		return true
	}
	return IsSource(name)
}
