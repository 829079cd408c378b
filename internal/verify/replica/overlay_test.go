package replica

import (
	"errors"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/suite"
	"shadowlens/internal/testenv"
)

// reshaping edits a, turns the directory d into a file and the file f into a directory, and renames m.
func reshaping() []patch.Change {
	return []patch.Change{
		edit("a", "old", "new"),
		{OldPath: "d/e/c", Old: []byte("c")}, {NewPath: "d", New: []byte("d")},
		{OldPath: "f", Old: []byte("f"), OldExecutable: true}, {NewPath: "f/g", New: []byte("g")},
		{OldPath: "m", NewPath: "n/m", Old: []byte("m"), New: []byte("m")},
	}
}

const (
	isUnshaped = `test "$(cat a d/e/c f m)" = oldcfm; test -x f; test ! -e n`
	isReshaped = `test "$(cat a d f/g n/m)" = newdgm; test ! -e m`
)

func TestAPatchCanBeTakenOutAndPutBackWhateverBecomesOfTheRealFiles(t *testing.T) {
	bothKinds(t, files{"p/a": "old", "p/d/e/c": "c", "p/f": "f", "p/m": "m"}, func(w *fixture) {
		w.sh("chmod +x f")
		r := w.replica(reshaping()...)
		w.sh("echo later >a; rm -r d")
		for range 2 {
			w.passes(r, isReshaped+"; touch written")
			if content, err := r.Read("a"); string(content) != "old" {
				w.Errorf("read %q, %v", content, err)
			}
			testenv.Must(w, r.Lay(w.Context(), nil))
			w.passes(r, isUnshaped)
			if exists(r.Dir, "written") == w.Keep {
				w.Error("only a kept replica should lose what commands have written")
			}
			testenv.Must(w, r.Lay(w.Context(), r.Overlay(reshaping())))
		}
	})
}

func TestChangesOnDiskCanBeTakenOutInAWorkspacesMember(t *testing.T) {
	bothKinds(t, files{"go.work": "", "p/a": "new", "p/d": "d", "p/f/g": "g", "p/n/m": "m", "p/.env": "2"}, func(w *fixture) {
		r := w.replica()
		before := r.ReverseOverlay(append(reshaping(), edit(".env", "1", "2")))
		if top, _ := r.Top(); top.OS() != w.base || before["p/a"] == nil {
			w.Errorf("the top is %s, and the overlay %v", top, before)
		}
		testenv.Must(w, r.Lay(w.Context(), before))
		w.passes(r, isUnshaped+"; test ! -e .env")
		testenv.Must(w, r.Lay(w.Context(), nil))
		w.passes(r, isReshaped)
	})
}

func TestAnOverlayNeverLeadsOutOfTheReplica(t *testing.T) {
	bothKinds(t, files{"p/d/a": "a", "beside/a": "real"}, func(w *fixture) {
		w.sh("ln -s ../beside out")
		r := w.replica()
		for file, want := range map[fspath.Rel]string{
			"out/a": "symbolic link", "../beside/a": "not inside", "d": "exists now", "d/a/b": "not a directory",
		} {
			err := r.Lay(w.Context(), suite.Overlay{file: {}})
			if _, ok := errors.AsType[*patch.Error](err); !ok || !strings.Contains(err.Error(), want) {
				w.Errorf("%s: got %v, want %q", file, err, want)
			}
		}
		w.passes(r, "mv d e; ln -s ../beside d; cp e/a e/b")
		testenv.Must(w, r.Lay(w.Context(), suite.Overlay{"d/b": {Content: []byte("b")}}))
		w.passes(r, `test "$(cat d/b)" = b; test ! -e ../beside/b`)
	})
}
