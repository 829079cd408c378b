package admit_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
)

var python = project.FileTypes{Sources: []string{".py"}, Locks: []string{"uv.lock"}}

// target makes a workspace with these files.
func target(t *testing.T, files map[string]string, environ ...string) api.Target {
	t.Helper()
	dir := testenv.TempDir(t)
	for name, content := range files {
		testenv.WriteFile(t, filepath.Join(dir, name), content)
	}
	return api.Target{Caller: api.NewCaller(fspath.FromOS(dir), environ)}
}

func admitted(req api.Request) *admit.Task {
	return admit.Rules{RuntimeDir: "/nowhere", Files: python}.Admit(req)
}

func change(oldPath, newPath fspath.Rel, before, after string) patch.Change {
	c := patch.Change{OldPath: oldPath, NewPath: newPath}
	if before != "" {
		c.Old = []byte(before)
	}
	if after != "" {
		c.New = []byte(after)
	}
	return c
}

func expectChanges(t *testing.T, task *admit.Task, want ...patch.Change) {
	t.Helper()
	if task.Result.Failure != nil {
		t.Fatal(task.Result.Failure)
	}
	if diff := cmp.Diff(want, task.Patch.Changes, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("changes (-want +got):\n%s", diff)
	}
}

func TestChangesComeThroughAsTheyAreOnEitherSideOfTheDisk(t *testing.T) {
	changes := []patch.Change{
		change("a.py", "a.py", "caf\xe9\r\n", "\uFEFFth\xe9"),
		change("gone.py", "", "x\n", ""),
		change("old.py", "moved.py", "m\n", "n\n"),
		change("", "new.py", "", ""),
	}
	before := target(t, map[string]string{"a.py": "caf\xe9\r\n", "gone.py": "x\n", "old.py": "m\n"})
	after := target(t, map[string]string{"a.py": "\uFEFFth\xe9", "moved.py": "n\n", "new.py": ""})
	expectChanges(t, admitted(api.Request{Target: before, Changes: changes}), changes...)
	expectChanges(t, admitted(api.Request{Target: after, Changes: changes, AlreadyApplied: true}), changes...)
}

func TestChangesAreJudgedAsAParsedPatchIs(t *testing.T) {
	create := func(path fspath.Rel) patch.Change { return change("", path, "", "x\n") }
	for name, test := range map[string]struct {
		changes []patch.Change
		setting string
		want    api.FailureCode
	}{
		"none":             {[]patch.Change{}, "", api.PatchRejected},
		"no path":          {[]patch.Change{{}}, "", api.PatchRejected},
		"above the root":   {[]patch.Change{create("../b.py")}, "", api.UnsafePath},
		"absolute":         {[]patch.Change{create("/b.py")}, "", api.UnsafePath},
		"secret":           {[]patch.Change{create(".env")}, "", api.UnsafePath},
		"excluded":         {[]patch.Change{create(".git/b.py")}, "", api.UnsafePath},
		"copy of a secret": {[]patch.Change{{OldPath: ".env", NewPath: "b.py", Copy: true}}, "", api.UnsafePath},
		"two cases":        {[]patch.Change{create("b.py"), create("B.py")}, "", api.UnsafePath},
		"exists already":   {[]patch.Change{create("a.py")}, "", api.PatchRejected},
		"stale":            {[]patch.Change{change("a.py", "a.py", "other\n", "b\n")}, "", api.PatchRejected},
		"idle":             {[]patch.Change{change("a.py", "a.py", "a\n", "a\n")}, "", api.PatchRejected},
		"strict":           {[]patch.Change{change("a.py", "b.py", "a\n", "a\n")}, "SHADOWLENS_STRICT_PATCHES=true", api.PatchRejected},
		"many files":       {[]patch.Change{create("b.py"), create("c.py")}, "SHADOWLENS_MAX_CHANGED_FILES=1", api.OverLimit},
		"large file":       {[]patch.Change{create("b.py")}, "SHADOWLENS_MAX_CHANGED_FILE_BYTES=1", api.OverLimit},
		"large patch":      {[]patch.Change{create("b.py")}, "SHADOWLENS_MAX_PATCH_BYTES=20", api.OverLimit},
		"broken settings":  {[]patch.Change{change("", "pyproject.toml", "", "[")}, "", api.BreaksConfig},
	} {
		where := target(t, map[string]string{"a.py": "a\n"}, test.setting)
		if got := admitted(api.Request{Target: where, Changes: test.changes}).Result.Failure; got == nil || got.Code != test.want {
			t.Errorf("%s: got %#v, want %s", name, got, test.want)
		}
	}
}

