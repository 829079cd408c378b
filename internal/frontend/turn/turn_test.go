package turn

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

func write(t *testing.T, root string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(root, pair[0])
		testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Must(t, os.WriteFile(path, []byte(pair[1]), 0o644))
	}
}

func start(t *testing.T, pairs ...string) (turn *Turn, root string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	write(t, root, pairs...)
	turn = open(t)
	begin(t, turn, root, Prompt{})
	return turn, root
}

func open(t *testing.T) *Turn {
	t.Helper()
	turn, err := Open(Options{
		RuntimeDir: fspath.Abs(t.TempDir()), Session: "../session", Client: "Agent", Settings: config.Default(), Files: app.New().Core.Files(),
	})
	testenv.Must(t, err)
	return turn
}

func begin(t *testing.T, turn *Turn, root string, prompt Prompt) (dropped []fspath.Abs) {
	t.Helper()
	prompt.Roots = []fspath.Abs{fspath.Abs(root)}
	dropped, err := turn.Begin(t.Context(), prompt)
	testenv.Must(t, err)
	return dropped
}

func expectChanges(t *testing.T, turn *Turn, root string, want ...string) {
	t.Helper()
	comparison, err := turn.Compare(t.Context())
	testenv.Must(t, err)
	show := func(v Version) string {
		if !v.Exists {
			return "-"
		}
		return string(v.Content)
	}
	var got []string
	for _, c := range comparison.Changes {
		got = append(got, fmt.Sprintf("%s %s>%s", strings.TrimPrefix(c.Path.OS(), root+"/"), show(c.Before), show(c.After)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the changes are %q, want %q", got, want)
	}
}

func TestEditsCreationsAndDeletionsAreFound(t *testing.T) {
	turn, root := start(t, "a.py", "\xff", "gone.py", "1", "same.py", "1", "pyproject.toml", "", "uv.lock", "1")
	write(t, root, "a.py", "2", "new/__init__.py", "", "uv.lock", "2", "notes.txt", "1", ".venv/x.py", "1")
	testenv.Must(t, os.Remove(root+"/gone.py"))
	expectChanges(t, turn, root, "a.py \xff>2", "gone.py 1>-", "new/__init__.py ->", "uv.lock 1>2")
}

func TestAChangedLinkCountsAndAChangedTargetCountsOnce(t *testing.T) {
	_, root := start(t, "old/a.py", "1", "new/a.py", "2")
	link := func(name, target string) { testenv.Must(t, os.Symlink(target, filepath.Join(root, name))) }
	link("kept", "old")
	link("kept.py", "old/a.py")
	link("moved", "old")
	link("removed", "new")
	turn := open(t)
	begin(t, turn, root, Prompt{})

	write(t, root, "old/a.py", "3")
	testenv.Must(t, os.Remove(root+"/removed"))
	testenv.Must(t, os.Remove(root+"/moved"))
	link("moved", "new")
	expectChanges(t, turn, root, "moved/a.py 1>2", "old/a.py 1>3", "removed/a.py 2>-")
}

func TestALiftedExclusionCreatesNoFiles(t *testing.T) {
	const project = "tool.shadowlens.workspace_exclusions = ['old']"
	turn, root := start(t, "pyproject.toml", project, "old/a.py", "1")
	write(t, root, "pyproject.toml", "")
	expectChanges(t, turn, root, "pyproject.toml "+project+">")
}

func TestANewWorktreeCountsFromWhenItIsMet(t *testing.T) {
	turn, root := start(t, "member/pyproject.toml", "", "member/a.py", "1")
	write(t, root, "tree/.git", "gitdir: elsewhere", "tree/a.py", "1", "tree/b.py", "1", "member/a.py", "2")
	testenv.Must(t, turn.RecordRoot(t.Context(), fspath.Abs(root+"/tree"), nil))
	testenv.Must(t, turn.RecordRoot(t.Context(), fspath.Abs(root+"/member"), nil))
	write(t, root, "tree/a.py", "2")
	expectChanges(t, turn, root, "member/a.py 1>2", "tree/a.py 1>2")
}

func TestOfHooksAtOnceOneClaimsAndAllSeeAWholeState(t *testing.T) {
	_, root := start(t, "a.py", "1")
	turn := open(t)
	var claims atomic.Int32
	var hooks sync.WaitGroup
	for range 8 {
		hooks.Go(func() {
			first, claimErr := turn.Claim(t.Context(), "key")
			if first {
				claims.Add(1)
			}
			if meetErr, pruneErr := turn.RecordRoot(t.Context(), fspath.Abs(root), nil), turn.Prune(); claimErr != nil || meetErr != nil || pruneErr != nil {
				t.Error(claimErr, meetErr, pruneErr)
			}
		})
	}
	hooks.Wait()
	if claims.Load() != 1 {
		t.Errorf("%d claims were first", claims.Load())
	}
	write(t, root, "a.py", "2")
	expectChanges(t, turn, root, "a.py 1>2")
}

func TestTheStoreIsPrivateAndAnIdleSessionLeavesNothing(t *testing.T) {
	turn, _ := start(t, "a.py", "1")
	count := func() (files int) {
		testenv.Must(t, turn.Prune())
		testenv.Must(t, filepath.Walk(string(turn.store), func(path string, info fs.FileInfo, err error) error {
			testenv.Must(t, err)
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			if !info.IsDir() {
				files++
			}
			return nil
		}))
		return files
	}
	fresh := count()
	testenv.Must(t, os.Chtimes(string(turn.dir), time.Time{}, time.Now().Add(-2*maxIdle)))
	if idle := count(); fresh != 4 || idle != 0 {
		t.Errorf("the store holds %d files and then %d, want 4 and 0", fresh, idle)
	}
}

func TestAStoreOfAnotherFormatIsNeitherReadNorPrunedWhileInUse(t *testing.T) {
	for _, place := range []string{"turns", "turns/v3"} {
		turn, root := start(t, "a.py", "1")
		other := filepath.Join(turn.options.RuntimeDir.OS(), place)
		testenv.Must(t, os.MkdirAll(other, 0o700), os.Rename(turn.sessions.OS(), other+"/sessions"), os.Rename(turn.packs.OS(), other+"/packs"))
		turn, err := Open(turn.options)
		testenv.Must(t, err)
		hasPack := func() bool {
			testenv.Must(t, turn.Prune())
			_, err := os.Stat(other + "/packs/" + pack{"a.py": "1"}.name())
			return err == nil
		}

		write(t, root, "a.py", "2")
		testenv.Must(t, turn.RecordRoot(t.Context(), fspath.Abs(root), nil))
		if c, err := turn.Compare(t.Context()); err != nil || len(c.Changes) > 0 || len(c.Fallbacks) != 1 {
			t.Errorf("%s: want a start that is said to be unrecorded, got %+v and %v", place, c, err)
		}
		if !hasPack() {
			t.Errorf("%s has lost its pack", place)
		}
		testenv.Must(t, os.Chtimes(other+"/sessions", time.Time{}, time.Now().Add(-2*maxIdle)))
		if isKept := hasPack(); isKept != (place == "turns/v3") {
			t.Errorf("%s is idle, and keeps its pack: %t", place, isKept)
		}
	}
}

func TestADamagedPackIsAnErrorAndNotACleanTurn(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	write(t, string(turn.packs), pack{"a.py": "1"}.name(), "junk")
	write(t, root, "a.py", "2")
	if _, err := turn.Compare(t.Context()); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("the error is %v", err)
	}
}

func TestWhatSettingsNameIsRecordedWhateverItsName(t *testing.T) {
	const settings = `{"extends": "../base.json", "include": ["bin/*", "my tool", ".env"]}`
	turn, root := start(t, "app/pyrightconfig.json", settings, "base.json", `{"extends": "deep/base.json"}`, "deep/base.json", "1",
		"app/bin/tool", "1", "app/my tool", "1", "app/.env", "1", "app/other.json", "1", "app/.basedpyright/baseline.json", "1")
	write(t, root, "deep/base.json", "2", "app/bin/tool", "2", "app/bin/new", "2", "app/my tool", "2", "app/.env", "2",
		"app/other.json", "2", "app/.basedpyright/baseline.json", "2")
	expectChanges(t, turn, root,
		"app/.basedpyright/baseline.json 1>2", "app/bin/new ->2", "app/bin/tool 1>2", "app/my tool 1>2", "deep/base.json 1>2")
}

func TestTheSettingsOfEveryCheckerAreRecorded(t *testing.T) {
	turn, root := start(t, "a.py", "1")
	write(t, root, "mypy.ini", "1", "pyrefly.toml", "1", "setup.cfg", "1", "tox.ini", "1", "ty.toml", "1")
	expectChanges(t, turn, root, "mypy.ini ->1", "pyrefly.toml ->1", "setup.cfg ->1", "tox.ini ->1", "ty.toml ->1")
}

func TestANewRepositoryIsTheTurnsWorkAndACloneIsNot(t *testing.T) {
	turn, root := start(t, "old/a.py", "1")
	write(t, root, "old/.git/HEAD", "", "old/a.py", "2", "new/.git/HEAD", "", "new/a.py", "1", "clone/.git/packed-refs", "#", "clone/a.py", "1")
	expectChanges(t, turn, root, "new/a.py ->1", "old/a.py 1>2")
}

func TestAPackageThatGoesIsAnErrorAndOneThatComesIsNot(t *testing.T) {
	const site = ".venv/lib/python3.12/site-packages/"
	turn, root := start(t, site+"old-1.dist-info/METADATA", "")
	write(t, root, site+"new-1.dist-info/METADATA", "")
	expectChanges(t, turn, root)
	testenv.Must(t, os.RemoveAll(filepath.Join(root, site, "old-1.dist-info")))
	if _, err := turn.Compare(t.Context()); err == nil || !strings.Contains(err.Error(), "1 installed package, first "+site+"old-1") {
		t.Errorf("the error is %v", err)
	}
}

func TestAChangeKnowsTheProjectsThatReadItFromOutside(t *testing.T) {
	turn, root := start(t, "lib/a.py", "1", "named/pyrightconfig.json", `{"extraPaths": ["../lib"]}`, "other/pyproject.toml", "")
	write(t, root, "lib/a.py", "2", "editable/.venv/lib/python3.12/site-packages/lib.pth", root+"/lib\n")
	comparison, err := turn.Compare(t.Context())
	testenv.Must(t, err)
	changes := comparison.Changes
	if want := []string{root + "/editable", root + "/named"}; len(changes) != 1 || !slices.Equal(fspath.Strings(changes[0].Readers), want) {
		t.Errorf("the changes are %+v, want one with the readers %q", changes, want)
	}
}
