package vfs

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
)

// tree makes a workspace from words: a file, which holds "old", or link>target.
func tree(t *testing.T, words string) fspath.Abs {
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
			testenv.Must(t, os.WriteFile(path, []byte("old"), 0o600))
		}
	}
	return fspath.Abs(top + "/root")
}

func open(root fspath.Abs, settings config.Config) project.Project {
	types := project.FileTypes{Sources: []string{".py", ".pyi"}, Settings: []string{"py.typed", "ruff.toml"}, Binaries: []string{".so"}}
	return project.Project{Root: root, Config: settings, Files: types}
}

func scan(t *testing.T, scanner *Scanner, root fspath.Abs) *Snapshot {
	t.Helper()
	snapshot, err := scanner.Scan(t.Context(), open(root, config.Default()))
	testenv.Must(t, err)
	return snapshot
}

// listing has a word for each file and directory below root, with the content unless that is "old".
func listing(tree Tree, root fspath.Abs) string {
	var words []string
	for _, change := range Diff(Tree{}, tree) {
		word := root.Display(change.Path)
		if change.IsDir {
			word += "/"
		} else if content := tree.Content(change.Path); content != "old" {
			word += "=" + content
		}
		if change.Path != root {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestAScanKeepsWhatTheCheckersRead(t *testing.T) {
	for _, c := range []struct{ name, tree, exclusions, want string }{
		{name: "kinds of file", tree: "a.py a.pyi fast.so notes.md py.typed ruff.toml", want: "a.py a.pyi fast.so= py.typed ruff.toml"},
		{name: "caches", tree: ".git/a.py p/__pycache__/a.py p/node_modules/a.py", want: "p/"},
		{name: "environments", tree: "any/pyvenv.cfg any/a.py other/conda-meta/a.py"},
		{name: "build output", tree: "build/lib/a.py dist/p-1.0/setup.py p/build/a.py", want: "p/ p/build/ p/build/a.py"},
		{name: "marked output", tree: "build/a.py build/CMakeCache.txt dist/a.py dist/p.dist-info/RECORD venv/bin/activate venv/bin/a.py"},
		{name: "source under the name of output", tree: "build/a.py build/lib/a.py env/p/a.py", want: "build/ build/a.py env/ env/p/ env/p/a.py"},
		{name: "a package named build", tree: "build/__init__.py build/lib/a.py", want: "build/ build/__init__.py build/lib/ build/lib/a.py"},
		{name: "secrets", tree: ".env .env.py a.py>.env"},
		{name: "added exclusions", tree: "a.py b.py gen/a.py", exclusions: `"gen", "b.py"`, want: "a.py"},
		{name: "links", tree: "../out/a.py in>../out b.py>in/a.py", want: "b.py in/ in/a.py"},
		{name: "links that dangle or loop", tree: "a.py>absent self>self p/up>..", want: "p/"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := tree(t, c.tree)
			cfg, err := config.Default().WithOverrides(map[string]json.RawMessage{"workspace_exclusions": []byte("[" + c.exclusions + "]")})
			testenv.Must(t, err, syscall.Mkfifo(string(root+"/pipe.py"), 0o600))
			snapshot, err := new(Scanner).Scan(t.Context(), open(root, cfg))
			testenv.Must(t, err)
			if got := listing(snapshot.Tree(), root); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAScanThatCannotFinishIsAnError(t *testing.T) {
	root, small := tree(t, "a.py b.py"), config.Default()
	small.MaxWorkspaceCopyBytes = 5
	if _, err := new(Scanner).Scan(t.Context(), open(root, small)); err == nil || !strings.Contains(err.Error(), "max_workspace_copy_bytes") {
		t.Errorf("over the limit: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := new(Scanner).Scan(ctx, open(root, config.Default())); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestAnEqualStampIsTrustedOnlyIfTheFileHadSettled(t *testing.T) {
	root := tree(t, "a.py")
	path := root.Child("a.py")
	scanner := new(Scanner)
	testenv.Must(t, os.Chtimes(path.OS(), time.Unix(1, 0), time.Unix(1, 0)))
	if young := scan(t, scanner, root).Tree().File(path); young.stamp != (osutil.Stamp{}) {
		t.Error("a file that was just written counts as settled, because its modification time is old")
	}

	remembered := NewFile("remembered", false)
	var err error
	remembered.stamp, err = osutil.Stat(path)
	testenv.Must(t, err)
	scanner.last = scanner.last.Put(path, remembered)
	first := scan(t, scanner, root).Tree()
	if got := first.Content(path); got != "remembered" || first.find(root).dir != scan(t, scanner, root).Tree().find(root).dir {
		t.Errorf("under a settled stamp the file reads as %q, or its directory was built again", got)
	}

	testenv.Must(t, os.WriteFile(path.OS(), []byte("new"), 0o600))
	if got := scan(t, scanner, root).Tree().Content(path); got != "new" {
		t.Errorf("after a write of the same size: got %q", got)
	}
}

func TestAChangeOfModeAloneIsAChange(t *testing.T) {
	root := tree(t, "a.py b.py")
	scanner := new(Scanner)
	before := scan(t, scanner, root)
	testenv.Must(t, os.Chmod(root.Child("a.py").OS(), 0o700))
	after := scan(t, scanner, root)
	want := []Change{{Path: root.Child("a.py"), Kind: Modified}}
	if got := Diff(before.Tree(), after.Tree()); !slices.Equal(got, want) || !after.Tree().File(want[0].Path).Executable {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFileThatWasKeptIsDroppedOnceItIsSecret(t *testing.T) {
	root := tree(t, "a.py keys.py")
	scanner := new(Scanner)
	scan(t, scanner, root)
	strict, err := config.Default().WithOverrides(map[string]json.RawMessage{"secret_file_patterns": []byte(`["keys.py"]`)})
	testenv.Must(t, err)
	snapshot, err := scanner.Scan(t.Context(), open(root, strict))
	testenv.Must(t, err)
	if got := listing(snapshot.Tree(), root); got != "a.py" {
		t.Errorf("got %q", got)
	}
}
