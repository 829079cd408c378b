package replica

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// formatSetting matches the settings without which git would misread a repository. The rest stay behind, since they can
// name the real work tree, hooks, remotes and credentials.
var formatSetting = regexp.MustCompile(`(?i)^\s*(\[(core|extensions)\]\s*$|` +
	`(repositoryformatversion|filemode|ignorecase|autocrlf|precomposeunicode|objectformat|refstorage)\s*=)`)

// copyRepository gives the replica a .git of its own, with the same refs and index, which reads the real one's objects.
func (b *builder) copyRepository(dotGit fspath.Abs) error {
	to := b.toReplica(dotGit)
	own := dotGit
	if pointer, ok := strings.CutPrefix(readText(dotGit), "gitdir:"); ok { // a linked work tree or a submodule
		own = dotGit.Dir().Resolve(strings.TrimSpace(pointer))
	}
	common := own.Resolve(strings.TrimSpace(readText(own.Child("commondir"))))
	if !has(own, "HEAD") || osutil.RealPath(to.Dir()) != to.Dir() {
		return nil
	}
	settings := "[core]\n"
	for line := range strings.Lines(readText(common.Child("config"))) {
		if formatSetting.MatchString(line) {
			settings += line
		}
	}
	err := errors.Join(
		write(to.Child("config"), settings, 0o644),
		write(to.Join("objects/info/alternates"), common.Child("objects").OS()+"\n", 0o644),
		os.Mkdir(to.Child("refs").OS(), 0o755),
	)
	copyMatches := func(dir fspath.Abs, patterns ...string) {
		for _, pattern := range patterns {
			for _, name := range glob(dir, pattern) {
				err = errors.Join(err, b.copyPlain(dir.Resolve(name), to.Resolve(name)))
			}
		}
	}
	copyMatches(own, "HEAD", "index", "sharedindex.*")
	copyMatches(common, "refs/heads", "refs/tags", "refs/remotes", "reftable", "packed-refs", "shallow", "info")
	return err
}

// copyPlain copies a file, or the regular files under a directory.
func (b *builder) copyPlain(from, to fspath.Abs) error {
	return filepath.WalkDir(from.OS(), func(path string, entry fs.DirEntry, err error) error {
		rel, _ := from.Rel(fspath.FromOS(path))
		switch {
		case isUnreadable(err):
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to.Join(rel).OS(), 0o755)
		case entry.Type().IsRegular():
			return b.copyFile(from.Join(rel), to.Join(rel))
		}
		return nil
	})
}
