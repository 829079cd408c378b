package replica

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

func keptFixture(t *testing.T, content files) *fixture {
	w := newFixture(t, "p", content)
	w.Keep = true
	return w
}

// listing describes the names, kinds, modes, targets and contents in a replica.
func (w *fixture) listing(r *Replica) string {
	w.Helper()
	output, err := w.shell(r.Dir, r.Adjust(w.Environ), `find . -type f ! -name '!shadowlens.pth' -exec cksum {} + | sort
		find . -type d | sort; find . -type f -perm -100 | sort
		find . -type l | sort | while read -r link; do echo "$link" "$(readlink "$link")"; done`)
	testenv.Must(w, err)
	return r.Real(output)
}

// isLikeNew compares a replica with a temporary one of the same project.
func (w *fixture) isLikeNew(r *Replica, after string) {
	w.Helper()
	options := w.Options
	options.Keep = false
	fresh, err := Make(w.Context(), options)
	testenv.Must(w, err)
	defer fresh.Close()
	if diff := cmp.Diff(w.listing(fresh), w.listing(r)); diff != "" {
		w.Errorf("after %s:\n%s", after, diff)
	}
}

func mixedProject(t *testing.T) *fixture {
	testenv.NeedsTools(t, "git")
	w := keptFixture(t, files{"p/a": "one", "p/b": "b", "p/d/c": "c", "p/e/f": "f", "p/node_modules/m/i.js": "1", "p/.venv/pyvenv.cfg": "",
		"p/.venv/lib/python3/site-packages/x.pth": "/x\n"})
	w.sh("ln -s a link; git init -q; git add a; git commit -qm one")
	return w
}

// upheavals are what a person may do to a project, or a command to its copy.
func upheavals() []string {
	return []string{
		"cp -p a time; printf two >a; touch -r time a; rm time",
		"chmod +x a",
		"rm b; mkdir b; echo x >b/x",
		"rm -r d; echo d >d",
		"rm link; ln -s e link",
		"rm -r e; ln -s b e",
		"rm -r e; mkdir -p e/empty",
		"rm a; ln -s d a",
		"echo 2 >node_modules/m/i.js; mkdir node_modules/n",
		"echo /y >.venv/lib/python3/site-packages/x.pth",
		"git add d; git commit -qm two; git tag v2; git pack-refs --all",
		"mkdir -p locked/in; touch locked/in/x; chmod 500 locked/in",
		"chmod -R u+w .; rm -rf .venv node_modules .git",
	}
}

func TestAKeptReplicaFollowsTheProjectAtOnePath(t *testing.T) {
	w := mixedProject(t)
	first := w.once("true")
	for _, command := range upheavals() {
		w.sh(command)
		r := w.replica()
		w.isLikeNew(r, command)
		if r.Dir != first.Dir {
			t.Errorf("the replica moved to %s", r.Dir)
		}
		testenv.Must(t, r.Close())
	}
	var err error
	w.Config, err = w.Config.WithProject([]byte("[tool.shadowlens]\nworkspace_exclusions = ['b']\nsecret_file_patterns = ['d']\n"))
	testenv.Must(t, err)
	w.once("test ! -e b; test ! -e d; test -d e")
}

func TestAKeptReplicaLosesWhatCommandsDoToIt(t *testing.T) {
	w := mixedProject(t)
	before := w.state()
	r := w.replica()
	for _, command := range upheavals() {
		w.passes(r, command)
		testenv.Must(t, r.Lay(t.Context(), nil))
		w.isLikeNew(r, command)
	}
	w.passes(r, strings.Join(upheavals(), "\n"))
	testenv.Must(t, r.Close())
	w.isLikeNew(w.replica(), "a whole run")
	if diff := cmp.Diff(before, w.state()); diff != "" {
		t.Errorf("the real files changed:\n%s", diff)
	}
}

func TestOnlyWhatHasChangedIsCopiedAgain(t *testing.T) {
	w := keptFixture(t, files{"p/same": "1", "p/edited": "1"})
	same := fspath.FromOS(w.once("true").Dir).Child("same")
	before, err := osutil.Lstat(same)
	testenv.Must(t, err)
	w.sh("echo 2 >edited")
	w.once("grep -q 2 edited")
	if after, _ := osutil.Lstat(same); after != before {
		t.Error("an unchanged file was written")
	}
}

func TestAYoungFileThatKeepsItsStampIsJudgedByItsContent(t *testing.T) {
	for _, side := range []string{"real", "copy"} {
		w := keptFixture(t, files{"p/a": "old"})
		r := w.replica()
		m, copied := r.syncer.manifest, fspath.FromOS(r.Dir).Child("a")
		// A file system with coarse timestamps would leave the manifest's stamps right.
		state := m.state.Files[copied]
		if side == "real" {
			w.sh("cp -p a ../time; printf new >a; touch -r ../time a")
			state.Source, _ = osutil.Lstat(r.root.Child("a"))
		} else {
			w.passes(r, "printf bad >a")
			state.Copy, _ = osutil.Lstat(copied)
		}
		m.set(copied, state)
		testenv.Must(t, r.Close())
		w.once(`test "$(cat a)" = ` + textOf(w.Root, "a"))
	}
}

