package rundir

import (
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/testenv"
)

func TestMain(m *testing.M) {
	proc.BecomeConfined()
	m.Run()
}

func TestTheRuntimeDirectoryBecomesPrivateOrIsRefused(t *testing.T) {
	top := testenv.TempDir(t)
	for name, mode := range map[string]fs.FileMode{"open": 0o777, "target": 0o755, "sticky": 0o777 | fs.ModeSticky} {
		testenv.Must(t, os.Mkdir(top+"/"+name, 0o700), os.Chmod(top+"/"+name, mode))
	}
	testenv.Must(t, os.Symlink("target", top+"/link"), os.WriteFile(top+"/file", nil, 0o600))

	for name, want := range map[string]string{"new/deep": "new/deep", "open": "open", "link": "target"} {
		got, err := Ensure(fspath.Abs(top + "/" + name))
		info, statErr := os.Stat(got.OS())
		testenv.Must(t, err, statErr)
		if got.OS() != top+"/"+want || info.Mode().Perm() != 0o700 {
			t.Errorf("%s became %s with mode %v", name, got, info.Mode())
		}
	}
	for name, cause := range map[string]string{"sticky": "shared with other users", "file": "not a directory"} {
		_, err := Ensure(fspath.Abs(top + "/" + name))
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "SHADOWLENS_RUNTIME_DIR") {
			t.Errorf("%s: got %v, want %q and a remedy", name, err, cause)
		}
	}
	if info, err := os.Stat(top + "/sticky"); err != nil || info.Mode().Perm() != 0o777 {
		t.Errorf("a refused directory was changed: %v, %v", info, err)
	}
}

func TestADirectoryOfAnotherUserIsRefused(t *testing.T) {
	if _, err := ensure(fspath.Abs(t.TempDir()), os.Geteuid()+1); err == nil || !strings.Contains(err.Error(), "another user") {
		t.Errorf("got %v", err)
	}
}

func TestASweepRemovesOnlyScratchDirectoriesThatNobodyHolds(t *testing.T) {
	dir := fspath.Abs(t.TempDir())
	testenv.Must(t, Sweep(dir), os.WriteFile(dir.OS()+"/log", nil, 0o600))
	live, liveErr := NewScratch(dir, "mirror")
	dead, deadErr := NewScratch(dir, "mirror")
	testenv.Must(t, liveErr, deadErr)
	testenv.Must(t, os.MkdirAll(dead.Dir.OS()+"/read-only/inner", 0o700), os.Chmod(dead.Dir.OS()+"/read-only", 0o500))
	testenv.Must(t, dead.lock.Close(), Sweep(dir)) // the lock goes as it would with its process

	for path, kept := range map[fspath.Abs]bool{live.Dir: true, dir + "/log": true, dead.Dir: false} {
		if _, err := os.Stat(path.OS()); (err == nil) != kept {
			t.Errorf("%s: want kept=%t, got %v", path, kept, err)
		}
	}
	testenv.Must(t, live.Remove())
	if left, err := os.ReadDir(live.Dir.Dir().OS()); err != nil || len(left) > 0 {
		t.Errorf("%v remain: %v", left, err)
	}
}

func TestASweepNeverTakesADirectoryThatIsBeingMade(t *testing.T) {
	dir := fspath.Abs(t.TempDir())
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweeping.Go(func() {
		for range 500 {
			if err := Sweep(dir); err != nil {
				t.Error(err)
			}
		}
	})
	for range 200 {
		scratch, err := NewScratch(dir, "stage")
		testenv.Must(t, err)
		testenv.Must(t, os.WriteFile(scratch.Dir.OS()+"/file", nil, 0o600), scratch.Remove())
	}
}

// The child is this test again, confined as by an agent's sandbox.
func TestOnlyAReadOnlyRuntimeDirectoryGivesWayToTheSpareOne(t *testing.T) {
	if dir := os.Getenv("RUNTIME_DIR"); dir != "" {
		t.Skip("chose", Writable(fspath.Abs(dir), "/spare"))
	}
	testenv.SkipIfShort(t)
	top := testenv.TempDir(t)
	testenv.WriteFile(t, top+"/open/file", "")
	self, err := os.Executable()
	testenv.Must(t, err)
	for dir, want := range map[string]string{"open/run": top + "/open/run", "open/file": top + "/open/file", "closed": "/spare"} {
		result, err := proc.Run(t.Context(), proc.Command{
			Path: self, Args: []string{"-test.v", "-test.run=" + t.Name()}, Env: []string{"RUNTIME_DIR=" + top + "/" + dir},
			Confinement: &proc.Confinement{Writable: []string{top + "/open"}},
		}, 0)
		if err != nil || !strings.Contains(string(result.Stdout), "chose "+want+"\n") {
			t.Errorf("%s gave %s%s and %v, want %s", dir, result.Stdout, result.Stderr, err, want)
		}
	}
}
