package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// This file is the only one that converts between URIs and paths.
// The server works with real paths, and the editor may know the same files through symlinks.

// pathOf returns the real path of a file URI. It is "" for any other URI.
func pathOf(address uri.URI) fspath.Abs {
	scheme, path, _ := strings.Cut(string(address), ":")
	if !strings.EqualFold(scheme, "file") {
		return ""
	}
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		path = strings.TrimPrefix(rest, "localhost")
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	return realPath(path)
}

// realPath resolves a path that the editor has sent. It is "" for a relative one.
func realPath(native string) fspath.Abs {
	if !filepath.IsAbs(native) {
		return ""
	}
	return osutil.RealPath(fspath.FromOS(native))
}

// fileURI names a path that the editor has sent, and leaves its symlinks as they are.
func fileURI(native string) string { return "file://" + escapePath(native) }

// uriOf names a real path as the editor would: by its open buffer, or else through the nearest directory that it has named.
// If the editor opened /home/me/link, which leads to /data/shop, then /data/shop/a.py is file:///home/me/link/a.py.
func (s state) uriOf(path fspath.Abs) uri.URI {
	for _, b := range s.buffers {
		if b.path == path {
			return b.uri
		}
	}
	nearest := dirAlias{uri: "file://"}
	for _, f := range s.folders {
		for _, alias := range f.aliases {
			if alias.path != fspath.Top && len(alias.path) > len(nearest.path) && alias.path.Contains(path) {
				nearest = alias
			}
		}
	}
	return uri.URI(nearest.uri + escapePath(string(path[len(nearest.path):])))
}

// escapePath percent-encodes all but the slashes and RFC 3986's unreserved characters.
func escapePath(path string) string {
	return strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path))
}

// dirAlias is the editor's name for a directory. Its uri has no final slash.
type dirAlias struct {
	uri  string
	path fspath.Abs
}

// aliasesOf returns the editor's names for a directory and for those above it, except the top one.
func aliasesOf(address uri.URI) []dirAlias {
	var aliases []dirAlias
	dir := strings.TrimRight(string(address), "/")
	for {
		path := pathOf(uri.URI(dir))
		if path == "" {
			return aliases
		}
		aliases = append(aliases, dirAlias{dir, path})
		dir = dir[:max(0, strings.LastIndex(dir, "/"))]
	}
}
