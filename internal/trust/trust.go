// Package trust keeps the list of the repositories whose own programs a person lets a validation run.
// Only the command line changes the list. It is read anew for each question, so a change holds at once in every process.
package trust

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
)

// ErrUntrusted says that nobody has trusted a repository.
var ErrUntrusted = errors.New("the project is not trusted; a person can allow its own checkers with `shadowlens trust`")

// List returns the trusted repositories, sorted.
func List(environ []string) ([]fspath.Abs, error) {
	file, err := fileOf(environ)
	if err != nil {
		return nil, err
	}
	return read(file)
}

// Check returns nil if a real directory is trusted. It returns ErrUntrusted if Grant could change that, and otherwise the obstacle.
func Check(environ []string, dir fspath.Abs) error {
	file, err := fileFor(environ, dir)
	if err != nil {
		return err
	}
	repositories, err := read(file)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(repositories, covers(environ, dir)) {
		return ErrUntrusted
	}
	return nil
}

// Grant trusts the repository that holds a real directory.
func Grant(environ []string, dir fspath.Abs) error {
	file, err := fileFor(environ, dir)
	if err != nil {
		return err
	}
	return update(file, func(repositories []fspath.Abs) []fspath.Abs { return append(repositories, RepositoryOf(environ, dir)) })
}

// Revoke ends all trust in a real directory, which need not exist any more. It returns the entries that it has removed.
func Revoke(environ []string, dir fspath.Abs) (removed []fspath.Abs, err error) {
	file, err := fileOf(environ)
	if err != nil {
		return nil, err
	}
	isCover := covers(environ, dir)
	if !osutil.Exists(dir) {
		isCover = func(fspath.Abs) bool { return false } // a repository around a deleted one keeps its own trust
	}
	err = update(file, func(repositories []fspath.Abs) []fspath.Abs {
		kept := []fspath.Abs{}
		for _, entry := range repositories {
			if entry == dir || isCover(entry) {
				removed = append(removed, entry)
			} else {
				kept = append(kept, entry)
			}
		}
		return kept
	})
	return removed, err
}

// covers returns a test of whether an entry of the list extends to a directory.
// An entry never extends to another repository below it, such as a clone or a submodule.
func covers(environ []string, dir fspath.Abs) func(entry fspath.Abs) bool {
	if _, ok := checkoutOf(environ, dir); !ok {
		return func(entry fspath.Abs) bool { return entry.Contains(dir) }
	}
	repository := RepositoryOf(environ, dir)
	return func(entry fspath.Abs) bool { return entry == repository }
}

// fileFor returns the trust file, unless that cannot speak for the directory.
func fileFor(environ []string, dir fspath.Abs) (fspath.Abs, error) {
	file, err := fileOf(environ)
	if err != nil {
		return "", err
	}
	repository := RepositoryOf(environ, dir)
	checkout, inCheckout := checkoutOf(environ, dir)
	place := osutil.RealPath(file)
	switch {
	case project.IsTooWide(repository, environ):
		return "", fmt.Errorf("%s is too wide to trust; name a project's own directory", repository)
	case !utf8.ValidString(string(repository)):
		return "", fmt.Errorf("%q cannot be trusted, since its name is not UTF-8; rename it", repository)
	case repository.Contains(place), inCheckout && checkout.Contains(place):
		return "", fmt.Errorf("%s lies inside the project, which cannot trust itself; set SHADOWLENS_DATA_DIR to another place", file)
	}
	return file, nil
}
