// Package trust keeps the list of the repositories whose own programs a person lets a validation run.
// Only the command line changes the list.
package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

const formatVersion = 1

// ErrUntrusted says that nobody has trusted a repository.
var ErrUntrusted = errors.New("the project is not trusted; a person can allow its own checkers with `shadowlens trust`")

// List is the content of the trust file.
type List struct {
	Version int `json:"version"`
	// Repositories holds what RepositoryOf returns for each, sorted.
	Repositories []fspath.Abs `json:"repositories"`
}

// File returns the path of the trust file.
func File(environ []string) fspath.Abs {
	return fspath.Top.Resolve(config.DataDir(environ)).Child("trust.json")
}

// Load reads the list, which is empty if there is no file.
func Load(environ []string) (List, error) {
	file := File(environ)
	content, err := osutil.ReadFile(file)
	if osutil.IsMissing(err) {
		return List{Version: formatVersion}, nil
	}
	var list List
	if err == nil {
		err = json.Unmarshal(content, &list)
	}
	switch {
	case list.Version > formatVersion:
		return List{}, fmt.Errorf("%s was written by a newer shadowlens, so no project is trusted; upgrade this one", file)
	case err == nil && list.Version < 1:
		err = errors.New("it has no version")
		fallthrough
	case err != nil:
		return List{}, fmt.Errorf("%s is damaged (%w), so no project is trusted; mend or delete it, and run `shadowlens trust`", file, err)
	}
	return list, nil
}

// Set grants or revokes the trust in a repository. It leaves a file that it cannot read as it is.
func Set(environ []string, repository fspath.Abs, trusted bool) error {
	list, err := Load(environ)
	if err != nil {
		return err
	}
	list.Repositories = slices.DeleteFunc(list.Repositories, func(other fspath.Abs) bool { return other == repository })
	if trusted {
		list.Repositories = append(list.Repositories, repository)
		slices.Sort(list.Repositories)
	}
	content, err := json.MarshalIndent(list, "", "  ")
	if err != nil {
		return err
	}
	file := File(environ)
	if err := os.MkdirAll(file.Dir().OS(), 0o700); err != nil {
		return err
	}
	return osutil.WriteAtomic(file, append(content, '\n'), 0o600)
}

// Check returns nil if the repository that holds a real directory is trusted, and otherwise why it is not.
func Check(environ []string, dir fspath.Abs) error {
	list, err := Load(environ)
	if err != nil {
		return err
	}
	repository := RepositoryOf(dir)
	top, _ := project.RepositoryTop(dir)
	isTrusted := func(entry fspath.Abs) bool { return entry == repository || top == "" && entry.Contains(dir) }
	if !slices.ContainsFunc(list.Repositories, isTrusted) {
		return ErrUntrusted
	}
	for _, own := range []fspath.Abs{dir, top, repository} {
		if file := osutil.RealPath(File(environ)); own != "" && own.Contains(file) {
			return fmt.Errorf("%s lies inside the project, which cannot trust itself; set SHADOWLENS_DATA_DIR to another place", file)
		}
	}
	return nil
}

// RepositoryOf returns what trust in a real directory is given to: the top of its repository, or itself if it is in none.
// A linked worktree of git's belongs to the repository that lists it.
func RepositoryOf(dir fspath.Abs) fspath.Abs {
	top, ok := project.RepositoryTop(dir)
	if !ok {
		return dir
	}
	link := top.Child(".git")
	own := pointedAt(link, "gitdir:")
	// Any directory can claim to be a worktree, so the repository must point back at it.
	if own == "" || own.Dir().Base() != "worktrees" || pointedAt(own.Child("gitdir"), "") != link {
		return top
	}
	common := own.Dir().Dir()
	if common.Base() == ".git" {
		return common.Dir()
	}
	return common // a bare repository
}

// pointedAt returns the real path that one of git's pointer files holds after a prefix, or "".
func pointedAt(file fspath.Abs, prefix string) fspath.Abs {
	content, err := osutil.ReadFile(file)
	target, ok := strings.CutPrefix(string(content), prefix)
	if err != nil || !ok {
		return ""
	}
	return osutil.RealPath(file.Dir().Resolve(strings.TrimSpace(target)))
}
