package admit_test

import (
	"os"
	"strings"
	"testing"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
)

func TestARequestWithoutARootGetsTheProjectThatHoldsItsFiles(t *testing.T) {
	const x = "x = 1\n"
	top := target(t, map[string]string{
		"shop/.git/HEAD": "", "shop/pyproject.toml": "", "shop/use.py": x, "shop/pkg/lib.py": x, "shop/node_modules/own/lib.py": x,
		"shop/a/pyproject.toml": "", "shop/a/lib.py": x, "shop/b/pyproject.toml": "", "shop/b/lib.py": x,
		"shop/old/requirements.txt": "", "shop/old/lib.py": x, "shop/tool/go.mod": "", "shop/tool/lib.py": x,
		"shop/.venv/dep/pyproject.toml": "", "shop/.venv/dep/lib.py": x, "shop/.agent/w/.git": "", "shop/.agent/w/lib.py": x,
		"other/.git/HEAD": "", "other/lib.py": x, "loose/lib.py": x, "shop/site/manage.py": x,
	}).Caller.Dir
	testenv.Must(t, os.Symlink(top.Child("other").OS(), top.Resolve("shop/link").OS()))
	files := project.FileTypes{Sources: []string{".py"}, Projects: []string{"pyproject.toml"}, Hints: []string{"requirements.txt"}}
	files.Runners = []string{"manage.py"}
	edit := func(paths ...string) api.Request {
		return api.Request{Edits: lists.Map(paths, func(path string) patch.Edit {
			return patch.Edit{Path: strings.Replace(path, "$", string(top), 1), Content: new("x = 2\n")}
		})}
	}
	text := func(input string) api.Request { return api.Request{Patch: &input} }
	const hunk = "@@ -1 +1 @@\n-x = 1\n+x = 2\n"

	for _, test := range []struct {
		name, dir string
		request   api.Request
		// want is the root and the targets, or words of the refusal.
		want string
	}{
		{"an edit", "shop/pkg", edit("lib.py", "../use.py"), "shop: pkg/lib.py use.py"},
		{"an absolute path", "shop/pkg", edit("$/shop/pkg/lib.py"), "shop: pkg/lib.py"},
		{"a diff", "shop/pkg", text("--- a/lib.py\n+++ b/lib.py\n" + hunk), "shop: pkg/lib.py"},
		{"git's diff", "shop/pkg", text("diff --git a/pkg/lib.py b/pkg/lib.py\n--- a/pkg/lib.py\n+++ b/pkg/lib.py\n" + hunk), "shop: pkg/lib.py"},
		{"an envelope", "shop/pkg", text("*** Begin Patch\n*** Update File: lib.py\n*** Move to: new.py\n@@\n-x = 1\n+x = 2\n*** End Patch\n"), "shop: pkg/lib.py pkg/new.py"},
		{"blocks", "shop/pkg", text("lib.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n"), "shop: pkg/lib.py"},
		{"files as they are", "shop/pkg", api.Request{ChangedFiles: []string{"lib.py"}}, "shop: pkg/lib.py"},
		{"a package", "shop", text("--- a/a/lib.py\n+++ b/a/lib.py\n" + hunk), "shop/a: lib.py"},
		{"two packages", "shop/a", edit("lib.py", "../b/lib.py"), "shop: a/lib.py b/lib.py"},
		{"a worktree", "shop", edit("$/shop/.agent/w/lib.py"), "shop/.agent/w: lib.py"},
		{"another repository", "shop", edit("$/other/lib.py"), "other: lib.py"},
		{"a project of an older kind", "shop/old", edit("lib.py"), "shop/old: lib.py"},
		{"a project with its own runner", "shop/site", edit("manage.py"), "shop/site: manage.py"},
		{"a project in another language", "shop/tool", edit("lib.py"), "shop/tool: lib.py"},
		{"a directory that the project excludes", "shop/node_modules/own", edit("lib.py"), "shop/node_modules/own: lib.py"},
		{"no project", "loose", edit("lib.py"), "loose: lib.py"},
		{"two repositories", "shop", edit("use.py", "$/other/lib.py"), "no project holds both"},
		{"a file in no project", "shop/pkg", edit("$/loose/lib.py"), "absolute"},
		{"a way out", "shop/pkg", edit("../../other/lib.py"), "../../other/lib.py"},
		{"a way out in the middle", "shop/pkg", edit("../link/../use.py"), "link/../use.py"},
		{"a symlink", "shop/pkg", edit("$/shop/link/lib.py"), "symbolic link"},
		{"a project that is excluded", "shop", edit(".venv/dep/lib.py"), "excluded"},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.request.Caller.Dir = top.Resolve(test.dir)
			placed, err := admit.NewSurroundings(test.request.Caller, files, []string{"go.mod"}).Place(test.request, nil)
			task := admitted(placed)
			if err == nil && task.Refused() {
				err = task.Result.Failure
			}
			got := top.Display(task.Root) + ": " + strings.Join(fspath.Strings(task.Targets), " ")
			if strings.Contains(test.want, ": ") && (err != nil || got != test.want) {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
			if !strings.Contains(test.want, ": ") && (err == nil || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %q and %v, want a refusal with %q", got, err, test.want)
			}
		})
	}
}

func TestAPatchAndItsBaseBecomeOneChangeFromTheDisk(t *testing.T) {
	req := api.Request{Target: target(t, map[string]string{"old.py": "a\n", "gone.py": "g\n"})}
	req.Base = []patch.Change{change("gone.py", "", "g\n", ""), change("", "made.py", "", "m\n"), change("old.py", "new.py", "a\n", "b\n")}
	req.Patch = new("--- a/new.py\n+++ b/new.py\n@@ -1 +1 @@\n-b\n+c\n--- a/made.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-m\n" +
		"--- /dev/null\n+++ b/gone.py\n@@ -0,0 +1 @@\n+back\n")
	expectChanges(t, admitted(req), change("gone.py", "gone.py", "g\n", "back\n"), change("old.py", "new.py", "a\n", "c\n"))

	req.AlreadyApplied = true
	if failure := admitted(req).Result.Failure; failure == nil || !strings.Contains(failure.Detail, "not both") {
		t.Errorf("a base for an applied patch gave %v", failure)
	}
}