func TestASmallChangeToALargeFileIsASmallPatch(t *testing.T) {
	large := strings.Repeat("x = 1\n", 1000)
	where := target(t, map[string]string{"a.py": large}, "SHADOWLENS_MAX_PATCH_BYTES=500")
	edit := change("a.py", "a.py", large, large+"y = 2\n")
	expectChanges(t, admitted(api.Request{Target: where, Changes: []patch.Change{edit}}), edit)
	deletion := change("a.py", "", large, "")
	expectChanges(t, admitted(api.Request{Target: where, Changes: []patch.Change{deletion}}), deletion)
}

// onlyCandidate reads an applied diff for the workspace api/ of a repository with these files.
func onlyCandidate(t *testing.T, files map[string]string, diff string) admit.Candidate {
	t.Helper()
	files[".git"] = ""
	where := target(t, files)
	where.Root = "api"
	candidates, err := admit.Candidates(api.Request{Target: where, Patch: &diff, AlreadyApplied: true}, python)
	if err != nil || len(candidates) != 1 {
		t.Fatalf("got %d candidates and %v, want one", len(candidates), err)
	}
	return candidates[0]
}

func TestAModuleThatLeftTheRootIsDeletedAsItWasBeforeItsEdits(t *testing.T) {
	const diff = "diff --git a/api/lib.py b/gone.py\nrename from api/lib.py\nrename to gone.py\n--- a/api/lib.py\n+++ b/gone.py\n" +
		"@@ -1,0 +2 @@\n+new\n@@ -3 +4 @@\n-c\n\\ No newline at end of file\n+C\n"
	candidate := onlyCandidate(t, map[string]string{"api/app.py": "", "gone.py": "a\nnew\nb\nC\n"}, diff)
	expectChanges(t, admitted(candidate.Request), change("lib.py", "", "a\nb\nc", ""))
}

func TestAFaultInADiffCountsOnlyIfItsFileIsKept(t *testing.T) {
	files := map[string]string{"api/a.py": "", "other.py": ""}
	damaged := func(name string) string {
		return "diff --git a/" + name + " b/" + name + "\nindex 1234567..89abcde 100644\n"
	}
	if result := onlyCandidate(t, files, damaged("other.py")).Result; result == nil || result.Notes[0].Text != "other.py (outside the root)" {
		t.Errorf("got %+v, want other.py passed over", result)
	}
	for _, diff := range []string{damaged("api/a.py"), damaged("other.py") + "* Unmerged path api/a.py\n", "diff --cc api/a.py\n"} {
		where := target(t, files)
		where.Root = "api"
		candidates, err := admit.Candidates(api.Request{Target: where, Patch: &diff, AlreadyApplied: true}, python)
		testenv.Must(t, err)
		if first := candidates[0]; first.Result != nil || admitted(first.Request).Result.Failure == nil {
			t.Errorf("%q was not refused", diff)
		}
	}
}

func TestADiffsPathsCannotStartOutsideTheRepository(t *testing.T) {
	req := api.Request{Target: target(t, nil), Patch: new(""), AlreadyApplied: true, DiffOrigins: []fspath.Rel{"../other"}}
	if got := admitted(req).Result.Failure; got == nil || got.Code != api.UnsafePath {
		t.Errorf("got %v, want an unsafe path", got)
	}
}

func TestOnlyTheKeptPartOfADiffCounts(t *testing.T) {
	// The blank context line needs a repair, as under git's diff.suppressBlankEmpty.
	const outside = "diff --git a/other.py b/other.py\n--- a/other.py\n+++ b/other.py\n@@ -1,3 +1,3 @@\n-a\n+b\n\n c\n"
	for name, inside := range map[string]string{
		"git's": "diff --git a/api/a.py b/api/a.py\n--- a/api/a.py\n+++ b/api/a.py\n@@ -1 +1 @@\n-old\n+new\n",
		"plain": "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+new\n",
	} {
		// Another kind of repository in the root does not move the start of git's paths.
		candidate := onlyCandidate(t, map[string]string{"api/.jj": "", "api/a.py": "new\n", "other.py": "b\n\nc\n"}, outside+inside)
		if candidate.Result != nil {
			t.Fatalf("%s: nothing was left to check", name)
		}
		task := admitted(candidate.Request)
		expectChanges(t, task, change("a.py", "a.py", "old\n", "new\n"))
		if len(task.Patch.Repairs) > 0 {
			t.Errorf("%s: got the repairs %q", name, task.Patch.Repairs)
		}
	}
}
