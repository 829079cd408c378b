package git_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/git"
	"shadowlens/internal/testenv"
)

const limit = 20

// repositoryAfter runs a shell script in a new repository.
func repositoryAfter(t *testing.T, script string) git.Repository {
	t.Helper()
	testenv.NeedsTools(t, "git")
	dir := testenv.TempDir(t)
	environ := []string{"HOME=" + testenv.TempDir(t), "PATH=" + os.Getenv("PATH")}
	const prelude = `git init -q; git config user.name t; git config user.email t@example.com
		commit() { git add -A; git commit -qm step; }
	`
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = environ
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	repository, err := git.Open(fspath.FromOS(dir), environ)
	testenv.Must(t, err)
	return repository
}

func describe(t *testing.T, repository git.Repository, found []git.Difference) string {
	t.Helper()
	var lines []string
	files := slices.DeleteFunc(found, func(d git.Difference) bool {
		if d.Opaque() != "" {
			lines = append(lines, fmt.Sprintf("%s is %s", d.Path, d.Opaque()))
		}
		return d.Opaque() != ""
	})
	changes, oversized, err := repository.Read(t.Context(), files, limit)
	testenv.Must(t, err)
	side := func(path fspath.Rel, content []byte, executable bool) string {
		switch {
		case path == "":
			return "-"
		case executable:
			return fmt.Sprintf("%q+x", content)
		}
		return fmt.Sprintf("%q", content)
	}
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Path(), " ", side(c.OldPath, c.Old, c.OldExecutable), " ", side(c.NewPath, c.New, c.NewExecutable)))
	}
	for _, path := range oversized {
		lines = append(lines, string(path)+" is oversized")
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestEachPairOfStatesIsCompared(t *testing.T) {
	for name, c := range map[string]struct{ script, since, staged, unstaged string }{
		"three versions": {
			`printf 1 >a; commit; printf 2 >a; git add a; printf 3 >a`, `a "1" "3"`, `a "1" "2"`, `a "2" "3"`,
		},
		"no commit yet": {`printf 1 >a; git add a`, `a - "1"`, `a - "1"`, ``},
		"untracked and ignored files": {
			`echo b >.gitignore; commit; printf 1 >'é a'; printf 2 >b; git init -q other; printf 3 >other/c`, `é a - "1"`, ``, `é a - "1"`,
		},
		"a file that is only meant to be added": {`printf 1 >a; commit; printf 2 >b; git add -N b`, `b - "2"`, ``, `b - "2"`},
		"a file that is no longer tracked":      {`printf 1 >a; commit; git rm -q --cached a`, ``, `a "1" -`, `a - "1"`},
		"a deletion and a mode":                 {`printf 1 >a; touch b; commit; rm a; chmod +x b; git add -A`, `a "1" -; b "" ""+x`, `a "1" -; b "" ""+x`, ``},
		"files that git is told not to look at": {
			`printf 1 | tee a b c >d; commit; git update-index --assume-unchanged a b c; git update-index --skip-worktree d; printf 2 | tee a >d; rm b`,
			`a "1" "2"; b "1" -; d "1" "2"`, ``, `a "1" "2"; b "1" -; d "1" "2"`,
		},
		"a time stamp alone":             {`printf 1 >a; commit; touch -t 200101010000 a`, ``, ``, ``},
		"line endings that git converts": {`echo 1 >a; commit; git config core.autocrlf true; printf '1\r\n' >a`, ``, ``, ``},
		"an edited submodule and an untouched one": {
			`for s in a b; do git init -q $s; (cd $s; printf 1 >f; git add f; git -c user.name=t -c user.email=t@example.com commit -qm f); done
			commit; printf 2 >a/f`, `a is a submodule`, ``, ``,
		},
		"links and large files": {
			`seq 100 >a; commit; rm a; seq 100 >b; ln -s b c`,
			`a is oversized; b is oversized; c is a symbolic link`, ``, `a is oversized; b is oversized; c is a symbolic link`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			repository := repositoryAfter(t, c.script)
			since, sinceErr := repository.Since(t.Context(), "HEAD")
			staged, stagedErr := repository.Staged(t.Context())
			unstaged, unstagedErr := repository.Unstaged(t.Context())
			testenv.Must(t, sinceErr, stagedErr, unstagedErr)
			got := []string{describe(t, repository, since), describe(t, repository, staged), describe(t, repository, unstaged)}
			if want := []string{c.since, c.staged, c.unstaged}; !slices.Equal(got, want) {
				t.Errorf("since, staged and unstaged are %q, want %q", got, want)
			}
		})
	}
}

