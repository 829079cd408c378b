package replica

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/git"
	"shadowlens/internal/project"
)

// formatSetting matches the settings without which git would misread a repository. The rest stay behind, since they can
// name the real work tree, hooks, remotes and credentials.
var formatSetting = regexp.MustCompile(`(?i)^\s*(\[(core|extensions)\]\s*$|` +
	`(repositoryformatversion|filemode|ignorecase|autocrlf|precomposeunicode|objectformat|refstorage)\s*=)`)

// addRepository gives the replica a .git of its own, with the same refs and index, which reads the real one's objects.
func (b *builder) addRepository(dotGit, to fspath.Abs) error {
	own := project.GitDir(dotGit.Dir())
	common := project.GitCommonDir(dotGit.Dir())
	if !has(own, "HEAD") {
		return nil
	}
	settings := "[core]\n"
	for line := range strings.Lines(readText(common.Child("config"))) {
		if formatSetting.MatchString(line) {
			settings += line
		}
	}
	b.layout.write(to.Child("config"), settings, 0o644)
	b.layout.write(to.Join("objects/info/alternates"), common.Child("objects").OS()+"\n", 0o644)
	b.layout.makeDir(to.Child("refs"))
	var err error
	addMatches := func(dir fspath.Abs, patterns ...string) {
		for _, pattern := range patterns {
			for _, name := range osutil.Glob(dir, pattern) {
				err = errors.Join(err, b.addPlain(dir.Resolve(name), to.Resolve(name)))
			}
		}
	}
	addMatches(own, "HEAD", "index", "sharedindex.*")
	addMatches(common, "refs/heads", "refs/tags", "refs/remotes", "reftable", "packed-refs", "shallow", "info")
	return err
}

// addPlain adds a file, or the regular files under a directory.
func (b *builder) addPlain(from, to fspath.Abs) error {
	return filepath.WalkDir(from.OS(), func(path string, found fs.DirEntry, err error) error {
		rel, _ := from.Rel(fspath.FromOS(path))
		switch {
		case isUnreadable(err):
		case err != nil:
			return err
		case found.IsDir():
			b.layout.makeDir(to.Join(rel))
		case found.Type().IsRegular():
			return b.addFile(entry{from: from.Join(rel), to: to.Join(rel), generated: true})
		}
		return nil
	})
}

// addTrackedSecrets copies those files named like secrets that are in git's index, if the options allow it.
func (b *builder) addTrackedSecrets(ctx context.Context) error {
	if !b.opts.Tracked || len(b.secrets) == 0 {
		return nil
	}
	repository, _ := project.RepositoryTop(b.root)
	tracked := b.gitFiles(ctx, repository, "--cached", "--recurse-submodules")
	for _, secret := range b.secrets {
		if tracked[secret.from] {
			if err := b.addLeaf(secret); err != nil {
				return err
			}
		}
	}
	return nil
}

// gitFiles returns what git ls-files lists in a directory. Without git, or a repository that it accepts, that is nothing.
func (b *builder) gitFiles(ctx context.Context, dir fspath.Abs, flags ...string) map[fspath.Abs]bool {
	repository, err := git.Open(dir, b.opts.Environ)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, b.opts.Config.SubprocessTimeout())
	defer cancel()
	names, _ := repository.Files(ctx, dir, flags...)
	files := map[fspath.Abs]bool{}
	for _, name := range names {
		files[repository.Top.Join(name)] = true
	}
	return files
}
