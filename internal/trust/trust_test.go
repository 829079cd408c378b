package trust

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/testenv"
)

// A fixture is a home directory, with the data directory in its usual place.
type fixture struct {
	*testing.T

	home, file fspath.Abs
	environ    []string
}

func newFixture(t *testing.T) *fixture {
	home := fspath.FromOS(testenv.TempDir(t))
	return &fixture{T: t, home: home, file: home.Join(".local/share/shadowlens/trust.json"), environ: []string{"HOME=" + home.OS()}}
}

func (f *fixture) mkdir(rel fspath.Rel) fspath.Abs {
	dir := f.home.Join(rel)
	testenv.Must(f, os.MkdirAll(dir.OS(), 0o755))
	return dir
}

func (f *fixture) repository(rel fspath.Rel) fspath.Abs { return f.mkdir(rel + "/.git").Dir() }

func (f *fixture) git(args ...string) {
	f.Helper()
	testenv.NeedsTools(f, "git")
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = f.home.OS()
	cmd.Env = f.environ
	if output, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("git %q: %v: %s", args, err, output)
	}
}

func (f *fixture) grant(dir fspath.Abs) {
	f.Helper()
	testenv.Must(f, Grant(f.environ, dir))
}

func (f *fixture) revoke(dir fspath.Abs, want ...fspath.Abs) {
	f.Helper()
	if removed, err := Revoke(f.environ, dir); err != nil || !slices.Equal(removed, want) {
		f.Errorf("revoking %s removed %q with the error %v, want %q", dir, removed, err, want)
	}
}

func (f *fixture) expect(want error, dirs ...fspath.Abs) {
	f.Helper()
	for _, dir := range dirs {
		if err := Check(f.environ, dir); !errors.Is(err, want) {
			f.Errorf("for %s got %v, want %v", dir, err, want)
		}
	}
}

