package ruff

import (
	"errors"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
)

func TestAProjectWithoutConfigurationGetsMinimalRulesAndItsPythonVersion(t *testing.T) {
	s := newFixture(t, files{
		"pyproject.toml": "[project]\nrequires-python = '>=3.9'\n", "a.py": "import sys, os\nprint(sys)\n" + newSyntax,
		"sub/ruff.toml": "lint.select = ['T20']\n", "sub/b.py": unused + "print()\n",
	})
	s.write(s.runtime, files{"ruff.toml": "lint.select = ['ALL']\n"})
	s.mirror()
	expect(t, "findings", s.codes(), []string{"a.py:1 F401", "a.py:3 invalid-syntax", "sub/b.py:2 T201"})
}

func TestAPythonVersionAboveTheMirrorDoesNotLeakIn(t *testing.T) {
	s := newFixture(t, files{"a.py": "match 1:\n    case _:\n        pass\n"})
	s.write(s.runtime, files{"pyproject.toml": "[project]\nrequires-python = '>=3.8'\n"})
	expectNote(t, s.mirror(), "ruff_target_version: ")
	expect(t, "findings", s.codes(), nil)
}

func expectNote(t *testing.T, loaded *Config, prefix string) {
	t.Helper()
	if len(loaded.Notes) != 1 || !strings.HasPrefix(loaded.Notes[0].String(), prefix) {
		t.Errorf("notes are %q, want one that starts %q", loaded.Notes, prefix)
	}
}

func TestAnUnmetRequiredVersionIsDroppedAndNoted(t *testing.T) {
	s := newFixture(t, files{"pyproject.toml": "[tool.ruff]\nrequired-version = '0.1.0'\n" + selectF, "a.py": unused})
	expectNote(t, s.mirror(), "ruff_required_version: pyproject.toml")
	expect(t, "findings", s.codes(), []string{"a.py:1 F401"})
}

func TestRequiredVersionsAreReadAsPEP440(t *testing.T) {
	for required, want := range map[string]bool{
		"0.16.9": false, "0.16": true, "==0.16.*": false, "!=0.16.*": true, ">=0.4, <1": false, ">=0.4,<0.16": true, "~=0.16.2": false,
		"~=0.15.2": true, "~=0.4": false, ">0.16.9": true, "<=0.16.9.0": false, ">=0.2.0rc1": false, "<0.16.9rc1": true, "soon": false,
	} {
		expect(t, required, unmet(required, "0.16.9"), want)
	}
}

func TestHomeAndVariablesAreExpandedWithoutTheEnvironment(t *testing.T) {
	s := newFixture(t, files{
		"ruff.toml": "extend = '~/base.toml'\ncache-dir = '$CACHE'\nsrc = ['$SECRET/lib']\n", "a.py": "print()\n",
		"../home/base.toml": "extend = '${SECRET:-rules.toml}'\n", "../home/rules.toml": "lint.select = ['T20']\n",
	})
	t.Setenv("HOME", "/the/daemons/home") // the caller's counts, not this process's
	t.Setenv("SECRET", "hunter2")
	loaded := s.mirror()
	expect(t, "findings", s.codes(), []string{"a.py:1 T201"})
	expect(t, "outside", fspath.Strings(loaded.Outside), []string{s.base + "/home/base.toml", s.base + "/home/rules.toml"})
	expect(t, "sources", fspath.Strings(loaded.Sources), append(fspath.Strings(loaded.Outside), s.root+"/ruff.toml"))
	expectNote(t, loaded, "ruff_variable: ")
}

func TestAFaultInTheGoverningConfigurationNamesItsFile(t *testing.T) {
	for name, c := range map[string]struct {
		content      files
		file, reason string
	}{
		"syntax":   {files{"pyproject.toml": "[project]\nname = \n"}, "/ws/pyproject.toml", "line 2"},
		"UTF-16":   {files{"ruff.toml": "\xff\xfe#\x00"}, "/ws/ruff.toml", "UTF-16"},
		"missing":  {files{"ruff.toml": "extend = 'gone.toml'"}, "/ws/ruff.toml", "does not exist"},
		"cycle":    {files{"ruff.toml": "extend = 'b.toml'", "b.toml": "extend = 'ruff.toml'"}, "/ws/b.toml", "cycle"},
		"variable": {files{"ruff.toml": "extend = '$RULES/b.toml'"}, "/ws/ruff.toml", "$RULES"},
		"secret":   {files{"ruff.toml": "extend = '../key'", "../key": "hunter2=1\nhunter2=2"}, "/key", "not valid TOML"},
	} {
		s := newFixture(t, c.content)
		_, err := s.load()
		var fault *ConfigError
		if !errors.As(err, &fault) || fault.File != s.base+c.file || !strings.Contains(fault.Reason, c.reason) ||
			strings.Contains(fault.Reason, "hunter2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheFingerprintFollowsOnlyWhatRuffActsOn(t *testing.T) {
	const project = "[project]\nversion = '1'\nrequires-python = '>=3.9'\n[tool.ruff]\nextend = 'base.toml'\nline-length = 99\n"
	original := files{".git/HEAD": "", "pyproject.toml": project, "base.toml": selectF, ".gitignore": "a", "sub/pyproject.toml": ""}
	s := newFixture(t, original)
	before := s.mustLoad().Fingerprint
	for _, c := range []struct {
		change  files
		matters bool
	}{
		{files{"pyproject.toml": "# New.\n" + strings.Replace(project, "'1'", "'2'", 1)}, false},
		{files{"sub/pyproject.toml": "[project]\nname = 'sub'\n"}, false},
		{files{"pyproject.toml": strings.Replace(project, "3.9", "3.12", 1)}, true},
		{files{"pyproject.toml": strings.Replace(project, "99", "98", 1)}, true},
		{files{"base.toml": ""}, true},
		{files{".gitignore": "b"}, true},
		{files{"sub/pyproject.toml": "[tool.ruff]\n"}, true},
		{files{"sub/pyproject.toml": "["}, true},
	} {
		s.write(s.root, c.change)
		if changed := s.mustLoad().Fingerprint != before; changed != c.matters {
			t.Errorf("%q: changed is %v", c.change, changed)
		}
		s.write(s.root, original)
	}
}

func BenchmarkLoadConfig(b *testing.B) {
	s := newFixture(b, files{".git/HEAD": "", ".gitignore": "dist\n", "pyproject.toml": "[tool.ruff]\n" + selectF})
	for b.Loop() {
		s.mustLoad()
	}
}
