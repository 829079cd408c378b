package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"shadowlens/internal/base/fspath"

	"go.lsp.dev/uri"
)

// realPath returns the path of a file URI, with symlinks resolved as far as it exists. It is "" for any other URI.
func realPath(address uri.URI) string {
	scheme, path, _ := strings.Cut(string(address), ":")
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		path = strings.TrimPrefix(rest, "localhost")
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if !strings.EqualFold(scheme, "file") || !filepath.IsAbs(path) {
		return ""
	}
	return resolve(filepath.Clean(path))
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// escapePath percent-encodes all but the slashes and RFC 3986's unreserved characters.
func escapePath(path string) string {
	return strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path))
}

// spelling is the editor's name for a directory.
type spelling struct {
	// uri has no final slash.
	uri  string
	path string
}

// spellings returns the editor's names for a directory and for those above it, the root apart.
func spellings(address uri.URI) []spelling {
	var found []spelling
	for dir := strings.TrimRight(string(address), "/"); ; dir = dir[:strings.LastIndex(dir, "/")] {
		path := realPath(uri.URI(dir))
		if path == "" {
			return found
		}
		found = append(found, spelling{dir, path})
		if !strings.Contains(dir, "/") {
			return found
		}
	}
}

// spell names a real path as the editor would: through the nearest directory that it has named, which may be a symlink.
func spell(folders []folder, path string) uri.URI {
	best := spelling{uri: "file://"}
	for _, f := range folders {
		for _, s := range f.spellings {
			if s.path != "/" && len(s.path) > len(best.path) && fspath.Abs(s.path).Contains(fspath.Abs(path)) {
				best = s
			}
		}
	}
	return uri.URI(best.uri + escapePath(path[len(best.path):]))
}
