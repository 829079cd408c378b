package vfs

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

// tree makes a workspace from words: a file, which holds "old", or link>target.
func tree(t *testing.T, words string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err, os.Mkdir(top+"/root", 0o700))
	for word := range strings.FieldsSeq(words) {
		name, target, isLink := strings.Cut(word, ">")
		path := filepath.Join(top, "root", name)
		testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if isLink {
			testenv.Must(t, os.Symlink(target, path))
		} else {
			testenv.Must(t, write(path, "old"))
		}
	}
	return top + "/root"
}

func scan(t *testing.T, scanner *Scanner, root string) *Snapshot {
	t.Helper()
	snapshot, err := scanner.Scan(t.Context(), root, config.Default())
	testenv.Must(t, err)
	return snapshot
}

// listing has a word for each key below root, with the content unless that is "old".
func listing(files Files, root string) string {
	var words []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		word := strings.TrimPrefix(path, root+"/")
		if !IsDir(path) && files[path] != "old" {
			word += "=" + files[path]
		}
		words = append(words, word)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func TestAScanKeepsWhatTheCheckersRead(t *testing.T) {
	for _, c := range []struct{ name, tree, exclusions, want string }{
		{name: "kinds of file", tree: "a.py a.pyi fast.so notes.md py.typed ruff.toml", want: "a.py a.pyi fast.so= py.typed ruff.toml"},
		{name: "caches", tree: ".git/a.py p/__pycache__/a.py p/node_modules/a.py", want: "p/"},
		{name: "environments", tree: "any/pyvenv.cfg any/a.py other/conda-meta/a.py"},
		{name: "build output", tree: "build/a.py dist/__init__.py p/build/a.py", want: "dist/ dist/__init__.py p/ p/build/ p/build/a.py"},
		{name: "secrets", tree: ".env .env.py a.py>.env"},
		{name: "added exclusions", tree: "a.py b.py gen/a.py", exclusions: `"gen", "b.py"`, want: "a.py"},
		{name: "links", tree: "../out/a.py in>../out b.py>in/a.py", want: "b.py in/ in/a.py"},
		{name: "links that dangle or loop", tree: "a.py>absent self>self p/up>..", want: "p/"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := tree(t, c.tree)
			cfg, err := config.Default().WithOverrides(map[string]json.RawMessage{"workspace_exclusions": []byte("[" + c.exclusions + "]")})
			testenv.Must(t, err, syscall.Mkfifo(root+"/pipe.py", 0o600))
			snapshot, err := new(Scanner).Scan(t.Context(), root, cfg)
			testenv.Must(t, err)
			if got := listing(snapshot.Files(), root); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAScanThatCannotFinishIsAnError(t *testing.T) {
	root, small := tree(t, "a.py b.py"), config.Default()
	small.MaxWorkspaceCopyBytes = 5
	if _, err := new(Scanner).Scan(t.Context(), root, small); err == nil || !strings.Contains(err.Error(), "max_workspace_copy_bytes") {
		t.Errorf("over the limit: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := new(Scanner).Scan(ctx, root, config.Default()); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestAnEqualStampIsTrustedOnlyIfTheFileHadSettled(t *testing.T) {
	root := tree(t, "a.py")
	path, scanner := root+"/a.py", new(Scanner)
	testenv.Must(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
	scan(t, scanner, root)
	young := scanner.known[path].stamp
	if changed := time.Unix(0, young.Changed); young.SettledAt(changed.Add(2*time.Second)) || !young.SettledAt(changed.Add(time.Minute)) {
		t.Error("a file must settle by its change time, and after more than two seconds")
	}

	// Other content under the same stamp is what a second write within one tick of the clock leaves.
	for settled, want := range map[bool]string{false: "old", true: "remembered"} {
		scanner.known[path] = knownFile{stamp: young, settled: settled, content: "remembered"}
		if got := scan(t, scanner, root).Files()[path]; got != want {
			t.Errorf("settled=%t: got %q, want %q", settled, got, want)
		}
	}
	scanner.known[path] = knownFile{stamp: young, settled: true, content: "old"}
	testenv.Must(t, write(path, "new"))
	if got := scan(t, scanner, root).Files()[path]; got != "new" {
		t.Errorf("after a write of the same size: got %q", got)
	}
}
