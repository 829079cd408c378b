package project

import (
	"errors"
	"os"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

// tree makes a directory with these empty files.
func tree(t *testing.T, names ...string) fspath.Abs {
	t.Helper()
	top := fspath.FromOS(testenv.TempDir(t))
	for _, name := range names {
		testenv.WriteFile(t, top.Resolve(name).OS(), "")
	}
	return top
}

func TestARootIsNamedAsInAShell(t *testing.T) {
	top := tree(t, "home/code/a.py", "other/deep/a.py")
	testenv.Must(t, os.Symlink("../other/deep", top.Join("home/link").OS()))
	home := top.Child("home")
	for named, want := range map[string]fspath.Abs{
		"": home, "code": home.Child("code"), "~/code": home.Child("code"), "link/..": top.Child("other"),
		"absent": "", "code/a.py": "",
	} {
		got, err := Locate(named, home, []string{"HOME=" + home.OS()})
		if _, refused := errors.AsType[*RootError](err); got != want || refused != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", named, got, err, want)
		}
	}
}

func TestARootMayNotBeTooWideOrHoldTheRuntimeDirectory(t *testing.T) {
	top := tree(t, "home/code/a.py")
	home := top.Child("home")
	for root, allowed := range map[fspath.Abs]bool{fspath.Top: false, home: false, top: false, home.Child("code"): true} {
		if err := CheckRoot(root, top.Child("run"), []string{"HOME=" + home.OS()}); (err == nil) != allowed {
			t.Errorf("%s: got %v", root, err)
		}
	}
}

func TestTheNearestRepositoryOfAnyKindIsTheTop(t *testing.T) {
	top := tree(t, ".git", "jj/.jj", "jj/src/a.py", "hg/.hg")
	for dir, want := range map[fspath.Rel]fspath.Rel{"jj/src": "jj", "hg": "hg", "elsewhere": ""} {
		got, _ := RepositoryTop(top.Join(dir))
		if git, _ := GitTop(top.Join(dir)); got != top.Join(want) || git != top {
			t.Errorf("%s: got %s, and %s for git", dir, got, git)
		}
	}
}

func TestAProjectWithBrokenSettingsStillHasTheGivenOnes(t *testing.T) {
	top := tree(t)
	testenv.WriteFile(t, top.Child(SettingsFile).OS(), "[tool.shadowlens")
	p, err := Open(top, config.Default(), FileTypes{})
	if !errors.Is(err, config.ErrSyntax) || p.Root != top || p.Config.Limits != config.Default().Limits {
		t.Errorf("got %+v and %v", p, err)
	}
}
