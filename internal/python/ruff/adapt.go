package ruff

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

const noteRequiredVersion = "ruff_required_version"

var (
	variable      = regexp.MustCompile(`\$(?:\$|(\w+)|\{(\w+)(:-[^}]*)?\})`)
	globCharacter = regexp.MustCompile(`[*?\[\]{}]`)
	// floatingText finds the text that a glob without a slash seeks between its first two runs of stars.
	floatingText = regexp.MustCompile(`^\?*\*[?*]*([^/*?\[{\\]*)[^/]*\*[^/]*$`)
	// starredChoice splits a glob without a slash that starts with alternatives, of which one has a star.
	starredChoice = regexp.MustCompile(`^\{([^/{}\[\\]*\*[^/{}\[\\]*)\}([^/]*)$`)
)

// adapt changes the settings that would not mean the same in the mirror, and reports whether there were any.
// Those that make ruff write need no change: Check overrides them.
func (l *loader) adapt(doc *document) bool {
	settings, dir := doc.settings, doc.path.Dir()
	before := fmt.Sprintf("%#v", settings)

	if required, ok := settings["required-version"].(string); ok && unmet(required, l.Version) {
		delete(settings, "required-version")
		if doc.inForce {
			l.note(noteRequiredVersion, "%s asks for ruff %s; it was checked with %s, whose findings may differ. %s",
				l.root.Display(doc.path), required, l.Version, l.Remedy)
		}
	}
	// Ruff expands this even when it keeps no cache, and fails on a variable that it lacks.
	if cache, ok := settings["cache-dir"].(string); ok && strings.Contains(cache, "$") {
		delete(settings, "cache-dir")
	}
	if written, ok := settings["extend"].(string); ok {
		settings["extend"] = l.adaptExtend(written, dir)
	}
	replaceEach(settings, "src", func(written string) []string { return l.adaptSource(doc, written) })
	replaceEach(settings, "namespace-packages", func(written string) []string { return l.adaptSource(doc, written) })
	for _, section := range []table{settings, subtable(settings, "lint"), subtable(settings, "format")} {
		for _, key := range []string{"exclude", "extend-exclude", "include", "extend-include"} {
			replaceEach(section, key, l.adaptFilter)
		}
		for _, key := range []string{"per-file-ignores", "extend-per-file-ignores", "per-file-target-version"} {
			if byPattern := subtable(section, key); byPattern != nil {
				adapted := table{}
				for pattern, value := range byPattern {
					adapted[l.adaptPattern(pattern)] = value
				}
				section[key] = adapted
			}
		}
	}
	return !l.root.Contains(doc.path) || fmt.Sprintf("%#v", settings) != before
}

// adaptExtend returns a value of `extend` that leads to the mirror's copy of its target, and never out of the mirror.
func (l *loader) adaptExtend(written string, dir fspath.Abs) string {
	target, err := l.resolve(written, dir)
	if err != nil {
		target = dir.Join(fspath.Rel(written)) // No such file: ruff fails on it, if it looks here.
	}
	mirrored := l.MirrorTop.Join(fspath.Rel(target))
	if isPlain(written) && l.MirrorTop.Join(fspath.Rel(dir)).Resolve(written) == mirrored {
		return written
	}
	return escapeVariables(mirrored)
}

// adaptSource returns what replaces an entry of `src` or `namespace-packages`. Ruff only tests for names in these
// directories, so one outside the workspace, of which the mirror has no full copy, is also given by its real path.
func (l *loader) adaptSource(doc *document, written string) []string {
	dir := doc.path.Dir()
	path, err := l.resolve(written, escapeGlob(dir))
	if err != nil {
		if doc.inForce {
			l.note("ruff_variable", "The path %q in %s was left out: it %v.", written, l.root.Display(doc.path), err)
		}
		return nil
	}
	l.importRoots = append(l.importRoots, string(path))
	mirrored := escapeVariables(escapeGlob(l.MirrorTop) + path)
	switch {
	case !escapeGlob(l.root).Contains(path):
		return []string{mirrored, escapeVariables(path)}
	case isPlain(written):
		return []string{written}
	}
	return []string{mirrored}
}

// adaptFilter returns what replaces a glob that includes or excludes files.
// Ruff matches one without a slash against the whole path, so `*tmp*` must be kept from matching the mirror's own directory.
func (l *loader) adaptFilter(pattern string) (adapted []string) {
	if parts := starredChoice.FindStringSubmatch(pattern); parts != nil {
		for choice := range strings.SplitSeq(parts[1], ",") {
			adapted = append(adapted, l.adaptFilter(choice+parts[2])...)
		}
		return adapted
	}
	if parts := floatingText.FindStringSubmatch(pattern); parts != nil && strings.Contains(l.MirrorTop.OS(), parts[1]) {
		return []string{escapeGlob(l.MirrorTop).OS() + pattern}
	}
	return []string{l.adaptPattern(pattern)}
}

// adaptPattern moves an absolute glob, negated or not, into the mirror.
func (l *loader) adaptPattern(pattern string) string {
	for _, negation := range []string{"", "!"} {
		if rest, ok := strings.CutPrefix(pattern, negation+"/"); ok {
			return negation + escapeGlob(l.MirrorTop).OS() + "/" + rest
		}
	}
	return pattern
}

// resolve expands a path as ruff would for someone who works in the root. It knows only $HOME and $PWD: a workspace's
// configuration must not be able to read this process's environment.
func (l *loader) resolve(written string, dir fspath.Abs) (fspath.Abs, error) {
	if written == "~" || strings.HasPrefix(written, "~/") {
		written = "${HOME}" + written[1:]
	}
	var failure error
	path := variable.ReplaceAllStringFunc(written, func(reference string) string {
		parts := variable.FindStringSubmatch(reference)
		name, fallback := parts[1]+parts[2], parts[3]
		switch {
		case name == "":
			return "$"
		case name == "PWD":
			return l.root.OS()
		case name == "HOME":
			return l.Home
		case fallback == "":
			failure = fmt.Errorf("depends on $%s, which checkers are not given", name)
		}
		return strings.TrimPrefix(fallback, ":-")
	})
	return dir.Resolve(path), failure
}

// replaceEach rewrites the strings of a list. Values of the wrong type stay, for ruff to reject.
func replaceEach(section table, key string, replace func(string) []string) {
	list, ok := section[key].([]any)
	if !ok || slices.ContainsFunc(list, func(item any) bool { _, ok := item.(string); return !ok }) {
		return
	}
	replaced := []any{}
	for _, item := range list {
		text, _ := item.(string)
		for _, replacement := range replace(text) {
			replaced = append(replaced, replacement)
		}
	}
	section[key] = replaced
}

// isPlain reports whether a path is relative and has nothing to expand.
func isPlain(path string) bool {
	return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") && !strings.Contains(path, "$")
}

func escapeGlob(path fspath.Abs) fspath.Abs {
	return fspath.Abs(globCharacter.ReplaceAllString(string(path), "[$0]"))
}

func escapeVariables(path fspath.Abs) string { return strings.ReplaceAll(path.OS(), "$", "$$") }
