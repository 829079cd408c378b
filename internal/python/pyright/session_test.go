package pyright

import (
	"os"
	"slices"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

func TestTheBaselineOutlastsAStopThoughTheNextMirrorHasAnotherName(t *testing.T) {
	testenv.NeedsTools(t, "pyright-langserver")
	root := fspath.Abs(testenv.TempDir(t))
	testenv.Must(t,
		os.Mkdir(root.Child("libs").OS(), 0o700),
		os.WriteFile(root.Child("pyrightconfig.json").OS(), []byte(`{"extraPaths": ["libs"]}`), 0o600),
		os.WriteFile(root.Child("app.py").OS(), []byte("import core\ncore.rate + 1\n"), 0o600),
		os.WriteFile(root.Join("libs/core.py").OS(), []byte("rate = 1\n"), 0o600))
	caller, disk := scanned(t, root)

	runner := check.NewRunner(New(Standard(), env.NewFinder()), fspath.Abs(testenv.TempDir(t)), zerolog.Nop())
	defer runner.Stop()
	testenv.Must(t, runner.Warm(t.Context(), caller, disk))
	runner.Prefetch(t.Context(), caller, disk)
	runner.Stop()

	var steps []string
	changed := root.Join("libs/core.py")
	result, err := runner.Check(t.Context(), &check.Job{
		Env: caller, Mode: config.Standard, Changed: []fspath.Abs{changed},
		Before: disk, After: disk.With([]vfs.Edit{{Path: changed, File: vfs.NewFile("rate = 2.5\n", false)}}),
		Progress: func(step string, _, _ int) { steps = append(steps, step) },
	})
	testenv.Must(t, err)
	if slices.Contains(steps, "Checking the original") || !slices.Contains(steps, "Checking the patch") || !result.Empty() {
		t.Errorf("the steps were %q, and the difference is %+v", steps, result.Difference)
	}
}

func scanned(t *testing.T, root fspath.Abs) (check.Env, *vfs.Snapshot) {
	t.Helper()
	spec := Standard().Spec
	caller := check.Env{
		Project: project.Project{Root: root, Config: config.Default(), Files: python.Language().Files.Merge(spec.Files)},
		Environ: []string{"PATH=" + os.Getenv("PATH")},
	}
	caller.Tools = toolchain.NewFinder(toolchain.Catalog{spec.Package}).Find(caller.Environ, root, caller.Config)
	disk, err := new(vfs.Scanner).Scan(t.Context(), caller.Project)
	testenv.Must(t, err)
	return caller, disk
}
