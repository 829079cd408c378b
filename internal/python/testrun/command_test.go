package testrun

import (
	"strings"
	"testing"
)

func TestOnlyAPlainCallOfARunnerGetsTheRecorder(t *testing.T) {
	for command, want := range map[string]string{
		"pytest":                          "pytest -p PYTEST",
		"uv run pytest -k 'a or b' tests": "uv run pytest -p PYTEST -k 'a or b' tests",
		"uv run --group test --no-sync pytest -q":     "uv run --group test --no-sync pytest -p PYTEST -q",
		"CI=1 poetry run python -m pytest":            "CI=1 poetry run python -m pytest -p PYTEST",
		"'/my env/bin/python3.12' -W error -m pytest": "'/my env/bin/python3.12' -W error -m pytest -p PYTEST",
		"PYTHONPATH=src .venv/bin/pytest":             `PYTHONPATH=src:"$PYTHONPATH" .venv/bin/pytest -p PYTEST`,
		"python -m unittest discover -s tests":        "python -m UNITTEST unittest discover -s tests",
		"python3 site/manage.py test shop":            "python3 -m UNITTEST site/manage.py test shop",

		"pytest && mypy .":          "",
		"pytest | tee log":          "",
		"pytest $(cat files)":       "",
		`pytest "$(cat files)"`:     "",
		"pytest\nmypy .":            "",
		"echo pytest":               "",
		"uv run ruff check pytest":  "",
		"python -I -m pytest":       "",
		"python manage.py migrate":  "",
		"python manage.py testdata": "",
		"pytest-watch":              "",
	} {
		got := ""
		if r, ok := New(nil).Recognize(command).(*runner); ok {
			got = strings.NewReplacer("shadowlens_tests.for_pytest", "PYTEST", "shadowlens_tests.for_unittest", "UNITTEST").Replace(r.injected)
		}
		if got != want {
			t.Errorf("%q became %q, want %q", command, got, want)
		}
	}
}
