package usage

import (
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

func TestPinsAndMentionsAreFoundInAProjectAndAtItsRepositorysTop(t *testing.T) {
	for _, c := range []struct {
		file, content, pins string
		isMentioned         bool
	}{
		{"uv.lock", "[[package]]\nname = \"ruff\"\nversion = \"0.9.1\"\n", "0.9.1", true},
		{"requirements/dev.txt", "ruff-lsp==0.0.1\nruff==0.9.2  # lint\n", "0.9.2", true},
		{"pyproject.toml", "[dependency-groups]\ndev = [\"pytest\", \"ruff == 0.9.3\"]\n", "0.9.3", true},
		{"pyproject.toml", "[tool.poetry.dependencies]\nruff = \"0.9.4\"\n", "0.9.4", true},
		{"pyproject.toml", "[tool.poetry.dependencies]\nruff = \"^0.9.4\"\n", "", true},
		{"../.pre-commit-config.yaml", "repos:\n  - rev: v1.0.0\n    hooks: [{id: other}]\n  - rev: v0.9.5\n    hooks: [{id: ruff}]\n", "0.9.5", true},
		{"../.github/workflows/ci.yml", "run: ruff check\n", "", true},
		{"Makefile", "clean:\n\trm -r .ruff_cache  # ruff==0.1.0\n", "", false},
		{"scripts/deploy_key", "ruff\n", "", false},
	} {
		root := fspath.FromOS(testenv.TempDir(t)).Child("project")
		testenv.WriteFile(t, root.Resolve("../.git/HEAD").OS(), "")
		testenv.WriteFile(t, root.Resolve(c.file).OS(), c.content)
		workspace := vfs.Unscanned(project.Project{Root: root})
		pins := Pins(workspace, Tool{Command: []string{"ruff"}, Hooks: []string{"ruff"}})
		if got := strings.Join(lists.Map(pins, func(pin Pin) string { return pin.Version }), " "); got != c.pins {
			t.Errorf("%q pins %q, want %q", c.content, got, c.pins)
		}
		if got := Mentions(workspace, "ruff"); got != c.isMentioned {
			t.Errorf("%q: mentioned is %t", c.content, got)
		}
	}
}
