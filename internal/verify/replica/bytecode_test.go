package replica

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/suite"
	"shadowlens/internal/testenv"
)

func TestBytecodeIsKeptButNeverThatOfAReplacedFile(t *testing.T) {
	const test = "import os, shop.n, alias.n, same\ndef test_n():\n    assert [1, shop.n.N, alias.n.N, same.N] == [int(os.environ['N'])] * 4\n"
	w := pythonFixture(t, "p", files{"p/shop/n.py": "N = 1\n", "p/test_n.py": test, "p/other.py": ""})
	w.Keep = true
	w.Environ = append(w.Environ, "PYTHONDONTWRITEBYTECODE=1")
	w.sh(`ln -s shop alias; ln -s shop/n.py same.py; "$PYTHON" -m venv --without-pip .venv`)
	w.addPytest(".venv")
	// Every version gets the same size and time, which is all that Python looks at.
	const sameTime = "touch -t 200101010000 shop/n.py test_n.py; "
	w.sh(sameTime)
	before := w.state()

	r := w.once("N=1 .venv/bin/pytest; .venv/bin/python -Ic 'import sys; sys.path.append(\".\"); import other'")
	compiled := func(dir fspath.Abs, pattern string) bool {
		return len(osutil.Glob(r.syncer.bytecode.dirOf(dir), pattern)) > 0
	}
	r = w.replica()
	site := sitesOf(r.root.Child(".venv"))[0]
	if dir := fspath.FromOS(r.Dir); !compiled(dir, "other.*") || !compiled(dir, "test_n.*pytest*") || !compiled(site, "pluggy/*.pyc") {
		t.Error("the bytecode was not kept")
	}
	testenv.Must(t, r.Lay(t.Context(), suite.Overlay{
		"shop/n.py": {Content: []byte("N = 2\n")},
		"test_n.py": {Content: []byte(strings.Replace(test, "[1,", "[2,", 1))},
	}))
	w.passes(r, sameTime+"N=2 .venv/bin/pytest")
	testenv.Must(t, r.Close())
	w.once("N=1 .venv/bin/pytest")
	if diff := cmp.Diff(before, w.state()); diff != "" {
		t.Errorf("the real files changed:\n%s", diff)
	}
}

func TestTheBytecodeOfPackagesGoesWithAnInstall(t *testing.T) {
	w := pythonFixture(t, "p", files{"p/a": ""})
	w.Keep = true
	w.sh(`"$PYTHON" -m venv --without-pip .venv`)
	for _, version := range []string{"1", "2"} {
		w.sh(`cd .venv/lib/*/site-packages; mkdir -p lib lib-` + version + `.dist-info; echo V=` + version + ` >lib/v.py; touch -t 200101010000 lib/v.py`)
		w.once(`.venv/bin/python -c 'import lib.v; assert lib.v.V == ` + version + `'`)
	}
}

func TestTheBytecodeOfADirectoryThatHasGoneIsRemoved(t *testing.T) {
	c := bytecode{prefix: fspath.FromOS(t.TempDir())}
	here := fspath.FromOS(t.TempDir())
	live, orphan := c.dirOf(here).Child("a.pyc"), c.dirOf(here.Child("gone")).Child("a.pyc")
	testenv.WriteFile(t, live.OS(), "")
	testenv.WriteFile(t, orphan.OS(), "")
	testenv.Must(t, c.removeOrphans())
	if !osutil.Exists(live) || osutil.Exists(orphan) {
		t.Errorf("the live one stays: %v; the orphan stays: %v", osutil.Exists(live), osutil.Exists(orphan))
	}
}

func TestNothingIsRemovedThroughALinkAmongTheBytecode(t *testing.T) {
	c := bytecode{prefix: fspath.FromOS(testenv.TempDir(t))}
	outside := testenv.TempDir(t)
	testenv.WriteFile(t, outside+"/shop/a.txt", "")
	testenv.Must(t, os.Symlink(outside, c.dirOf("/src").OS()), c.remove("/src/shop/a.py"))
	if !exists(outside, "shop/a.txt") || osutil.Exists(c.dirOf("/src")) {
		t.Error("the link was followed, or was left")
	}
}
