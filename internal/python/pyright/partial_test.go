package pyright

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

func TestACheckThatRunsOutOfTimeGivesOnlyWhatIsCertain(t *testing.T) {
	testenv.NeedsTools(t, "pyright-langserver")
	root := fspath.Abs(testenv.TempDir(t))
	testenv.WriteFile(t, root.Child("pyrightconfig.json").OS(), "{}")
	changed := root.Child("a.py")
	testenv.WriteFile(t, changed.OS(), "def f(x: int): ...\ndef g(): ...\n")
	for _, name := range []string{"b.py", "c.py", "d.py"} {
		testenv.WriteFile(t, root.Child(name).OS(), "from a import f, g\nf(1)\ng()\nold\n")
	}
	caller, disk := scanned(t, root)
	runner := check.NewRunner(New(Standard(), env.NewFinder()), fspath.Abs(testenv.TempDir(t)), zerolog.Nop())
	defer runner.Stop()

	for _, c := range []struct {
		name, step string
		mode       config.Mode
		want       []string
	}{
		{"in the original", "Checking the original", config.Standard, nil},
		{"a type that the order of checking could explain is left out", "Checking the patch", config.Standard, []string{"b.py:3"}},
		{"both sides in one order", "Checking the patch", config.Strict, []string{"b.py:2", "b.py:3"}},
	} {
		if c.want != nil {
			runner.Prefetch(t.Context(), caller, disk)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		result, err := runner.Check(ctx, &check.Job{
			Env: caller, Mode: c.mode, Changed: []fspath.Abs{changed},
			Before: disk, After: disk.With([]vfs.Edit{{Path: changed, File: vfs.NewFile("def f(x: str): ...\ndef g(y): ...\n", false)}}),
			Progress: func(step string, done, _ int) {
				if step == c.step && done == 2 {
					cancel(check.ErrNoTime)
				}
			},
		})
		cancel(nil)
		var got []string
		for _, f := range result.Introduced {
			got = append(got, fmt.Sprintf("%s:%d", f.File, f.Range.StartLine))
		}
		_, isPartial := errors.AsType[*check.PartialError](err)
		if err == nil || isPartial != (c.want != nil) || !slices.Equal(got, c.want) || len(result.Fixed) > 0 {
			t.Errorf("%s: got %q, %d fixed and the error %v", c.name, got, len(result.Fixed), err)
		}
	}
}

func TestWithPartOfTheOriginalOnlyWhatThePatchExplainsIsCertain(t *testing.T) {
	const user = "from gone import size\ndef f() -> None:\n    print(size, old)\n"
	filler := "def g() -> None:\n    print(size)\n" + padding + padding + "    print()\n"
	e := newEditor(t, "{}", map[string]string{"gone.py": "size = 1\n", "a.py": user + "older\n" + filler, "b.py": "import gone\nolder\n"})
	e.write(t, "gone.py", "size = 1  # This empties the baseline.\n")
	e.forecasts[0].lines["a.py"] = []int{outsideFunctions} // It lacks the finding in f.

	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	caller, disk := scanned(t, e.root)
	gone := e.root.Child("gone.py")
	result, err := e.runner.Check(ctx, &check.Job{
		Env: caller, Mode: config.Standard, Changed: []fspath.Abs{gone}, Before: disk, After: disk.With([]vfs.Edit{{Path: gone}}),
		Progress: func(step string, done, _ int) {
			if step == checkingPatch && done == 1 {
				cancel(check.ErrNoTime)
			}
		},
	})
	_, isPartial := errors.AsType[*check.PartialError](err)
	if !isPartial || len(result.Introduced) != 1 || result.Introduced[0].Code != "reportMissingImports" {
		t.Errorf("got %+v and the error %v", result.Introduced, err)
	}
}
