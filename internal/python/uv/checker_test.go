package uv

import (
	"context"
	"errors"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

func TestAPinnedPythonMustMeetTheProjectsRequirement(t *testing.T) {
	const ruledOut = ".python-version asks for a Python that requires-python rules out"
	f := newFixture(t, files{"pyproject.toml": app()}).lock()
	requiring := func(versions string) files {
		return files{
			"pyproject.toml": strings.Replace(app(), ">=3.9", versions, 1),
			"uv.lock":        strings.Replace(f.read("uv.lock"), ">=3.9", versions, 1),
		}
	}
	for _, versions := range []string{">=3.40", "==3.8.*", "<3.9"} {
		f.expect(requiring(versions))
	}
	f.expect(files{".python-version": "3.8\n"}, ruledOut)
	f.expect(files{".python-version": "# The oldest.\ncpython-3.9.2-linux-x86_64-gnu\n"})
	f.expectSkip(files{".python-version": "/opt/python\n"}, "names no version")

	f.write(files{".python-version": "3.11\n"})
	f.expect(requiring(">=3.12"), ruledOut)
	f.expect(requiring(">=3.11.4"))
	f.expect(requiring("==3.11.4"))
	f.expect(with(requiring(">=3.12"), files{".python-version": "3.12\n"}))
	f.expect(with(requiring(">=3.11.4"), files{".python-version": "3.11.3\n"}), ruledOut)
}

func TestADemandForAnotherUvOrPythonHidesNothing(t *testing.T) {
	const demand = "[tool.uv]\nrequired-version = '<0.1'\n"
	f := newFixture(t, files{"pyproject.toml": app()}).lock()
	f.write(files{"pyproject.toml": app(demand), ".python-version": "3.8\n"})
	f.expect(files{"pyproject.toml": app(demand, backend)}, stale)
	if notes := f.expect(files{"pyproject.toml": app(demand, "\n")}).Notes; len(notes) != 1 || notes[0].Code != noteRequiredVersion {
		t.Errorf("got the notes %v", notes)
	}
}

func TestALockThatFailsAlreadyIsNeverASilentPass(t *testing.T) {
	f := newFixture(t, files{"pyproject.toml": app()}).lock()
	f.write(files{"uv.toml": "resolution = 'lowest'\n"})
	f.expect(files{"pyproject.toml": manifest("app", "2")}, "app at its present version")
	f.expect(files{"pyproject.toml": app("dependencies = ['one']\n")}, "what app requires of one")
	f.expectSkip(files{"pyproject.toml": app(backend)}, "without the patch too")
}

func TestADynamicVersionIsCheckedAsFarAsNoBuildIsNeeded(t *testing.T) {
	dynamic := func(rest string) files {
		return files{"pyproject.toml": strings.Replace(app(rest, backend), "version = '1'", "dynamic = ['version']", 1)}
	}
	const lock = "version = 1\nrevision = 3\nrequires-python = '>=3.9'\n[[package]]\nname = 'app'\nsource.editable = '.'\n"
	f := newFixture(t, with(dynamic(""), files{"uv.lock": lock, ".python-version": "3.13\n"}))
	testenv.Must(t, f.uvLock("--check", "--python", f.python))
	f.expect(dynamic("description = 'x'\n"))
	f.expect(dynamic("dependencies = ['one']\n"), stale, "what app requires of one")
	f.expectSkip(files{"uv.toml": "resolution = 'lowest'\n"}, "build a dynamic version")
}

func TestOfflineUvCannotTellWhatAnUpgradeWouldBring(t *testing.T) {
	settings := "[tool.uv]\nindex-url = '" + serveIndex(t) + "'\n"
	f := newFixture(t, files{"pyproject.toml": app("dependencies = ['one']\n", settings)}).lock()
	f.expectSkip(files{"pyproject.toml": app("dependencies = ['one']\n", settings, "upgrade = true\n")}, "ask for upgrades")
}

// Each trap would leave a file in the workspace, which check notices.
func TestNothingOfTheWorkspaceRuns(t *testing.T) {
	const (
		trap       = "#!/bin/sh\n: > 'ROOT/ran'\n"
		ownBackend = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['ROOT']\n"
		caching    = "cache-dir = 'ROOT/cache'\nkeyring-provider = 'subprocess'\n"
		requiring  = "dependencies = ['lib']\n[tool.uv]\nsources.lib.path = 'lib'\n"
	)
	f := newFixture(t, files{"pyproject.toml": app(requiring, ownBackend), "lib/pyproject.toml": manifest("lib", "1", ownBackend)}).lock()
	f.write(files{
		"backend.py": "open('ROOT/ran', 'w')\n", "../home/.config/uv/uv.toml": caching, ".python-version": "ROOT/.venv/bin/python\n",
		".venv/bin/python": trap, ".venv/bin/python3": trap, ".venv/pyvenv.cfg": "",
	})
	f.expect(files{"pyproject.toml": app(requiring, caching, ownBackend)})
	// Uv answers a requirement that it cannot parse by calling the backend.
	const mistyped = "dependencies = ['one>>>1']\n"
	f.expect(files{"pyproject.toml": app(mistyped, ownBackend)}, "syntax of its requirements")
	f.expect(files{"lib/pyproject.toml": manifest("lib", "1", mistyped, ownBackend)}, "syntax of its requirements")
}

func TestWhatMightBuildIsSkippedWithoutRunningUv(t *testing.T) {
	const (
		lock    = "version = 1\nrequires-python = '>=3.9'\n"
		fromOne = "[tool.uv.sources]\none.path = 'one'\n"
	)
	f := newFixture(t, files{"pyproject.toml": app(), "uv.lock": lock})
	for reason, patch := range map[string]files{
		"dynamic dependencies": {"pyproject.toml": app("dynamic = ['readme', 'dependencies']\n"), "requirements.txt": ""},
		"one/pyproject.toml has dynamic": {
			"pyproject.toml": app(fromOne), "one/pyproject.toml": "project.dynamic = ['optional-dependencies']\n",
		},
		"one has no [project]":  {"pyproject.toml": app(fromOne), "one/setup.py": ""},
		"Poetry":                {"pyproject.toml": app("[tool.poetry]\npackage-mode = false\n")},
		"takes one from a path": {"pyproject.toml": app("[tool.uv.sources]\none = [{path = 'ROOT/one'}]\n")},
		"takes two from a path": {"pyproject.toml": app("[tool.uv.sources]\ntwo.path = '", strings.Repeat("../", 40), "ROOT'\n")},
		"takes one from a file": {"pyproject.toml": app("[tool.uv.sources]\none.path = 'one.tar.gz'\n")},
		"by path or URL":        {"pyproject.toml": app("[dependency-groups]\ndev = ['one @ file://ROOT/one']\n")},
		"requires a package":    {"pyproject.toml": app("[tool.uv]\noverride-dependencies = ['one @ git+file://ROOT/one']\n")},
		"cannot hold (/":        {"pyproject.toml": app("[tool.uv.workspace]\nmembers = ['ROOT/*']\n")},
		"cannot hold (.*":       {"pyproject.toml": app("[tool.uv.workspace]\nmembers = ['.*/.*']\n")},
		"uv.toml uses a":        {"uv.toml": "find-links = ['ROOT/wheels']\n"},
		"uv.lock takes two":     {"uv.lock": lock + "[[package]]\nname = 'two'\nsource.editable = 'ROOT/two'\n"},
		"uv.lock takes three":   {"uv.lock": lock + "[[package]]\nname = 'three'\nsource.path = 'three.tar.gz'\n"},
	} {
		if answer := f.expectSkip(patch, reason); len(answer.Commands) > 0 {
			t.Errorf("%s: uv ran", reason)
		}
	}
	f.environ = append(f.environ, "UV_FIND_LINKS=wheels")
	f.expectSkip(files{"uv.lock": lock + "\n"}, "UV_FIND_LINKS names a package index on the local disk")
}

func TestALockAboveTheWorkspaceIsSkipped(t *testing.T) {
	f := newFixture(t, files{"pyproject.toml": app(), "../pyproject.toml": "[tool.uv.workspace]\nmembers = ['ws']\n", "../uv.lock": ""})
	f.expectSkip(files{"pyproject.toml": manifest("app", "2")}, "above the workspace")
}

func TestUvIsNotRunForAPatchThatBearsOnNoLock(t *testing.T) {
	f := newFixture(t, files{
		"pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/old']\n", "uv.lock": "",
		"libs/a/pyproject.toml": app(), "old/pyproject.toml": app(), "old/uv.lock": "", "Pipfile": "", "Pipfile.lock": "",
	})
	patch := files{
		"libs/old/pyproject.toml": "", "libs/a/uv.lock": "", "libs/a/tests/pyproject.toml": "", "libs/a/b.py": "", "app.py": "",
		"docs/pyproject.toml": "", "old/pyproject.toml": deleted, "old/uv.lock": deleted, "Pipfile": "#", "requirements.txt": "",
	}
	if answer := f.check(patch); answer.Required || len(answer.Notes) > 0 {
		t.Errorf("got %+v", answer)
	}
}

func TestACancelledCheckIsAnError(t *testing.T) {
	f := newFixture(t, files{"pyproject.toml": app(), "uv.lock": ""})
	job := f.job(files{"pyproject.toml": app(backend)})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.session().Check(ctx, job); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
