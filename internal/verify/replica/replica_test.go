package replica

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

func TestTheReplicaKeepsWhatCommandsNeedAndNothingSecret(t *testing.T) {
	w := newFixture(t, "p", files{"p/a": "a", "p/run": "", "p/.env": "", "p/k/x.pem": "", "p/.env.example": "", "p/dist/x": "",
		"p/k/dist/x": "", "p/k/__pycache__/x": "", "beside": "b", ".env": ""})
	w.sh(`chmod +x run; touch -t 200101010000 a; mkfifo pipe; ln -s a rel; ln -s "$PWD/a" abs; ln -s ../beside out
		ln -s p ../alias; ln -s ../alias/a around; ln -s nowhere dangling; ln -s loop loop`)
	w.RuntimeDir = fspath.Abs(w.Root + "/k/run")
	r := w.replica()
	w.passes(r, `test -x run; test ! -x a; test -f .env.example; test -f k/dist/x; test -L dangling; test "$(cat out)" = b
		for gone in .env ../.env k/x.pem dist k/__pycache__ pipe k/run; do test ! -e $gone; done
		test -n "$(find a -mtime +365 -links 1)"; echo new >a; for link in rel abs around; do test "$(cat $link)" = new; done`)
	if !slices.Equal(r.LeftOut, []string{".env", "k/x.pem"}) || textOf(w.Root, "a") != "a" || r.Real(r.Dir+"/a:1") != w.Root+"/a:1" {
		t.Errorf("left out %q; the real file says %q; the root is %s", r.LeftOut, textOf(w.Root, "a"), r.Real(r.Dir))
	}
}

func TestChangesHappenAtOnce(t *testing.T) {
	w := newFixture(t, ".", files{"a": "a", "b": "b", "d/e/c": "c"})
	a, b := []byte("a"), []byte("b")
	w.passes(w.replica(
		patch.Change{OldPath: "a", NewPath: "b", Old: a, New: a}, patch.Change{OldPath: "b", NewPath: "a", Old: b, New: b},
		patch.Change{OldPath: "d/e/c", Old: []byte("c")}, patch.Change{NewPath: "d", New: b},
		patch.Change{OldPath: "a", NewPath: "n/x", Old: a, New: a, Copy: true, NewExecutable: true},
	), `test "$(cat a b d n/x)" = baba; test -x n/x`)
}

func TestAFailureNamesItsCauseAndLeavesNothing(t *testing.T) {
	w := newFixture(t, "p", files{"p/a": "four", "beside/x": ""})
	w.sh("ln -s ../beside out")
	for want, change := range map[string]patch.Change{
		"has changed": {OldPath: "a", Old: []byte("other")}, "is gone": {OldPath: "b"}, "exists now": {NewPath: "a"},
		"symbolic link": {NewPath: "out/y"}, "not inside": {NewPath: "../beside/y"},
	} {
		w.Changes = []patch.Change{change}
		_, err := Make(t.Context(), w.Options)
		if _, ok := errors.AsType[*patch.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Make(ended, w.Options); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	w.Config.MaxWorkspaceCopyBytes = 3
	if _, err := Make(t.Context(), w.Options); !errors.As(err, new(*config.LimitError)) {
		t.Errorf("too large: %v", err)
	}
	if left, err := os.ReadDir(w.RuntimeDir.OS() + "/scratch"); err != nil || len(left) > 0 || exists(w.base, "beside/y") {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestGitWorksWithoutTouchingTheRealRepository(t *testing.T) {
	testenv.NeedsTools(t, "git")
	for _, root := range []string{"p", "p/sub", "linked"} {
		w := newFixture(t, "p", files{"p/sub/a": "a"})
		w.sh("git init -q; git add .; git commit -qm one; git tag v1; git worktree add -q ../linked")
		w.Root, w.Environ = w.base+"/"+root, append(w.Environ, "GIT_DIR="+w.base+"/p/.git")
		before := w.state()
		w.passes(w.replica(patch.Change{NewPath: "new"}), `test "$(git describe --tags --dirty)" = v1; git add new; git commit -qm two; git tag v2`)
		if after := w.state(); len(after) != len(before) || w.sh("git tag") != "v1" {
			t.Errorf("%s: the real repository changed", root)
		}
	}
}

func TestAReplicaWhoseProcessDiedGoesWithTheNextAndALiveOneStays(t *testing.T) {
	w := newFixture(t, "p", files{"p/a": ""})
	live := w.replica()
	orphan := filepath.Join(filepath.Dir(live.home.OS()), "replica-orphan")
	testenv.WriteFile(t, orphan+"/a", "")
	w.replica()
	if exists(orphan) || !exists(live.Dir, "a") {
		t.Errorf("the orphan stays: %v; the live copy stays: %v", exists(orphan), exists(live.Dir, "a"))
	}
}
