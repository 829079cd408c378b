package ruff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

const (
	unused    = "import os\n"
	selectF   = "lint.select = ['F']\n"
	newSyntax = "type X = int\n"
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEachFileAndTheWholeWorkspaceEqualTheCommandLine(t *testing.T) {
	strays := files{".git/HEAD": "", ".gitignore": "a.py\n", "ruff.toml": "lint.select = []\n"}
	ignoring := files{
		"../.git/info/exclude": "c.py", "../.gitignore": "d.py\n", "ruff.toml": selectF, ".gitignore": "gen/\n*_pb.py\n!keep_pb.py",
		"sub/.ignore": "e.py\n", "a.py": unused, "gen/b.py": unused, "c.py": unused, "d.py": unused, "sub/e.py": unused,
		"x_pb.py": unused, "keep_pb.py": unused,
	}
	for name, c := range map[string]struct {
		workspace, aboveMirror files
		want                   []string
	}{
		"exclusions": {workspace: files{
			"pyproject.toml": "[tool.ruff]\nextend-exclude = ['gen']\nlint.exclude = ['b.py']\n" + selectF,
			"a.py":           unused, "b.py": unused, "gen/c.py": unused, "_build/d.py": unused, "gen/pyproject.toml": "{{ template }}",
		}, want: []string{"a.py:1 F401"}},
		"include": {
			workspace: files{"ruff.toml": "include = ['src/**/*.py']\n" + selectF, "a.py": unused, "src/b.py": unused},
			want:      []string{"src/b.py:1 F401"},
		},
		"patterns that match the mirror's path": {workspace: files{
			"ruff.toml": "extend-exclude = ['*scratch*', '{*x-s*,c.py}']\nlint.exclude = ['**atch*.py']\n" + selectF,
			"a.py":      unused, "my_scratch/b.py": unused, "c.py": unused, "batch/d.py": unused,
		}, want: []string{"a.py:1 F401"}},
		"an include that matches the mirror's path": {
			workspace: files{"ruff.toml": "include = ['*scratch*.py']\n" + selectF, "a.py": unused, "scratch/b.py": unused},
			want:      []string{"scratch/b.py:1 F401"},
		},
		"the user's settings": {workspace: files{
			"../config/ruff/ruff.toml": "extend = 'base.toml'\ntarget-version = 'py313'\nextend-exclude = ['sub/b.py']\n",
			"../config/ruff/base.toml": "lint.select = ['T20']\nlint.per-file-ignores = {'sub/c.py' = ['T20']}\n",
			"pyproject.toml":           "[project]\nrequires-python = '>=3.9'\n", "new.py": newSyntax,
			"a.py": unused + "print()\n", "sub/b.py": "print()\n", "sub/c.py": "print()\n",
		}, aboveMirror: strays, want: []string{"a.py:2 T201", "new.py:1 invalid-syntax"}},
		"the project's settings before the user's": {
			workspace: files{"../config/ruff/ruff.toml": "bogus = 1", "ruff.toml": selectF, "a.py": unused}, want: []string{"a.py:1 F401"},
		},
		"git's global ignore file": {
			workspace: files{"../config/git/ignore": "b.py", ".git/HEAD": "", "ruff.toml": selectF, "a.py": unused, "b.py": unused},
			want:      []string{"a.py:1 F401"},
		},
		"a syntax error in preview": {
			workspace: files{"ruff.toml": "preview = true\n" + selectF, "a.py": "1 +\n"}, want: []string{"a.py:1 invalid-syntax"},
		},
		"ignore files":                   {ignoring, strays, []string{"a.py:1 F401", "keep_pb.py:1 F401"}},
		"ignore files under a stray one": {ignoring, files{".ignore": "*.py\n"}, []string{"a.py:1 F401", "keep_pb.py:1 F401"}},
		"gitignore outside a repository": {
			files{"ruff.toml": selectF, ".gitignore": "a.py", "a.py": unused}, strays, []string{"a.py:1 F401"},
		},
		"linked worktree": {workspace: files{
			".git": "gitdir: BASE/main/.git/worktrees/ws\n", "../main/.git/worktrees/ws/commondir": "../..\n",
			"../main/.git/info/exclude": "b.py\n", "ruff.toml": selectF, "a.py": unused, "b.py": unused,
		}, want: []string{"a.py:1 F401"}},
		"nested repository": {workspace: files{
			".git/HEAD": "", ".gitignore": "a.py", "ruff.toml": selectF, "a.py": unused,
			"sub/.git/HEAD": "", "sub/.gitignore": "b.py", "sub/a.py": unused, "sub/b.py": unused,
		}, want: []string{"sub/a.py:1 F401"}},
		"nested configuration": {workspace: files{
			"ruff.toml": selectF, "a.py": unused + "print()\n", "plain/pyproject.toml": "", "plain/a.py": unused,
			"sub/pyproject.toml": "[tool.ruff]\nextend = '../ruff.toml'\nlint.extend-select = ['T20']\n",
			"sub/a.py":           unused + "print()\n",
		}, want: []string{"a.py:1 F401", "plain/a.py:1 F401", "sub/a.py:1 F401", "sub/a.py:2 T201"}},
		"configuration above the root, which excludes it": {workspace: files{
			"../ruff.toml": "extend = 'BASE/shared/base.toml'\nexclude = ['ws']\n", "../shared/base.toml": "lint.select = ['I']\n",
			"../sibling.py": "", "a.py": "import sibling\nimport zlibrary\n", "b.py": "import zlibrary\n\nimport sibling\n",
		}, want: []string{"a.py:1 I001"}},
		"absolute paths": {workspace: files{
			"ruff.toml": "extend-exclude = ['BASE/ws/b.py']\nsrc = ['BASE/ws/lib']\nlint.select = ['F401', 'I']\n" +
				"lint.per-file-ignores = {'BASE/ws/c*.py' = ['F401']}\n",
			"a.py": unused, "b.py": unused, "c.py": "import zlibrary\n\nimport mine\n", "lib/mine.py": "",
		}, want: []string{"a.py:1 F401"}},
		"requires-python above the root": {
			workspace: files{"../pyproject.toml": "[project]\nrequires-python = '>=3.9'\n", "ruff.toml": selectF, "a.py": newSyntax},
			want:      []string{"a.py:1 invalid-syntax"},
		},
		"odd names": {workspace: files{
			"ruff.toml": selectF, "--fix.py": unused, "@a.py": unused, "[id]/{a,b}.py": unused, "[id]/é \"'.py": unused,
		}, want: []string{"--fix.py:1 F401", "@a.py:1 F401", "[id]/{a,b}.py:1 F401", "[id]/é \"'.py:1 F401"}},
		"undecodable files": {workspace: files{
			"ruff.toml": selectF, "a.py": "'\xe9'", "sub/ruff.toml": "lint.select = ['E902']", "sub/a.py": "'\xe9'",
		}, want: []string{"sub/a.py:1 E902"}},
		"nested package": {workspace: files{
			"ruff.toml": "preview = true\nlint.select = ['INP']\n", "p/__init__.py": "", "p/gap/q/__init__.py": "",
		}, want: []string{"p/gap/q/__init__.py:1 INP001"}},
		"pyproject.toml itself": {
			workspace: files{"pyproject.toml": "[tool.ruff]\nlint.select = ['RUF200']\n\n[project]\nname = 1\n"},
			want:      []string{"pyproject.toml:5 RUF200"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, c.workspace)
			s.write(s.runtime, c.aboveMirror)
			s.mirror()
			expect(t, "the command line", s.commandLine(), c.want)
			expect(t, "the workspace", s.codes(), c.want)
			var oneByOne []string
			for _, path := range s.Paths() {
				oneByOne = append(oneByOne, s.codes(strings.TrimPrefix(path, s.root+"/"))...)
			}
			slices.Sort(oneByOne)
			expect(t, "file by file", oneByOne, c.want)
		})
	}
}

