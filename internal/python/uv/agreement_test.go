package uv

import (
	"maps"
	"strings"
	"testing"

	"shadowlens/internal/base/lists"
)

const (
	stale   = "is out of date; run `uv lock"
	backend = "[build-system]\nrequires = []\nbuild-backend = 'none'\n"
	cutoff  = "exclude-newer = '2026-01-01T00:00:00Z'\n"
)

func manifest(name, version string, rest ...string) string {
	return "[project]\nname = '" + name + "'\nversion = '" + version + "'\nrequires-python = '>=3.9'\n" + strings.Join(rest, "")
}

func app(rest ...string) string { return manifest("app", "1", rest...) }

func with(base, more files) files {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

// A variant is a patch to a workspace that the real uv has locked.
type variant struct {
	disk, patch files
	environ     []string
	// args lead uv from the root to the lock.
	args []string
	// want holds a part of each finding that the patch introduces.
	want []string
}

// agree checks each answer, and that the real uv fails on the patched files just when there are findings.
func agree(t *testing.T, variants map[string]variant) {
	t.Helper()
	for name, v := range variants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, v.disk)
			f.environ = append(f.environ, lists.Map(v.environ, f.expand)...)
			f.lock(v.args...)
			if answer := f.expect(v.patch, v.want...); len(answer.Before) > 0 {
				t.Errorf("a current lock has findings: %v", answer.Before)
			}
			f.write(v.patch)
			if err := f.uvLock(append(v.args, "--check")...); (err != nil) != (len(v.want) > 0) {
				t.Errorf("the real uv disagrees: %v", err)
			}
		})
	}
}

func TestAProjectAndItsLock(t *testing.T) {
	disk := files{"pyproject.toml": app()}
	edit := func(text string, want ...string) variant {
		return variant{disk: disk, patch: files{"pyproject.toml": text}, want: want}
	}
	agree(t, map[string]variant{
		"a description":                 edit(app("description = 'x'\n")),
		"a version":                     edit(manifest("app", "2"), "uv.lock lock-stale uv.lock "+stale, "app at its present version"),
		"a build system":                edit(app(backend), stale),
		"no TOML":                       edit(app("["), "lock-invalid pyproject.toml is not valid TOML"),
		"a bad group":                   edit(app("[dependency-groups]\ndev = ['x>>1']\n"), "malformed dependency groups"),
		"no version":                    edit("[project]\nname = 'app'\n", "project.version"),
		"no such member":                edit(app("dependencies = ['b']\n[tool.uv]\nsources.b.workspace = true\n"), "metadata for `app`: "),
		"unmanaged":                     edit(app("[tool.uv]\nmanaged = false\n"), "marked as unmanaged"),
		"another uv":                    edit(app("[tool.uv]\nrequired-version = '>=9'\n"), "required-version rules out uv"),
		"overlapping markers":           edit(app("[tool.uv]\nenvironments = ['os_name == \"a\"', 'os_name != \"b\"']\n"), "must be disjoint"),
		"a version in another spelling": edit(manifest("app", "v01", backend), stale),
		"this uv":                       edit(app("[tool.uv]\nrequired-version = '>=0.5'\n")),
		"the manifest deleted":          edit(deleted, "uv.lock has no pyproject.toml beside it"),
		"the lock deleted":              {disk: disk, patch: files{"uv.lock": deleted}, want: []string{"pyproject.toml lock-missing"}},
		"the lock spoiled":              {disk: disk, patch: files{"uv.lock": "version = 1\n"}, want: []string{"Failed to parse `uv.lock`"}},
		"a nested project": {
			disk: files{"api/pyproject.toml": app()}, args: []string{"--directory", "api"},
			patch: files{"api/pyproject.toml": app(backend)}, want: []string{"api/uv.lock lock-stale"},
		},
	})
}