func TestAKeptReplicaIsRightAfterARunThatWasKilledOrAnyDamage(t *testing.T) {
	w := keptFixture(t, files{"p/a": "old", "p/d/b": "b"})
	slotDir := w.once("true").home.Dir().OS()
	for _, damage := range []string{
		"cp ../earlier manifest", "echo x >manifest", "echo x >>manifest", "rm manifest; mkdir manifest", "echo x >usage.json",
		"rm -r files", "rm -r files; ln -s '" + w.base + "' files", "rm -r bytecode; touch bytecode", `rm -r "$PWD"; touch "$PWD"`,
	} {
		w.sh("cp " + slotDir + "/manifest " + slotDir + "/../earlier")
		w.once("echo junk >d/b", edit("a", "old", "new"))
		w.sh("cd " + slotDir + "; " + damage)
		w.once(`test "$(cat a d/b)" = oldb`)
	}
}

func TestAKeptReplicaOfAnotherFormatIsMadeAfresh(t *testing.T) {
	w := keptFixture(t, files{"p/a": "old"})
	slotDir := w.once("true").home.Dir().OS()
	saved, err := os.ReadFile(slotDir + "/manifest")
	testenv.Must(t, err)
	body := string(saved[sha256.Size:])
	for _, format := range []string{manifestFormat, "shadowlens replica 1000\n"} {
		sum := sha256.Sum256([]byte(format + body))
		testenv.WriteFile(t, slotDir+"/manifest", string(sum[:])+body)
		testenv.WriteFile(t, slotDir+"/mark", "")
		w.once(`test "$(cat a)" = old`)
		if _, err := os.Stat(slotDir + "/mark"); (err == nil) != (format == manifestFormat) {
			t.Errorf("with the format %q, the slot was kept: %t", format, err == nil)
		}
	}
}

func TestAFileThatBothACommandAndAPersonHaveChangedIsAnError(t *testing.T) {
	w := keptFixture(t, files{"p/a": "old"})
	r := w.replica()
	w.passes(r, "echo command >a")
	if content, err := r.Read("a"); string(content) != "old" {
		t.Errorf("read %q, %v", content, err)
	}
	w.sh("echo person >a")
	_, readErr := r.Read("a")
	if err := r.Lay(t.Context(), nil); !errors.Is(err, errChanged) || !errors.Is(readErr, errChanged) {
		t.Errorf("got %v and %v", err, readErr)
	}
}

func TestFilesAreTheProjectsOwnWithoutThePatch(t *testing.T) {
	w := mixedProject(t)
	w.sh(`printf '_version.py\n*.log\nhtmlcov\n' >.gitignore; mkdir htmlcov __pycache__
		touch _version.py run.log kept.log htmlcov/x __pycache__/x .env; git add -f kept.log`)
	got := w.replica(edit("a", "one", "two")).Files()
	want := []fspath.Rel{".gitignore", "_version.py", "a", "b", "d/c", "e/f", "kept.log", "link"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(got))); diff != "" {
		t.Error(diff)
	}
	if one := sha256.Sum256([]byte("one")); got["a"] != one || got["link"] != one {
		t.Errorf("the hashes are %x and %x", got["a"], got["link"])
	}
}

func TestConcurrentRunsTakeOtherSlotsAndThenWait(t *testing.T) {
	w := keptFixture(t, files{"p/a": ""})
	dirs := map[string]bool{}
	var last *Replica
	for range slotsPerWorkspace {
		last = w.replica()
		dirs[last.Dir] = true
	}
	brief, cancel := context.WithTimeout(t.Context(), 3*lockRetry)
	defer cancel()
	if _, err := Make(brief, w.Options); !errors.Is(err, context.DeadlineExceeded) || len(dirs) != slotsPerWorkspace {
		t.Errorf("got %v, after %v", err, dirs)
	}
	time.AfterFunc(3*lockRetry, func() { _ = last.Close() }) // the cleanup reports its error
	if r := w.replica(); r.Dir != last.Dir {
		t.Errorf("the waiting run got %s", r.Dir)
	}
}

func TestTheCacheIsPrivateAndIsNotCopiedIntoItself(t *testing.T) {
	w := keptFixture(t, files{"p/a": "", "file": ""})
	w.Environ = append(w.Environ, "XDG_CACHE_HOME="+w.Root+"/cache")
	w.once("true")
	w.once("test ! -e cache/shadowlens")
	if info, err := os.Stat(config.CacheDir(w.Environ).Child("replicas").OS()); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the replicas are in %v, %v", info, err)
	}
	w.Environ = append(w.Environ, "XDG_CACHE_HOME="+w.base+"/file")
	if _, err := Make(t.Context(), w.Options); err == nil || !strings.Contains(err.Error(), "set XDG_CACHE_HOME") {
		t.Errorf("got %v", err)
	}
}

func TestKeptReplicasArePrunedUnlessTheyAreInUse(t *testing.T) {
	w := keptFixture(t, files{"gone/a": "", "stale/a": "", "taken/a": "", "older/a": strings.Repeat("x", 1<<20), "newer/a": ""})
	slots := map[string]fspath.Abs{}
	for _, name := range []string{"taken", "gone", "stale", "older", "newer"} {
		w.Root = w.base + "/" + name
		r := w.replica()
		slots[name] = r.home.Dir()
		if name != "taken" {
			testenv.Must(t, r.Close())
		}
	}
	left := func(want ...string) {
		t.Helper()
		for name, dir := range slots {
			if osutil.Exists(dir) != slices.Contains(want, name) {
				t.Errorf("%s: want only %q", name, want)
			}
		}
	}
	stale := readUsage(slots["stale"])
	stale.Used = time.Now().Add(-maxUnused)
	testenv.Must(t, stale.save(slots["stale"]), os.RemoveAll(w.base+"/gone"), os.RemoveAll(w.base+"/taken"))
	w.once("true")
	left("taken", "older", "newer")
	testenv.Must(t, prune(slots["newer"].Dir(), readUsage(slots["older"]).Bytes))
	left("taken", "newer")
}