func TestAFindingCarriesItsRangeAndOnlyASafeFix(t *testing.T) {
	s := newFixture(t, files{"a.py": "'😀'; import os\n\n\ndef f():\n    x = f()\n"})
	s.mirror()
	found, err := s.check("a.py")
	if err != nil || len(found) != 2 {
		t.Fatalf("got %v, %v", found, err)
	}
	expect(t, "the finding", found[0], finding.Finding{
		Source: Name, Severity: finding.Warning, Code: "F401", Message: "`os` imported but unused", File: "a.py",
		Range: finding.Range{StartLine: 1, StartColumn: 13, EndLine: 1, EndColumn: 15},
		Fix:   []finding.Edit{{Range: finding.Range{StartLine: 1, StartColumn: 6, EndLine: 1, EndColumn: 15}}},
	})
	expect(t, "the unsafe fix", found[1].Fix, nil)
}

func TestOnlyTheNamedFilesAreLintedHoweverMany(t *testing.T) {
	content, names := files{"other/ruff.toml": "unknown = 1", "other/a.py": unused}, []string{}
	for i := range 1200 {
		name := fmt.Sprintf("package/%s_%04d.py", strings.Repeat("long", 30), i)
		content[name], names = unused, append(names, name)
	}
	s := newFixture(t, content)
	s.mirror()
	expect(t, "findings of all", len(s.codes(names...)), len(names))
	expect(t, "findings of one", s.codes(names[7], "deleted.py"), []string{names[7] + ":1 F401"})
}

