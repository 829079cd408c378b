package env

import "strings"

// VersionOf returns the version of an installed package, from the name of its metadata directory. It is "" if there is none.
func (e *Env) VersionOf(name string) string {
	files := newObserver()
	for _, site := range e.sites {
		for _, entry := range files.list(site) {
			stem, isMetadata := strings.CutSuffix(entry.Name(), ".dist-info")
			if other, version, _ := strings.Cut(stem, "-"); isMetadata && canonical(other) == canonical(name) {
				return version
			}
		}
	}
	return ""
}
