package config

import (
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	wildcards = "*?"
	anyDepth  = "**"
)

// A spec is one of pyright's path patterns. Only *, ? and a whole component of ** are special, and all match dots.
type spec struct {
	// root holds the leading components, which have no wildcard.
	root string
	// wild holds the components from the first wildcard on.
	wild []string
}

func newSpec(pattern string) spec {
	root, wild := splitPattern(fold(pattern))
	return spec{root, wild}
}

func splitPattern(pattern string) (root string, wild []string) {
	first := strings.IndexAny(pattern, wildcards)
	if first < 0 {
		return pattern, nil
	}
	slash := strings.LastIndexByte(pattern[:first], '/')
	return pattern[:max(slash, 1)], strings.Split(pattern[slash+1:], "/")
}

// fold follows pyright in ignoring case where the file system does, which by default is on macOS.
func fold(path string) string {
	if runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}

// names reports whether the pattern matches path itself.
func (s spec) names(path string) bool {
	rest, ok := beneath(s.root, fold(path))
	return ok && s.matches(rest, false)
}

// covers reports whether the pattern matches path or a directory above it.
func (s spec) covers(path string) bool {
	rest, ok := beneath(s.root, fold(path))
	return ok && s.matches(rest, true)
}

// finds reports whether pyright's search of this include pattern arrives at a file.
func (s spec) finds(path string) bool {
	rest, ok := beneath(s.root, fold(path))
	if !ok || rest == "" {
		return ok // a file that is named outright need not end in .py
	}
	if !strings.HasSuffix(path, ".py") && !strings.HasSuffix(path, ".pyi") {
		return false
	}
	if !slices.Contains(s.wild, anyDepth) {
		// The search then enters only directories that match the whole pattern, so "*/src" finds nothing.
		rest, _, _ = strings.Cut(rest, "/")
	}
	return s.matches(rest, true)
}

// matches compares the wild components with the part of a path below the root, or with just its start.
func (s spec) matches(rest string, start bool) bool {
	if start && len(s.wild) == 0 {
		return true
	}
	names := make([]string, 0, 16)
	for name := range strings.SplitSeq(rest, "/") {
		if name != "" {
			names = append(names, name)
		}
	}
	return glob(s.wild, names, anyDepth, start, matchesName)
}

func matchesName(pattern, name string) bool {
	switch {
	case strings.Contains(pattern, "?"):
		return glob(codeUnits(pattern), codeUnits(name), '*', false, func(p, n uint16) bool { return p == n || p == '?' })
	case strings.Contains(pattern, "*"):
		return glob([]byte(pattern), []byte(name), '*', false, func(p, n byte) bool { return p == n })
	}
	return pattern == name
}

// codeUnits gives the characters of a name as JavaScript counts and orders them.
func codeUnits(name string) []uint16 { return utf16.Encode([]rune(name)) }

// glob matches text, or just its start, against a pattern in which star stands for any run of items.
// Only the latest star is ever retried, so no pattern takes more than quadratic time.
func glob[T comparable](pattern, text []T, star T, start bool, same func(p, t T) bool) bool {
	afterStar, retry := -1, 0
	for p, t := 0, 0; ; {
		switch {
		case p == len(pattern) && (start || t == len(text)):
			return true
		case p < len(pattern) && pattern[p] == star:
			p++
			afterStar, retry = p, t
		case p < len(pattern) && t < len(text) && same(pattern[p], text[t]):
			p, t = p+1, t+1
		case afterStar >= 0 && retry < len(text):
			retry++
			p, t = afterStar, retry
		default:
			return false
		}
	}
}
