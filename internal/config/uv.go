package config

import (
	"regexp"
	"slices"

	"shadowlens/internal/base/lists"
)

var (
	// lockOptions are the variables whose values shape a uv.lock. Uv reads a date in the local time zone.
	lockOptions = []string{
		"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_INDEX_STRATEGY",
		"UV_RESOLUTION", "UV_PRERELEASE", "UV_FORK_STRATEGY", "UV_EXCLUDE_NEWER", "UV_NO_SOURCES", "UV_NO_SOURCES_PACKAGE", "TZ",
	}
	// lockLocations are the variables by which uv finds its settings and its interpreter.
	lockLocations = []string{"UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_NO_SYSTEM_CONFIG", "UV_PYTHON", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"}

	urlCredentials = regexp.MustCompile(`://[^/\s]*@`)
)

// LockOptions returns the entries of environ that uv must be given to judge a lock as it would for the caller.
func LockOptions(environ []string) []string {
	return filter(environ, func(key string) bool { return slices.Contains(lockOptions, key) })
}

func isForUV(key string) bool {
	return slices.Contains(lockOptions, key) || slices.Contains(lockLocations, key)
}

// withoutIndexCredentials keeps the password of a package index from leaving the caller's process. A lock never records it.
func withoutIndexCredentials(environ []string) []string {
	return lists.Map(environ, func(entry string) string {
		if len(LockOptions([]string{entry})) == 0 {
			return entry
		}
		return urlCredentials.ReplaceAllString(entry, "://")
	})
}
