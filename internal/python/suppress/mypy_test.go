package suppress_test

import (
	"fmt"
	"testing"

	"shadowlens/internal/patch"
	"shadowlens/internal/python/suppress"
)

func TestOnlyWhatLoosensMypyIsASuppression(t *testing.T) {
	const override = "[[tool.mypy.overrides]]\nignore_errors = true\nmodule = "
	for _, c := range []struct{ file, looser, stricter string }{
		{"a.py", "# mypy: ignore-errors\n", ""},
		{"a.py", "# mypy: allow-untyped-defs\n", "# mypy: disallow-untyped-defs\n"},
		{"a.py", "# mypy: warn-return-any=False\n", "# mypy: warn-return-any, ignore-errors=False\n"},
		{"a.py", "# mypy: disable-error-code=\"misc, arg-type\"\n", "# mypy: disable-error-code=misc\n"},
		{"a.py", "x = f()  # type: ignore[misc, arg-type]\n", "x = f()  # type: ignore[misc]\n"},
		{"mypy.ini", "[mypy]\n", "[mypy]\nstrict = True\npretty = True\n"},
		{".mypy.ini", "[mypy]\nfiles = a\n", "[mypy]\nfiles = a,\n  b\n"},
		{"setup.cfg", "[mypy-a.*]\nignore_missing_imports = yes\n[flake8]\nignore = E1\n", ""},
		{"setup.cfg", "[mypy-a]\ndisallow_untyped_defs = False\n", ""},
		{"pyproject.toml", "[tool.mypy]\nexclude = ['a', 'b']\n", "[tool.mypy]\nexclude = ['a']\n"},
		{"pyproject.toml", "[tool.mypy]\n", "[tool.mypy]\nplugins = ['pydantic.mypy']\n"},
		{"pyproject.toml", override + "['a', 'b.*']\n", override + "'a'\n"},
	} {
		if got := suppress.Added([]patch.Change{edit(c.file, c.looser, c.stricter)}); len(got) != 0 {
			t.Errorf("from %q to %q lists %v", c.looser, c.stricter, got)
		}
		if got := suppress.Added([]patch.Change{edit(c.file, c.stricter, c.looser)}); len(got) != 1 {
			t.Errorf("from %q to %q lists %v, want one", c.stricter, c.looser, got)
		}
	}
	got := suppress.Added([]patch.Change{edit("mypy.ini", "[mypy]\n", "[mypy]\n\n[mypy-app.*]\nignore_errors = True\n")})
	if want := "[{mypy.ini 4 mypy-app.*.ignore_errors = true}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