func TestNoSettingMakesRuffWrite(t *testing.T) {
	s := newFixture(t, files{
		"ruff.toml": "fix = true\nfix-only = true\ncache-dir = 'BASE/cache'\noutput-format = 'github'\n", "a.py": unused,
	})
	s.mirror()
	expect(t, "findings", s.codes(), []string{"a.py:1 F401"})
	data, _ := os.ReadFile(s.mirrored(s.root + "/a.py"))
	expect(t, "the file", string(data), unused)
	if _, err := os.Stat(s.base + "/cache"); err == nil {
		t.Error("ruff made its cache")
	}
}

func TestARejectedConfigurationNamesTheFileAndTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"bogus = 1": "unknown field `bogus`", "lint.select = ['ZZZ9']": "ZZZ9", "= broken": "TOML", "required-version = 'soon'": "soon",
	} {
		s := newFixture(t, files{"ruff.toml": selectF, "sub/ruff.toml": text, "sub/a.py": ""})
		s.mirror()
		_, err := s.check()
		var rejected *ConfigError
		if !errors.As(err, &rejected) || rejected.File != s.mirrored(s.root+"/sub/ruff.toml") ||
			!strings.Contains(rejected.Reason, cause) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAnUnfinishedCheckIsAPlainError(t *testing.T) {
	s := newFixture(t, files{"ruff.toml": selectF, "a.py": unused})
	s.mirror()
	root := s.mirrored(s.root)
	if err := os.Symlink("nowhere", filepath.Join(root, "dangling.py")); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx context.Context
		job Job
	}{
		"cancelled":       {cancelled, Job{Root: fspath.Abs(root), Files: []fspath.Abs{fspath.Abs(root + "/a.py")}}},
		"no mirror":       {t.Context(), Job{Root: fspath.Abs(root + "/absent")}},
		"foreign file":    {t.Context(), Job{Root: fspath.Abs(root), Files: []fspath.Abs{fspath.Abs(s.root + "/a.py")}}},
		"unreadable file": {t.Context(), Job{Root: fspath.Abs(root)}},
	} {
		var rejected *ConfigError
		if _, err := Check(c.ctx, s.ruff, c.job); err == nil || errors.As(err, &rejected) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
