package suppress_test

import (
	"fmt"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/python/suppress"
)

func edit(path, before, after string) patch.Change {
	return patch.Change{OldPath: fspath.Rel(path), NewPath: fspath.Rel(path), Old: []byte(before), New: []byte(after)}
}

func TestOnlyCommentsThatSilenceMoreAreAdded(t *testing.T) {
	for _, c := range []struct{ name, before, after, lines string }{
		{"each dialect", "", "a  # type: ignore\nb  # pyright: ignore[x]\nc  # why # NOQA\n# ruff: noqa: E1\n# flake8: noqa\n" +
			"# ruff: disable[E1]\n# ruff: ignore[E1]\n# ruff: file-ignore[E1]\n# isort: skip_file\n", "1 2 3 4 5 6 7 8 9"},
		{"ty and pyrefly", "", "a  # ty: ignore[x]\nb  # ty:ignore\n# pyrefly: ignore[x]\nc\n# pyrefly: ignore-errors\n# empty: ignore\n", "1 2 3 5"},
		{"pyrefly's, widened to the file", "# pyrefly: ignore\na\n", "# pyrefly: ignore-errors\na\n", "1"},
		{"strings and prose", "", "a = '# noqa'\nb = '''\n# type: ignore\n'''\n# we use no noqa\nc = 1  # type: int\n", ""},
		{"source that does not tokenize", "", "a = $ '# noqa'\nb  # noqa\n", "2"},
		{"tightening", "", "# pyright: strict, reportX=true\n# pyright: strict, reportY=false\n# pyright: basic\n", "2 3"},
		{"widened", "a  # noqa: E1\nb  # noqa: E1\n", "a  # noqa\nb  # noqa: E1, E2\n", "1 2"},
		{"narrowed", "a  # noqa\nb  # noqa: E1,E2\n", "a  # noqa: E1\nb  # noqa: E2 why\n", ""},
		{"moved and indented", "a  # noqa\nb\nc\n", "b\nc\nif x:\n    a  # noqa\n", ""},
		{"kept on an edited line", "x\nf(1)  # noqa\n", "y\nx\nf(2)  # noqa\n", ""},
		{"handed to the next line", "a  # noqa\nb\n", "a\nb  # noqa\n", "2"},
		{"repeated", "a  # noqa\n", "a  # noqa\nb\na  # noqa\n", "3"},
		{"now governs the file", "a\n# type: ignore\n", "# type: ignore\n", "1"},
		{"its range lost its end", "# ruff: disable[E1]\na\n# ruff: enable[E1]\nb\n", "# ruff: disable[E1]\na\nb\n", "1"},
		{"other line ends", "a  # noqa\n", "a  # noqa\r\nb  # noqa\r\n", "2"},
	} {
		var lines []string
		for _, s := range suppress.Added([]patch.Change{edit("a.py", c.before, c.after)}) {
			lines = append(lines, fmt.Sprint(s.Line))
		}
		if got := strings.Join(lines, " "); got != c.lines {
			t.Errorf("%s: lines %q, want %q", c.name, got, c.lines)
		}
	}
}

func TestAStricterSettingIsNoSuppression(t *testing.T) {
	for _, c := range []struct{ table, looser, stricter string }{
		{"ruff.lint", "", "select = ['ALL']"},
		{"ruff.lint", "select = ['F401', 'FBT']", "select = ['F', 'FBT']"},
		{"ruff.lint", "select = ['F']", "select = ['F', 'FBT']"},
		{"ruff.lint", "", "extend-select = ['I']"},
		{"ruff.lint", "ignore = ['E1', 'E2']", "ignore = ['E1']"},
		{"ruff.lint", "per-file-ignores.'a.py' = ['F']", ""},
		{"ruff", "line-length = 120", ""},
		{"pyright", "", "typeCheckingMode = 'strict'"},
		{"pyright", "typeCheckingMode = 'basic'", ""},
		{"pyright", "reportX = 'none'", "reportX = 'warning'"},
		{"pyright", "", "reportX = true"},
		{"basedpyright", "typeCheckingMode = 'standard'", ""},
		{"basedpyright", "", "typeCheckingMode = 'all'"},
		{"basedpyright", "reportX = 'hint'", "reportX = 'error'"},
		{"basedpyright", "ignore = ['a']", ""},
		{"ty.rules", "x = 'warn'", "x = 'error'"},
		{"ty.rules", "x = 'ignore'", ""},
		{"ty.src", "exclude = ['a']", ""},
		{"ty.src", "include = ['a']", ""},
		{"ty.terminal", "", "error-on-warning = true"},
		{"pyrefly.errors", "", "x = true"},
		{"pyrefly.errors", "x = false", "x = 'warn'"},
		{"pyrefly", "project-excludes = ['a', 'b']", "project-excludes = ['a']"},
		{"pyrefly", "ignore-missing-imports = ['a']", ""},
		{"pyright", "include = ['a']", "include = ['a', 'b']"},
	} {
		looser, stricter := "[tool."+c.table+"]\n"+c.looser, "[tool."+c.table+"]\n"+c.stricter
		if got := suppress.Added([]patch.Change{edit("pyproject.toml", looser, stricter)}); len(got) != 0 {
			t.Errorf("from %q to %q lists %v", c.looser, c.stricter, got)
		}
		if got := suppress.Added([]patch.Change{edit("pyproject.toml", stricter, looser)}); len(got) != 1 {
			t.Errorf("from %q to %q lists %v, want one", c.stricter, c.looser, got)
		}
	}
}

