package impact

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// module returns a file as it was recorded. One that cannot be read has no parts, and chooses all tests.
func (s *selector) module(file fspath.Rel) *module {
	if s.modules[file] == nil {
		var err error
		if s.modules[file], err = s.before.module(file); err != nil {
			s.all("%s could not be read as it was recorded", file)
		}
	}
	return s.modules[file]
}

// loadedWith returns the loaded modules whose text has the given one.
func (s *selector) loadedWith(text string) []*module {
	return s.loadedWhere(func(_ fspath.Rel, source string) bool { return strings.Contains(source, text) })
}

func (s *selector) loadedWhere(test func(file fspath.Rel, source string) bool) (found []*module) {
	for _, file := range slices.Sorted(maps.Keys(s.loaded)) {
		source, known := s.sources[file]
		if !known {
			var err error
			if source, err = s.before.source(file); err != nil {
				s.all("%s could not be read as it was recorded", file)
			}
			s.sources[file] = source
		}
		if test(file, source) {
			found = append(found, s.module(file))
		}
	}
	return found
}
