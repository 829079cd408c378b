package osutil_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/testenv"
)

func TestOnlyARegularFileIsRead(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	testenv.WriteFile(t, dir.Child("file").OS(), "text")
	testenv.Must(t, syscall.Mkfifo(dir.Child("fifo").OS(), 0o600))
	for name, want := range map[fspath.Rel]error{
		"file": nil, "fifo": osutil.ErrNotRegular, ".": osutil.ErrNotRegular, "absent": fs.ErrNotExist, "file/below": fs.ErrNotExist,
	} {
		if _, err := osutil.ReadFile(dir.Join(name)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestAStampIsNotTrustedWhileTheFileIsYoungWhateverItsModificationTime(t *testing.T) {
	path := fspath.Abs(testenv.TempDir(t)).Child("a.py")
	testenv.WriteFile(t, path.OS(), "x = 1\n")
	longAgo := time.Now().Add(-time.Hour)
	testenv.Must(t, os.Chtimes(path.OS(), longAgo, longAgo))

	stamp, err := osutil.Stat(path)
	testenv.Must(t, err)
	changed := time.Unix(0, stamp.Changed)
	if stamp.SettledAt(changed.Add(time.Second)) || !stamp.SettledAt(changed.Add(2*osutil.SettleTime)) {
		t.Errorf("%+v settles at the wrong time", stamp)
	}
}

func TestRealPathResolvesWhatExists(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	testenv.Must(t, os.Mkdir(dir.Child("real").OS(), 0o700), os.Symlink("real", dir.Child("link").OS()))
	if got, want := osutil.RealPath(dir.Join("link/new/a.py")), dir.Join("real/new/a.py"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCreateAtomicKeepsWhatIsThereAndWriteAtomicReplacesIt(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	path := dir.Child("settings")
	testenv.Must(t, osutil.CreateAtomic(path, []byte("first"), 0o600))
	if err := osutil.CreateAtomic(path, []byte("second"), 0o600); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second creation gave %v", err)
	}
	testenv.Must(t, osutil.WriteAtomic(path, []byte("third"), 0o640))

	content, mode, err := osutil.ReadUpTo(path, 100)
	entries, _ := os.ReadDir(dir.OS())
	if string(content) != "third" || mode != 0o640 || err != nil || len(entries) != 1 {
		t.Errorf("got %q, %v, %v, and %d entries", content, mode, err, len(entries))
	}
}

func TestAScriptRunsAtOnceWhileOtherGoroutinesFork(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for round := range 25 {
				path := dir.Child(fmt.Sprint(writer, "-", round))
				err := osutil.WriteExecutable(path, []byte("#!/bin/sh\n"))
				if err := errors.Join(err, exec.Command(path.OS()).Run()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
}
