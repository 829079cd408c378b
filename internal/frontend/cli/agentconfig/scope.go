package agentconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// Scope says whose files are meant: a project's, or the user's own.
type Scope struct {
	// project is empty for the user.
	project fspath.Abs
	environ []string
}

// Project is the scope of the project at root, which must be a real path.
func Project(root fspath.Abs) Scope { return Scope{project: root} }

// User is the scope of the user who has these variables.
func User(environ []string) Scope { return Scope{environ: environ} }

// userPath is where a client keeps one of the user's files.
type userPath struct {
	// variable names the directory. Where it is not set, that is dir in the home directory.
	variable string
	dir      fspath.Rel
	name     fspath.Rel
}

// location is where a file lies in one scope.
type location struct {
	// root is the directory that no symlink may lead out of. The user's own files are often links, and may lead anywhere.
	root fspath.Abs
	// base is the real directory in which name starts. It is never removed.
	base fspath.Abs
	name fspath.Rel
	// newMode is for a file that is created. A client later adds secrets to the user's own.
	newMode fs.FileMode
	// isUsersOwn says that Add never creates the file, so that Remove must not delete it.
	isUsersOwn bool
}

func (l location) path() fspath.Abs { return l.base.Join(l.name) }

// isRegistered reports whether the other client has our hooks in this project.
func (s Scope) isRegistered(other otherReader) bool {
	if s.project == "" || other.hooks == "" {
		return false
	}
	found, err := read(location{root: s.project, base: s.project, name: other.hooks})
	return err == nil && hookCommand.MatchString(found.Before)
}

// locate finds a file. The name is empty if this scope has no such file.
func (s Scope) locate(f file) (location, error) {
	if s.project != "" {
		return location{root: s.project, base: s.project, name: f.inProject, newMode: 0o666}, nil
	}
	dir := config.Lookup(s.environ, f.forUser.variable)
	switch home := config.Home(s.environ); {
	case dir == "" && !filepath.IsAbs(home):
		return location{}, errors.New("there is no home directory: set HOME")
	case dir == "":
		dir = filepath.Join(home, string(f.forUser.dir))
	case !filepath.IsAbs(dir):
		return location{}, fmt.Errorf("%s is %q, which is not an absolute path", f.forUser.variable, dir)
	}
	return location{root: fspath.Top, base: osutil.RealPath(fspath.FromOS(dir)), name: f.forUser.name, newMode: 0o600}, nil
}

// toEdit returns the places at which a file is edited in this scope. If the user has a ".jsonc" beside the file's place,
// that gets our entries, unless the file has them already.
func (s Scope) toEdit(f file) ([]location, error) {
	at, err := s.locate(f)
	if err != nil || at.name == "" || f.onlyIfThere && !osutil.Exists(at.path()) {
		return nil, err
	}
	jsonc := at
	jsonc.name += "c"
	jsonc.isUsersOwn = true
	switch {
	case !f.hasJSONC || !osutil.Exists(jsonc.path()):
		return []location{at}, nil
	case !f.hasEntriesAt(at):
		return []location{jsonc}, nil
	case f.hasEntriesAt(jsonc):
		return []location{at, jsonc}, nil
	default:
		return []location{at}, nil
	}
}

// hasEntriesAt is false for a file that cannot be read or parsed.
func (f file) hasEntriesAt(at location) bool {
	found, err := read(at)
	if err != nil {
		return false
	}
	text := strings.TrimPrefix(found.Before, byteOrderMark)
	rest, _, err := f.format.remove(text)
	return err == nil && rest != text
}
