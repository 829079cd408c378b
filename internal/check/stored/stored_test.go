package stored

import (
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

func baselineWith(message string) Baseline {
	return Baseline{
		Files:    map[fspath.Rel]vfs.Hash{"a.py": {1}, "clean.py": {2}},
		Dirs:     map[fspath.Rel]bool{"data": true},
		Findings: map[fspath.Rel][]finding.Finding{"a.py": {{File: "a.py", Message: message, Range: finding.FileStart()}}, "clean.py": nil},
	}
}

func TestAWorkspaceHasOneBaselineUnderEachKey(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	testenv.Must(t,
		Save(dir, "key", "/w", baselineWith("replaced")),
		Save(dir, "key", "/w", baselineWith("caf\xe9")),
		Save(dir, "other", "/w", baselineWith("other")))
	if got, want := Load(dir, "key"), []Baseline{baselineWith("caf\xe9")}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestADamagedBaselineIsPassedOver(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	testenv.Must(t, Save(dir, "key", "/cut", baselineWith("cut")))
	testenv.Must(t, os.Truncate(newestFirst(dir.Child(dirName), "")[0].OS(), 500))
	testenv.Must(t, Save(dir, "key", "/whole", baselineWith("whole")))
	if got, want := Load(dir, "key"), []Baseline{baselineWith("whole")}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOnlyTheNewestBaselinesAreKept(t *testing.T) {
	dir := fspath.Abs(testenv.TempDir(t))
	testenv.Must(t, Save(dir, "oldest", "/w", baselineWith("")))
	testenv.Must(t, os.Chtimes(newestFirst(dir.Child(dirName), "")[0].OS(), time.Time{}, time.Unix(1e9, 0)))
	for i := range maxKept {
		testenv.Must(t, Save(dir, "key", fspath.Abs(fmt.Sprint("/w", i)), baselineWith("")))
	}
	kept, oldest, loaded := newestFirst(dir.Child(dirName), ""), Load(dir, "oldest"), Load(dir, "key")
	if len(kept) != maxKept || len(oldest) != 0 || len(loaded) != maxLoaded {
		t.Errorf("%d are kept; %d are loaded of the oldest key, and %d of the other", len(kept), len(oldest), len(loaded))
	}
}