func TestASelectThatMayDropRulesIsASuppression(t *testing.T) {
	for _, change := range []patch.Change{
		edit("ruff.toml", "", "select = ['E', 'F', 'B']"),
		{NewPath: "sub/ruff.toml", New: []byte("select = ['F']")},
		edit("ruff.toml", "extend = 'base.toml'", "extend = 'base.toml'\nselect = ['F']"),
	} {
		if got := suppress.Added([]patch.Change{change}); len(got) != 1 {
			t.Errorf("%s with %q lists %v, want one", change.NewPath, change.New, got)
		}
	}
}

func TestFilesAndSettingsAreComparedByMeaning(t *testing.T) {
	source := []byte("# ruff: noqa\na  # noqa\n")
	for want, changes := range map[string][]patch.Change{
		"[]": {
			{OldPath: "a.py", NewPath: "b.py", Old: source, New: source},
			edit("c.py", "x  # noqa\n", ""), edit("d.py", "", "x  # noqa\n"), edit("notes.md", "", "# noqa\n"),
			edit("pyproject.toml", "[tool.ruff]\nfix=true\n", "[project]\nname='x'\n[tool]\nruff.fix = true # same\nshadowlens.default_mode='quick'\n"),
		},
		"[{b.py 1 # ruff: noqa} {b.py 2 # noqa}]": {{OldPath: "a.py", NewPath: "b.py", Old: source, New: source, Copy: true}},
		`[{pyproject.toml 3 tool.ruff.lint.ignore = ["F"]} {pyproject.toml 5 tool.shadowlens.workspace_exclusions = ["a"]}]`: {
			edit("pyproject.toml", "", "\n[tool.ruff.lint]\nignore = ['F']\n[tool.shadowlens]\nworkspace_exclusions = ['a']\n"),
		},
		`[{pyrightconfig.json 3 exclude = ["a//b"]}]`: {
			edit("pyrightconfig.json", `{"strict": []}`, "{ // why\n\"strict\": [],\n\"exclude\": [\"a//b\"],\n}"),
		},
		`[{pyrightconfig.json 1 ignore = ["a"]}]`: {edit("pyrightconfig.json", "{}", "{\"ignore\": [\"a\"]} // caf\xe9")},
		`[{pyrightconfig.json 1 ignore = ["b"]}]`: {edit("pyrightconfig.json", "{}", "{ // a lone CR ends this\r\"ignore\": [\"b\"]}")},
		"[{a/.ruff.toml 1 preview removed}]":      {{OldPath: "a/.ruff.toml", Old: []byte("preview = true\n")}},
	} {
		if got := fmt.Sprint(suppress.Added(changes)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyAnEntryThatABaselineGainsIsASuppression(t *testing.T) {
	const path = "sub/.basedpyright/baseline.json"
	const x, y = `{"code": "reportX", "range": {"startColumn": 1}}`, `{"code": "reportX", "range": {"startColumn": 2}}`
	baseline := func(entries ...string) string {
		return "{\"files\": {\n\"./a.py\": [" + strings.Join(entries, ",") + "]}}"
	}
	const one, two = "[{" + path + " 2 1 finding of ./a.py added to the baseline}]", "[{" + path + " 2 2 findings of ./a.py added to the baseline}]"
	for name, c := range map[string]struct {
		change patch.Change
		want   string
	}{
		"created":      {patch.Change{NewPath: path, New: []byte(baseline(x, y))}, two},
		"repeated":     {edit(path, baseline(x), baseline(x, x)), one},
		"exchanged":    {edit(path, baseline(x), baseline(y)), one},
		"shortened":    {edit(path, baseline(x, y), baseline(y)), "[]"},
		"reformatted":  {edit(path, baseline(x), baseline(`{"range":{"startColumn":1},"code":"reportX"}`)), "[]"},
		"deleted":      {patch.Change{OldPath: path, Old: []byte(baseline(x))}, "[]"},
		"not JSON":     {edit(path, baseline(x), "{"), "[]"},
		"another file": {edit("baseline.json", "", baseline(x)), "[]"},
	} {
		if got := fmt.Sprint(suppress.Added([]patch.Change{c.change})); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPyreflysBaselineIsKnownByItsShape(t *testing.T) {
	const entry = `{"errors": [{"path": "a.py", "name": "bad-return", "line": %d, "column": 5}]}`
	for want, change := range map[string]patch.Change{
		"[{known.json 1 1 finding of a.py added to the baseline}]": edit("known.json", `{"errors": []}`, fmt.Sprintf(entry, 1)),
		"[]":                               edit("known.json", fmt.Sprintf(entry, 1), fmt.Sprintf(entry, 2)),
		`[{ty.toml 1 rules.x = "ignore"}]`: edit("ty.toml", "", "rules.x = 'ignore'"),
	} {
		if got := fmt.Sprint(suppress.Added([]patch.Change{change})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
