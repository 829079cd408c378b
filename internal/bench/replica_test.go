package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
	"shadowlens/internal/verify/replica"
)

// BenchmarkReplica compares making a replica with cp -a. The target is a ratio of at most 1.5 to a copy of the same files,
// which are the project without its environment.
func BenchmarkReplica(b *testing.B) {
	needQuiet(b)
	const path, rounds = "sympy/core/add.py", 9
	p, scratch := checkout(b, "sympy", "1.13.3"), b.TempDir()
	options := replica.Options{
		RuntimeDir: fspath.Abs(scratch + "/run"), Root: p.root, Config: config.Default(), Environ: os.Environ(),
		Changes: []patch.Change{{OldPath: path, NewPath: path, Old: []byte(p.files[path]), New: []byte(p.files[path] + "x = 1\n")}},
	}
	cp := func(paths ...string) float64 {
		to, err := os.MkdirTemp(scratch, "cp") //nolint:usetesting // it must lie beside the replicas
		testenv.Must(b, err)
		start := time.Now()
		run(b, "cp", append(append([]string{"-a"}, paths...), to)...)
		return milliseconds(time.Since(start))
	}
	// Nothing is removed between rounds: ext4 is slow to find inodes among those that were just freed.
	var took, toSame []float64
	for range rounds {
		same := cp(p.root+"/sympy", p.root+"/pyproject.toml")
		start := time.Now()
		r, err := replica.Make(b.Context(), options)
		made := milliseconds(time.Since(start))
		testenv.Must(b, err)
		b.Cleanup(func() { testenv.Must(b, r.Close()) })
		for name := range p.files {
			_, err := os.Stat(filepath.Join(r.Dir, name))
			testenv.Must(b, err)
		}
		took = append(took, made)
		toSame = append(toSame, made/same)
	}
	publishCost(b, "Replica", fmt.Sprintf("preparing a shadow run of sympy's %d files", len(p.files)),
		fmt.Sprintf("median %s, which is %s the time of `cp -a`", asTime(quantile(took, 0.5)), asRatio(quantile(toSame, 0.5))))
}

// BenchmarkKeptReplica compares opening a warm kept replica with making a temporary one.
func BenchmarkKeptReplica(b *testing.B) {
	needQuiet(b)
	const path, rounds = "sympy/core/add.py", 9
	p, scratch := checkout(b, "sympy", "1.13.3"), b.TempDir()
	options := replica.Options{
		RuntimeDir: fspath.Abs(scratch + "/run"), Root: p.root, Config: config.Default(),
		Environ: append(os.Environ(), "XDG_CACHE_HOME="+scratch),
		Changes: []patch.Change{{OldPath: path, NewPath: path, Old: []byte(p.files[path]), New: []byte(p.files[path] + "x = 1\n")}},
	}
	use := func(keep bool) float64 {
		options.Keep = keep
		start := time.Now()
		r, err := replica.Make(b.Context(), options)
		testenv.Must(b, err)
		opened := time.Now()
		testenv.Must(b, r.Lay(b.Context(), nil))
		testenv.Must(b, r.Close())
		return milliseconds(opened.Sub(start))
	}
	use(true)
	time.Sleep(osutil.SettleTime) // younger files are hashed each time
	var took, ratios []float64
	for range rounds {
		temporary := use(false)
		open := use(true)
		took = append(took, open)
		ratios = append(ratios, open/temporary)
	}
	publishCost(b, "KeptReplica", "opening the same project's kept replica",
		fmt.Sprintf("median %s, which is %s the time of a new one", asTime(quantile(took, 0.5)), asRatio(quantile(ratios, 0.5))))
}
