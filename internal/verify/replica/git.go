package replica

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// formatSetting matches the settings without which git would misread a repository. The rest stay behind, since they can
// name the real work tree, hooks, remotes and credentials.
var formatSetting = regexp.MustCompile(`(?i)^\s*(\[(core|extensions)\]\s*$|` +
	`(repositoryformatversion|filemode|ignorecase|autocrlf|precomposeunicode|objectformat|refstorage)\s*=)`)

// borrowRepository gives the copy a .git of its own, with the same refs and index, which reads the real one's objects.
func (b *builder) borrowRepository(dotGit string) error {
	from := func(base, path string) string {
		if path = strings.TrimSpace(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(base, path)
	}
	own, to := dotGit, b.place(dotGit)
	if pointer, ok := strings.CutPrefix(textOf(dotGit), "gitdir:"); ok { // a linked work tree or a submodule
		own = from(filepath.Dir(dotGit), pointer)
	}
	common := from(own, textOf(own, "commondir"))
	if !exists(own, "HEAD") || physical(filepath.Dir(to)) != filepath.Dir(to) {
		return nil
	}
	settings := "[core]\n"
	for line := range strings.Lines(textOf(common, "config")) {
		if formatSetting.MatchString(line) {
			settings += line
		}
	}
	err := errors.Join(
		write(filepath.Join(to, "config"), settings, 0o644),
		write(filepath.Join(to, "objects/info/alternates"), filepath.Join(common, "objects")+"\n", 0o644),
		os.Mkdir(filepath.Join(to, "refs"), 0o755),
	)
	take := func(dir string, patterns ...string) {
		for _, pattern := range patterns {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
			for _, name := range names {
				err = errors.Join(err, b.copyPlain(filepath.Join(dir, name), filepath.Join(to, name)))
			}
		}
	}
	take(own, "HEAD", "index", "sharedindex.*")
	take(common, "refs/heads", "refs/tags", "refs/remotes", "reftable", "packed-refs", "shallow", "info")
	return err
}

// copyPlain copies a file, or the regular files under a directory.
func (b *builder) copyPlain(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch target := to + strings.TrimPrefix(path, from); {
		case isOutOfReach(err):
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case entry.Type().IsRegular():
			return b.copyFile(path, target)
		}
		return nil
	})
}
