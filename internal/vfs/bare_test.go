package vfs

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

func TestPruningAsksOnlyAboutTheBareDirectoriesThatCanBeReached(t *testing.T) {
	root := tree(t, "pkg/a.py pkg/assets/a.png data/train/a.png data/test/a.png runs/1/log")
	var asked []string
	pruned := scan(t, new(Scanner), root).Tree().Pruned(func(dir fspath.Abs) bool {
		asked = append(asked, root.Display(dir))
		return dir.Base() == "data" || dir.Base() == "train"
	})
	if got, want := listing(pruned, root), "data/ data/train/ pkg/ pkg/a.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if want := []string{"data", "data/test", "data/train", "pkg/assets", "runs"}; !slices.Equal(asked, want) {
		t.Errorf("asked about %q, want %q", asked, want)
	}
}

// scanSettled scans at a time when all that is on disk has settled. A bubble's clock costs no wait.
func scanSettled(t *testing.T, scanner *Scanner, root fspath.Abs) (snapshot *Snapshot) {
	t.Helper()
	settled := time.Now().Add(2 * osutil.SettleTime)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(settled))
		snapshot = scan(t, scanner, root)
	})
	time.Sleep(20 * time.Millisecond) // the next write must get a later stamp
	return snapshot
}

func TestDataIsListedOnceAndSourceThatAppearsInItIsFound(t *testing.T) {
	root := tree(t, "a.py data/ruff.toml data/x/y/1.png data/z/1.png data/env/pyvenv.cfg data/env/b.py data/repo/.git data/link>../../later")
	for i := range maxBatches {
		testenv.WriteFile(t, fmt.Sprintf("%s/data/%d/1.png", root, i), "")
	}
	var scanner Scanner
	first := scanSettled(t, &scanner, root).tree.find(root.Join("data/z")).dir
	second := scanSettled(t, &scanner, root)
	if first.listing == nil || len(first.listing.items) > 0 || second.tree.find(root.Join("data/z")).dir != first {
		t.Errorf("a directory of data was read again, or the names of its files were kept: %+v", first.listing)
	}
	if want := []fspath.Abs{root.Join("data/repo")}; !slices.Equal(second.Repositories(), want) {
		t.Errorf("the repositories are %q, want %q", second.Repositories(), want)
	}

	testenv.WriteFile(t, root.Join("data/x/y/new/c.py").OS(), "old")
	testenv.WriteFile(t, root.Join("data/7/e.py").OS(), "old")
	testenv.WriteFile(t, root.Join("../later/d.py").OS(), "old")
	testenv.Must(t, os.Remove(root.Join("data/env/pyvenv.cfg").OS()))
	got := fspath.Strings(scanSettled(t, &scanner, root).Paths())
	for _, want := range []fspath.Rel{"data/x/y/new/c.py", "data/7/e.py", "data/link/d.py", "data/env/b.py"} {
		if !slices.Contains(got, string(root.Join(want))) {
			t.Errorf("%s is not among %q", want, got)
		}
	}
}

// BenchmarkScanOfData compares a warm scan of 100,000 files of data with the first one.
func BenchmarkScanOfData(b *testing.B) {
	root := fspath.FromOS(testenv.TempDir(b))
	for i := range 100_000 {
		testenv.WriteFile(b, fmt.Sprintf("%s/data/%d/%d.png", root, i/10, i%10), "")
	}
	time.Sleep(osutil.SettleTime)
	var scanner Scanner
	timed := func() float64 {
		started := time.Now()
		_, err := scanner.Scan(b.Context(), open(root, config.Default()))
		testenv.Must(b, err)
		return time.Since(started).Seconds()
	}
	first := timed()
	for b.Loop() {
		timed()
	}
	b.ReportMetric(first*float64(b.N)/b.Elapsed().Seconds(), "first/warm")
}