func TestAFileThatIsNotCheckedOutIsNamed(t *testing.T) {
	repository := repositoryAfter(t, `mkdir far; printf 1 >far/a; commit; printf 2 >far/a; commit; git sparse-checkout set near`)
	found, err := repository.Since(t.Context(), "HEAD~")
	testenv.Must(t, err)
	if got := describe(t, repository, found); got != "far/a is not checked out" {
		t.Errorf("found %s", got)
	}
}

func TestAnIndexServesOnlyTheRepositoryThatItWasNamedFor(t *testing.T) {
	outer := repositoryAfter(t, `printf 1 >a; commit; git worktree add -q linked
		for index in .git/next own; do cp .git/index $index; printf 2 >a; GIT_INDEX_FILE=$index git add a; done
		git init -q inner; for dir in inner linked; do printf 3 >$dir/b; git -C $dir add b; done
		cp .git/next .git/worktrees/linked/next`).Top
	inner, linked := outer.Child("inner"), outer.Child("linked")
	const named, usual = `a "1" "2"`, `b - "3"`
	for name, c := range map[string]struct {
		opened, workingDir fspath.Abs
		index, want        string
	}{
		"a hook's own repository":      {outer, outer, ".git/next", named},
		"a hook that names its root":   {outer, inner, outer.OS() + "/.git/next", named},
		"a hook in a worktree":         {linked, linked, outer.OS() + "/.git/worktrees/linked/next", named},
		"a script's own repository":    {outer, outer, "own", named},
		"another repository":           {inner, outer, ".git/next", usual},
		"another one that was entered": {inner, inner, outer.OS() + "/.git/next", usual},
		"a worktree that was entered":  {linked, linked, ".git/index", usual},
		"another one, for a script":    {inner, outer, outer.OS() + "/own", usual},
	} {
		environ := []string{"GIT_INDEX_FILE=" + c.index}
		repository, err := git.Open(c.opened, environ)
		testenv.Must(t, err)
		repository = repository.WithCallersIndex(c.workingDir, environ)
		staged, err := repository.Staged(t.Context())
		testenv.Must(t, err)
		if got := describe(t, repository, staged); got != c.want {
			t.Errorf("%s: found %s, want %s", name, got, c.want)
		}
	}
}

func TestNothingThatTheSettingsNameIsRun(t *testing.T) {
	repository := repositoryAfter(t, `printf 1 >a; echo 'a filter=x=y' >.gitattributes; commit; printf 2 >a
		git config filter.x=y.clean 'touch ran; cat'; git config filter.x=y.required true; git config core.fsmonitor 'touch ran'`)
	found, err := repository.Since(t.Context(), "HEAD")
	testenv.Must(t, err)
	if got := describe(t, repository, found); got != `a "1" "2"` || osutil.Exists(repository.Top.Child("ran")) {
		t.Errorf("found %s, or ran a program", got)
	}
}

func TestAnErrorNamesItsCause(t *testing.T) {
	repository := repositoryAfter(t, `echo 1 >a; commit; git checkout -qb other; echo 2 >a; commit; git checkout -q -; echo 3 >a; commit; ! git merge other`)
	_, unknown := repository.Since(t.Context(), "--output=x")
	_, conflict := repository.Staged(t.Context())
	_, ranged := repository.Since(t.Context(), "other...HEAD")
	for cause, err := range map[string]error{`no revision "--output=x"`: unknown, "a has a merge conflict": conflict, "is a range": ranged} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if _, err := git.Open(fspath.FromOS(testenv.TempDir(t)), nil); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("outside a repository the error is %v", err)
	}
}