func TestRequirementsFromAnIndex(t *testing.T) {
	index := serveIndex(t)
	requiring := func(dependencies string, rest ...string) files {
		return files{"pyproject.toml": app("dependencies = [", dependencies, "]\n",
			"optional-dependencies.all = ['app[x]']\noptional-dependencies.x = [\"Two_Words[b,A] <2, >=1; os_name == 'posix'\"]\n",
			"[dependency-groups]\ndev = ['three', {include-group = 'lint'}]\nlint = ['four ~= 1.0']\n", strings.Join(rest, ""))}
	}
	own := "[[tool.uv.index]]\nurl = '" + index + "'\ndefault = true\n"
	disk := requiring("'one>=1'", own)
	plain := requiring("'one>=1'")
	users := with(plain, files{"../home/.config/uv/uv.toml": "index-url = '" + index + "'\n"})
	agree(t, map[string]variant{
		"one more":        {disk: disk, patch: requiring("'one>=1', 'five'", own), want: []string{stale, "what app requires of five"}},
		"another bound":   {disk: disk, patch: requiring("'one>=0.5'", own), want: []string{stale, "what app requires of one"}},
		"one less":        {disk: disk, patch: requiring("", own), want: []string{stale, "what app requires of one"}},
		"the user's":      {disk: users, patch: requiring("'one>=1'", backend), want: []string{stale}},
		"the environment": {disk: plain, environ: []string{"UV_DEFAULT_INDEX=" + index}, patch: requiring("'one>=1'", backend), want: []string{stale}},
	})
}

func TestSettingsFromEveryPlace(t *testing.T) {
	disk := files{"pyproject.toml": app()}
	breaking := func(settings files, environ ...string) variant {
		return variant{disk: with(disk, settings), environ: environ, patch: files{"pyproject.toml": app(backend)}, want: []string{stale}}
	}
	nested := files{"api/pyproject.toml": app(), "pyproject.toml": "[tool.uv]\npackage = false\n" + cutoff}
	inAPI := []string{"--directory", "api"}
	agree(t, map[string]variant{
		"the user's":      breaking(files{"../home/.config/uv/uv.toml": cutoff}),
		"a config home":   breaking(files{"../c/uv/uv.toml": cutoff}, "XDG_CONFIG_HOME=ROOT/../c"),
		"the system's":    breaking(files{"../system/uv/uv.toml": cutoff}),
		"above the root":  breaking(files{"../uv.toml": cutoff}),
		"a variable":      breaking(nil, "UV_RESOLUTION=lowest"),
		"none":            breaking(files{"uv.toml": cutoff, "../home/.config/uv/uv.toml": cutoff}, "UV_NO_CONFIG=1"),
		"a new uv.toml":   {disk: disk, patch: files{"uv.toml": "resolution = 'lowest'\n"}, want: []string{stale}},
		"a harmless one":  {disk: disk, patch: files{"uv.toml": "link-mode = 'copy'\n"}},
		"an unknown key":  {disk: disk, patch: files{"uv.toml": "colour = 1\n"}, want: []string{"unknown field `colour`"}},
		"another uv":      {disk: disk, patch: files{"uv.toml": "required-version = '<0.1'\n"}, want: []string{"required-version"}},
		"a uv.toml above": {disk: nested, args: inAPI, patch: files{"uv.toml": "resolution = 'lowest'\n"}, want: []string{stale}},
		"a table above":   {disk: nested, args: inAPI, patch: files{"pyproject.toml": "[tool.uv]\nresolution = 'lowest'\n"}, want: []string{stale}},
		"a named file": {
			disk: with(disk, files{"ci.toml": cutoff}), environ: []string{"UV_CONFIG_FILE=ci.toml"},
			patch: files{"ci.toml": cutoff + "resolution = 'lowest'\n"}, want: []string{stale},
		},
	})
}

