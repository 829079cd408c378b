package format

import (
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

func TestAFormatterIsChosenOnlyOnEvidence(t *testing.T) {
	const workflow, preCommit = ".github/workflows/ci.yml", ".pre-commit-config.yaml"
	for _, c := range []struct{ file, content, want string }{
		{pyproject, "[tool.ruff]\nline-length = 100\n", ""},
		{pyproject, "[tool.ruff]\nformat.quote-style = 'single'\n", "ruff-format"},
		{"ruff.toml", "[format]\n", "ruff-format"},
		{pyproject, "[tool.black]\n", "black"},
		{pyproject, "[tool.black]\n[tool.ruff.format]\n", "ruff-format"},
		{pyproject, "[tool.ruff.format]\n[tool.poe.tasks]\nfmt = \"black -l100 .\"\n", "black -l 100"},
		{pyproject, "[project]\ndependencies = ['black', 'ruff']\n[tool.isort]\nprofile = 'black'\n[tool.poetry.dependencies]\nblack = '^24'\n", ""},
		{"Makefile", "black:\n\tpip install black -q\n\techo black --check\n\t# ruff format\n\truff check --output-format json\n", ""},
		{"Makefile", "fmt:\n\truff check && uvx ruff@0.9 format \\\n\t\t--line-length=$(WIDTH) --preview\n", "ruff-format --preview"},
		{"tox.ini", "deps =\n    black\ncommands = python -m black --config /x -S {posargs}\n", "black -S"},
		{"noxfile.py", "session.install('black', '.')\nsession.run(\"ruff\", \"format\", \"--line-length\", \"99\")\n", "ruff-format --line-length 99"},
		{"scripts/check", "${PREFIX}ruff format --check --diff $SOURCE_FILES\n", "ruff-format"},
		{"scripts/lint.sh", "black --check scripts\n", ""},
		{workflow, "steps:\n  - name: Check with black --check\n  - uses: astral-sh/ruff-action@v3\n", ""},
		{workflow, "steps:\n  - uses: astral-sh/ruff-action@v3\n    with:\n      args: \"format --check\"\n", "ruff-format"},
		{workflow, "steps:\n  - uses: psf/black@stable\n    with:\n      options: \"--check -l 79\"\n", "black -l 79"},
		{preCommit, "repos:\n  - hooks: [{id: ruff}, {id: blacken-docs}]\n", ""},
		{preCommit, "repos:\n  - hooks: [{id: ruff-format, files: '(?!x)'}]\n", "ruff-format"},
		{preCommit, "exclude: ^src/\nrepos:\n  - hooks: [{id: ruff-format}]\n", ""},
		{preCommit, "repos:\n  - hooks: [{id: style, entry: poetry run black, args: [-l, 120]}]\n", "black -l 120"},
		{preCommit, "repos: [black\n", ""},
	} {
		root := fspath.FromOS(testenv.TempDir(t))
		testenv.WriteFile(t, root.Resolve(c.file).OS(), c.content)
		var got []string
		for _, f := range []formatter{ruffFormatter(), blackFormatter()} {
			if u, isUsed := f.useIn(vfs.Unscanned(project.Project{Root: root})); isUsed && u.covers(root.Join("src/a.py")) {
				got = append(append(got, string(f.name)), u.options...)
			}
		}
		expect(t, c.content, strings.Join(got, " "), c.want)
	}
}
