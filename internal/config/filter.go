package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// The built-in rules, which nobody can remove.
var (
	excludedAnywhere = []string{
		".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__",
		".pytest_cache", ".ruff_cache", ".mypy_cache", ".pyright", ".tox", ".nox",
	}

	secretFiles     = []string{".env", ".env.*", "*.pem", "*.key", "id_rsa", "id_ed25519"}
	secretTemplates = []string{".env.example", ".env.sample", ".env.template"}
)

// ExcludesDir reports whether the directory rel, a clean slash-separated path from the root, is left out with all that is
// under it. It does not look at rel's ancestors. holds reports whether the directory has an entry of the given name.
// IsOutputDir names some more.
func (c Config) ExcludesDir(rel string, holds func(name string) bool) bool {
	if rel == "" || rel == "." {
		return false
	}
	return IsAlwaysExcluded(path.Base(rel)) ||
		slices.ContainsFunc(c.exclusions, func(pattern string) bool { return excludes(strings.TrimSuffix(pattern, "/"), rel) }) ||
		holds("pyvenv.cfg") || holds("conda-meta")
}

// IsAlwaysExcluded reports whether a directory of this name is left out, whatever the settings.
func IsAlwaysExcluded(name string) bool { return slices.Contains(excludedAnywhere, name) }

// ExcludesFile reports whether an added exclusion names the file rel. It does not look at rel's ancestors.
func (c Config) ExcludesFile(rel string) bool {
	return slices.ContainsFunc(c.exclusions, func(pattern string) bool { return excludes(pattern, rel) })
}

// excludes matches a pattern from parseExclusion: a name at any depth, or a path from the root after a leading slash.
func excludes(pattern, rel string) bool {
	if anchored, ok := strings.CutPrefix(pattern, "/"); ok {
		return matches(anchored, rel)
	}
	return matches(pattern, path.Base(rel))
}

// HidesSameFiles reports whether two settings exclude the same files, and take the same files for secret.
func (c Config) HidesSameFiles(other Config) bool {
	return slices.Equal(c.exclusions, other.exclusions) && slices.Equal(c.secretPatterns, other.secretPatterns)
}

// IsSecret reports whether a file of this name must not be read. Case is ignored, as some file systems ignore it.
func (c Config) IsSecret(baseName string) bool {
	name := strings.ToLower(baseName)
	matchesName := func(pattern string) bool { return matches(pattern, name) }
	return slices.ContainsFunc(c.secretPatterns, matchesName) ||
		slices.ContainsFunc(secretFiles, matchesName) && !slices.Contains(secretTemplates, name)
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // checkGlob has passed the pattern
	return ok
}

// parseExclusion gives a pattern a leading slash if it starts at the root, and a trailing one if it names only directories.
func parseExclusion(entry string) (string, error) {
	pattern, anywhere := strings.CutPrefix(entry, "**/")
	pattern, fromRoot := strings.CutPrefix(pattern, "./")
	pattern, contents := strings.CutSuffix(pattern, "/**")
	pattern, onlyDirs := strings.CutSuffix(pattern, "/")
	fromRoot = fromRoot || strings.Contains(pattern, "/") || contents && !anywhere
	switch {
	case !fs.ValidPath(pattern) || pattern == ".":
		return "", errors.New("must be a name, or a path below the workspace's root with no . or .. in it")
	case strings.Contains(pattern, "**") || anywhere && fromRoot:
		return "", errors.New("has ** in a path: use one name, which matches at any depth, or a path from the root")
	}
	if fromRoot {
		pattern = "/" + pattern
	}
	if onlyDirs || contents {
		pattern += "/"
	}
	return pattern, checkGlob(pattern)
}

func parseSecretPattern(entry string) (string, error) {
	pattern := strings.ToLower(strings.TrimPrefix(entry, "**/"))
	if strings.Contains(pattern, "/") {
		return "", fmt.Errorf("has a slash, but only base names are matched: put a path in %s", keyExclusions)
	}
	return pattern, checkGlob(pattern)
}

func checkGlob(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil {
		return errors.New("is not a valid glob: close its [ ], or escape it with a backslash")
	}
	return nil
}
