package replica

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

type files map[string]string

// fixture is a directory with a project in it, and the environment of its user.
type fixture struct {
	*testing.T
	base string
	Options
}

func newFixture(t *testing.T, root string, content files) *fixture {
	t.Helper()
	w := &fixture{T: t, base: testenv.TempDir(t)}
	w.Options = Options{RuntimeDir: fspath.Abs(t.TempDir() + "/run time"), Root: filepath.Join(w.base, root), Config: config.Default()}
	w.Environ = append(os.Environ(), "UV_OFFLINE=1", "UV_CACHE_DIR="+t.TempDir(), "UV_PYTHON_DOWNLOADS=never", "GOPROXY=off",
		"XDG_CACHE_HOME="+t.TempDir(), "PYTHONDONTWRITEBYTECODE=", "npm_config_offline=true", "npm_config_update_notifier=false", "CARGO_NET_OFFLINE=true",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	for path, text := range content {
		testenv.WriteFile(t, filepath.Join(w.base, path), text)
	}
	return w
}

func (w *fixture) shell(dir string, environ []string, command string) (string, error) {
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", command)
	cmd.Dir, cmd.Env = dir, environ
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// sh runs a command in the real root.
func (w *fixture) sh(command string) string {
	w.Helper()
	output, err := w.shell(w.Root, w.Environ, command)
	if err != nil {
		w.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(output)
}

func (w *fixture) replica(changes ...patch.Change) *Replica {
	w.Helper()
	w.Changes = changes
	r, err := Make(w.Context(), w.Options)
	testenv.Must(w, err)
	r.release = sync.OnceValue(r.release) // a test may close it sooner
	w.Cleanup(func() { testenv.Must(w, r.Close()) })
	return r
}

// once runs a command in a replica, and closes that.
func (w *fixture) once(command string, changes ...patch.Change) *Replica {
	w.Helper()
	r := w.replica(changes...)
	w.passes(r, command)
	testenv.Must(w, r.Close())
	return r
}

// bothKinds runs a test for a temporary replica and for a kept one.
func bothKinds(t *testing.T, content files, test func(w *fixture)) {
	for name, keep := range map[string]bool{"temporary": false, "kept": true} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t, "p", content)
			w.Keep = keep
			test(w)
		})
	}
}

func edit(path fspath.Rel, from, to string) patch.Change {
	return patch.Change{OldPath: path, NewPath: path, Old: []byte(from), New: []byte(to)}
}

// passes runs a command in a replica.
func (w *fixture) passes(r *Replica, command string) {
	w.Helper()
	if output, err := w.shell(r.Dir, r.Adjust(w.Environ), command); err != nil {
		w.Errorf("%s: %v\n%s", command, err, output)
	}
}

func (w *fixture) state() files {
	state := files{}
	testenv.Must(w, filepath.WalkDir(w.base, func(path string, entry fs.DirEntry, err error) error {
		testenv.Must(w, err)
		target, _ := os.Readlink(path)
		state[path] = fmt.Sprintf("%v %s %x", entry.Type(), target, sha256.Sum256([]byte(textOf(path))))
		return nil
	}))
	return state
}

// seesPatch checks that each command sees the patch: the file says 41, the tests want 42, and a failure shows the value.
func (w *fixture) seesPatch(path string, commands ...string) {
	w.Helper()
	before, old := w.state(), textOf(w.Root, path)
	to := func(value string) *Replica {
		return w.replica(patch.Change{OldPath: fspath.Rel(path), NewPath: fspath.Rel(path), Old: []byte(old), New: []byte(strings.ReplaceAll(old, "41", value))})
	}
	right, wrong := to("42"), to("987654")
	for _, command := range commands {
		w.passes(right, command)
		output, err := w.shell(wrong.Dir, wrong.Adjust(w.Environ), command)
		if err == nil || !strings.Contains(output, "987654") || strings.Contains(wrong.Real(output), wrong.tree().OS()) {
			w.Errorf("%s on a wrong patch: %v\n%s", command, err, output)
		}
	}
	if diff := cmp.Diff(before, w.state()); diff != "" {
		w.Errorf("the real files changed:\n%s", diff)
	}
}

func textOf(parts ...string) string { return readText(fspath.FromOS(filepath.Join(parts...))) }

func exists(parts ...string) bool { return osutil.Exists(fspath.FromOS(filepath.Join(parts...))) }
