package e2e

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// For a longer run: go test ./internal/e2e -run OnlyAPlantedError -seed 7 -rounds 200.
func TestOnlyAPlantedErrorBlocksRearrangedCode(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	format := func(source, settings string) string {
		command := commandIn(s.root, "ruff", "format", "--no-cache", "--config", settings, "-")
		command.Stdin = strings.NewReader(source)
		formatted, err := command.Output()
		testenv.Must(t, err)
		return string(formatted)
	}
	saved := newFaultyProject(random)
	disk := saved.files(format)
	s.write(t, "pyproject.toml", faultySettings)
	for name, source := range disk {
		s.write(t, name, source)
	}
	validate := func(files map[string]string) (*reply.Report, string) {
		patch := wholeFilePatch(disk, files, differingFiles(disk, files))
		return s.validate(t, s.request(patch), nil), patch
	}

	for round := 1; round <= *rounds; round++ {
		p := saved.clone()
		files := disk
		for len(differingFiles(disk, files)) == 0 {
			for range oneOf(random, []int{1, 3, 10}) {
				p.rearrange(random)
			}
			files = p.files(format)
		}
		if report, patch := validate(files); report.Decision != "apply_patch" || report.Impact.IntroducedCount+report.Impact.FixedCount > 0 {
			t.Errorf("-seed %d, round %d: rearranging makes a difference\n%s\n%s", *seed, round, patch, render(report))
		}

		broken := p.plant(random)
		files = p.files(format)
		isElsewhere := func(f reply.Finding) bool { return functionAt(files[string(f.File)], f.Range.StartLine) != broken }
		if report, patch := validate(files); report.Decision != "revise_patch" || slices.ContainsFunc(report.Impact.Introduced, isElsewhere) {
			t.Errorf("-seed %d, round %d: %s, and nothing else, has a new error\n%s\n%s", *seed, round, broken, patch, render(report))
		}
	}
}

var functionHeader = regexp.MustCompile(`^def (\w+)`)

// functionAt returns the name of the last function that starts on or above a line.
func functionAt(source string, line int) (name string) {
	for _, text := range strings.Split(source, "\n")[:line] {
		if header := functionHeader.FindStringSubmatch(text); header != nil {
			name = header[1]
		}
	}
	return name
}