func TestTheMembersOfAUvWorkspace(t *testing.T) {
	const noManifest = "is missing a `pyproject.toml`"
	root := func(workspace string) string {
		return app("dependencies = ['lib']\n[tool.uv]\nsources.lib.workspace = true\nworkspace = {", workspace, "}\n")
	}
	disk := files{
		"pyproject.toml":          root("members = ['libs/*', './deep/**/x', '../shared'], exclude = ['*old']"),
		"libs/lib/pyproject.toml": manifest("lib", "1"), "libs/tool/pyproject.toml": manifest("tool", "1"), "libs/tool/a.py": "",
		"libs/old/pyproject.toml": "[project]\nname = 'old'\ndynamic = ['dependencies']\n", "../shared/pyproject.toml": manifest("shared", "1"),
		".git/info/exclude": "*.tmp\n", ".gitignore": "*.log\n", "libs/left/a.log": "", "libs/left/b/c.tmp": "", "libs/left/.DS_Store": "",
		"../home/.gitconfig": "[core]\nexcludesFile = ~/ignored\n", "../home/ignored": ".DS_Store\n",
	}
	patch := func(patch files, want ...string) variant { return variant{disk: disk, patch: patch, want: want} }
	agree(t, map[string]variant{
		"a version":               patch(files{"libs/lib/pyproject.toml": manifest("lib", "2")}, stale, "lib at its present version"),
		"a required one is built": patch(files{"libs/lib/pyproject.toml": manifest("lib", "1", backend)}),
		"a new one":               patch(files{"deep/a/b/x/pyproject.toml": manifest("new", "1")}, stale, "new at its present version"),
		"a name twice":            patch(files{"libs/new/pyproject.toml": manifest("lib", "1")}, "both named `lib`"),
		"a star crosses slashes":  patch(files{"libs/bold/pyproject.toml": manifest("bold", "1"), "libs/cold/a.py": ""}),
		"no manifest":             patch(files{"libs/new/src/a.py": ""}, noManifest),
		"only a page":             patch(files{"libs/left/README.md": ""}, noManifest),
		"a manifest deleted":      patch(files{"libs/tool/pyproject.toml": deleted}, noManifest),
		"all of it deleted":       patch(files{"libs/tool/pyproject.toml": deleted, "libs/tool/a.py": deleted}, stale),
		"ignored no more":         patch(files{".gitignore": ""}, noManifest),
		"ignored or hidden":       patch(files{"libs/new/a.log": "", "libs/.cache/a.py": "", "libs/README.md": ""}),
		"a member's own lock":     patch(files{"libs/lib/uv.lock": "["}),
	})
}

func TestPathDependencies(t *testing.T) {
	requiring := func(name, source string) string {
		return "dependencies = ['" + name + "']\n[tool.uv]\nsources." + name + " = {" + source + "}\n"
	}
	disk := files{
		"app/pyproject.toml":       app(requiring("lib", "path = '../libs/lib', editable = true")),
		"libs/pyproject.toml":      "[tool.uv.workspace]\nmembers = ['lib', 'core']\n",
		"libs/lib/pyproject.toml":  manifest("lib", "1", requiring("core", "workspace = true"), backend),
		"libs/core/pyproject.toml": manifest("core", "1", requiring("base", "path = '../../base'")),
		"base/pyproject.toml":      manifest("base", "1"),
	}
	patch := func(patch files, want ...string) variant {
		return variant{disk: disk, args: []string{"--directory", "app"}, patch: patch, want: want}
	}
	agree(t, map[string]variant{
		"a version":     patch(files{"base/pyproject.toml": manifest("base", "2")}, "app/uv.lock lock-stale"),
		"a description": patch(files{"base/pyproject.toml": manifest("base", "1", "description = 'x'\n")}),
		"a requirement": patch(files{"libs/core/pyproject.toml": manifest("core", "1")}, stale),
		"a deletion":    patch(files{"base/pyproject.toml": deleted}, "cannot read a path dependency"),
	})
}

func TestAScriptsLock(t *testing.T) {
	script := func(metadata string) string { return asScript(metadata) + "print(1)\n" }
	const floor = "requires-python = '>=3.9'\n"
	index := "[[tool.uv.index]]\nurl = '" + serveIndex(t) + "'\ndefault = true\n"
	current := script(floor + "dependencies = ['one>=1']\n" + index)
	patch := func(patch files, want ...string) variant {
		return variant{disk: files{"job.py": current}, args: []string{"--script", "job.py"}, patch: patch, want: want}
	}
	agree(t, map[string]variant{
		"its code":          patch(files{"job.py": current + "print(2)\n"}),
		"its Python":        patch(files{"job.py": strings.Replace(current, "3.9", "3.8", 1)}, "job.py.lock lock-stale"),
		"a requirement":     patch(files{"job.py": strings.Replace(current, "'one>=1'", "'one>=1', 'two'", 1)}, stale, "job.py requires of two"),
		"a bad requirement": patch(files{"job.py": strings.Replace(current, ">=1", ">>1", 1)}, "no such comparison operator"),
		"an open block":     patch(files{"job.py": scriptOpening + "\n"}, "inline metadata of job.py"),
		"no block":          patch(files{"job.py": ""}, stale, "job.py requires of one"),
		"settings":          patch(files{"uv.toml": "resolution = 'lowest'\n"}, stale),
		"the lock deleted":  patch(files{"job.py.lock": deleted}, "job.py lock-missing"),
		"the script gone":   patch(files{"job.py": deleted}, "job.py.lock has no job.py beside it"),
	})
}