func (f *fixture) expectError(err error, want string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestTrustCoversOneRepositoryUntilItIsRevoked(t *testing.T) {
	f := newFixture(t)
	shop, service := f.repository("src/shop"), f.mkdir("src/shop/services/api")
	f.expect(ErrUntrusted, shop, service)
	f.grant(service)
	f.expect(nil, shop, service)
	f.expect(ErrUntrusted, f.repository("src/shop/vendor/clone"), f.repository("src/shop2"), shop.Dir())
	f.revoke(service, shop)
	f.expect(ErrUntrusted, shop, service)
	f.revoke(service)
}

func TestTrustInAPlainDirectoryCoversNoRepositoryBelowIt(t *testing.T) {
	f := newFixture(t)
	scripts, inner := f.mkdir("scripts"), f.mkdir("scripts/inner")
	f.grant(inner)
	f.expect(ErrUntrusted, scripts)
	f.grant(scripts)
	f.expect(nil, scripts, f.mkdir("scripts/other"))
	f.expect(ErrUntrusted, f.repository("scripts/clone"))
	f.revoke(inner, scripts, inner)
	f.expect(ErrUntrusted, inner)
}

func TestWorktreesShareTheTrustOfTheirRepository(t *testing.T) {
	f := newFixture(t)
	f.git("init", "shop")
	f.git("-C", "shop", "commit", "--allow-empty", "-m", "first")
	f.git("-C", "shop", "worktree", "add", "../feature")
	f.git("clone", "--bare", "shop", "bare.git")
	f.git("-C", "bare.git", "worktree", "add", "../one")
	f.git("-C", "bare.git", "worktree", "add", "../two")

	f.grant(f.home.Child("feature"))
	f.expect(nil, f.home.Child("shop"), f.home.Child("feature"))
	f.expect(ErrUntrusted, f.home.Child("one"))
	f.grant(f.home.Child("one"))
	f.expect(nil, f.home.Child("two"))
	f.revoke(f.home.Child("bare.git"), f.home.Child("bare.git"))
	f.expect(ErrUntrusted, f.home.Child("two"))

	// A copy of a worktree points at the repository too, which does not list it.
	copied := f.home.Child("copied")
	testenv.Must(t, os.CopyFS(copied.OS(), os.DirFS(f.home.Child("feature").OS())))
	f.expect(ErrUntrusted, copied)
}

func TestRevokingADeletedRepositoryLeavesTheOneAroundIt(t *testing.T) {
	f := newFixture(t)
	outer, inner := f.repository("outer"), f.repository("outer/inner")
	f.grant(outer)
	f.grant(inner)
	testenv.Must(t, os.RemoveAll(inner.OS()))
	f.revoke(inner, inner)
	f.expect(nil, outer)
}

func TestARepositoryAtHomeDoesNotTieTheProjectsBelowIt(t *testing.T) {
	f := newFixture(t)
	f.mkdir(".git")
	f.grant(f.mkdir("one"))
	f.expect(nil, f.home.Child("one"))
	f.expect(ErrUntrusted, f.mkdir("two"))
}

func TestSomeDirectoriesCannotBeTrusted(t *testing.T) {
	f := newFixture(t)
	f.expectError(Grant(f.environ, f.home), "too wide")
	f.expectError(Grant(f.environ, fspath.Top), "too wide")
	f.expectError(Grant(f.environ, f.home.Child("caf\xe9")), "not UTF-8")
}

func TestAProjectCannotTrustItself(t *testing.T) {
	f := newFixture(t)
	shop := f.repository("shop")
	testenv.WriteFile(t, shop.Join("data/trust.json").OS(), fmt.Sprintf(`{"version": 1, "repositories": [%q]}`, shop))
	testenv.Must(t, os.Symlink("shop/data", f.home.Child("link").OS()))
	for _, data := range []fspath.Abs{shop.Child("data"), f.home.Child("link")} {
		environ := append(slices.Clone(f.environ), "SHADOWLENS_DATA_DIR="+data.OS())
		f.expectError(Check(environ, f.mkdir("shop/api")), "cannot trust itself")
		f.expectError(Grant(environ, shop), "cannot trust itself")
	}
}

func TestAFileThatCannotBeUnderstoodTrustsNothingAndIsKept(t *testing.T) {
	for content, want := range map[string]string{
		``:                                       "is damaged",
		`null`:                                   "it has no version",
		`{"repositories": ["SHOP"]}`:             "it has no version",
		`{"version": 1, "repositories": ["SHOP"`: "is damaged",
		`{"version": 1, "repositories": ["SHOP", 7]}`:  "is damaged",
		`{"version": 1, "repositories": ["SHOP", ""]}`: "not a plain, absolute path",
		`{"version": 2, "repositories": ["SHOP"]}`:     "a newer shadowlens",
		`{"repositories": {"SHOP": 1}, "version": 2}`:  "a newer shadowlens",
	} {
		f := newFixture(t)
		shop := f.repository("shop")
		content = strings.ReplaceAll(content, "SHOP", shop.OS())
		testenv.WriteFile(t, f.file.OS(), content)
		_, revokeErr := Revoke(f.environ, shop)
		_, listErr := List(f.environ)
		for _, err := range []error{Check(f.environ, shop), StatusOf(f.environ, shop).Obstacle(), Grant(f.environ, shop), revokeErr, listErr} {
			f.expectError(err, want)
			f.expectError(err, f.file.OS())
		}
		if after, _ := os.ReadFile(f.file.OS()); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
}

func TestTheFileKeepsItsReleasedFormat(t *testing.T) {
	f := newFixture(t)
	shop := f.repository("shop")
	f.grant(shop)
	f.grant(shop)
	want := fmt.Sprintf("{\n  \"version\": 1,\n  \"repositories\": [\n    %q\n  ]\n}\n", shop)
	if got, _ := os.ReadFile(f.file.OS()); string(got) != want {
		t.Errorf("the file holds %s", got)
	}
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	f := newFixture(t)
	var want []fspath.Abs
	var changes sync.WaitGroup
	for i := range 20 {
		kept, revoked := f.repository(fspath.Rel(fmt.Sprintf("kept%02d", i))), f.repository(fspath.Rel(fmt.Sprint("revoked", i)))
		want = append(want, kept)
		changes.Go(func() {
			if err := errors.Join(Grant(f.environ, revoked), Grant(f.environ, kept)); err != nil {
				t.Error(err)
			}
			f.revoke(revoked, revoked)
		})
	}
	changes.Wait()
	if got, err := List(f.environ); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestProgramsRunUnconfinedOnlyIfTheyMustAndMay(t *testing.T) {
	f := newFixture(t)
	trusted, other := f.repository("trusted"), f.repository("other")
	f.grant(trusted)
	for name, c := range map[string]struct {
		dir            fspath.Abs
		confinementErr error
		variable       string
		obstacle       string
		unconfined     bool
	}{
		"the usual case":                  {dir: trusted},
		"a needless variable":             {dir: trusted, variable: "1"},
		"no confinement":                  {dir: trusted, confinementErr: proc.ErrNoConfinement, obstacle: "SHADOWLENS_UNCONFINED=1"},
		"a variable that is off":          {dir: trusted, confinementErr: proc.ErrNoConfinement, variable: "0", obstacle: "cannot confine"},
		"the variable":                    {dir: trusted, confinementErr: proc.ErrNoConfinement, variable: "1", unconfined: true},
		"the variable, but without trust": {dir: other, confinementErr: proc.ErrNoConfinement, variable: "1", obstacle: "not trusted"},
	} {
		status := newStatus(append(f.environ, "SHADOWLENS_UNCONFINED="+c.variable), c.dir, c.confinementErr)
		obstacle := status.Obstacle()
		if status.Unconfined != c.unconfined || (obstacle == nil) != (c.obstacle == "") || !strings.Contains(fmt.Sprint(obstacle), c.obstacle) {
			t.Errorf("%s: got %+v and %v", name, status, obstacle)
		}
	}
}
