package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/api"
	wiring "shadowlens/internal/app"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/toolchain"
)

// withOptional adds an optional package to the real catalog.
type withOptional struct{ api.Core }

func (c withOptional) Catalog() toolchain.Catalog {
	extra := toolchain.Package{Name: "extra", Version: "9.9", Tools: []toolchain.Tool{"extra"}, Optional: true}
	return append(slices.Clone(c.Core.Catalog()), extra)
}

func TestAnOptionalToolIsDiagnosedOnlyIfTheWorkspaceNeedsIt(t *testing.T) {
	a := newApp(Process{Core: withOptional{wiring.New().Core}, Environ: []string{"PATH=" + t.TempDir(), "SHADOWLENS_DATA_DIR=" + t.TempDir()}})
	for _, needed := range []map[string]bool{{}, {"extra": false}} {
		rows := a.diagnoseTools(t.Context(), "", &api.Inspection{CommandAvailability: needed})
		warned := slices.ContainsFunc(rows, func(d format.Diagnosis) bool { return d.Subject == "extra" && d.Health == format.Warning })
		if warned != (len(needed) > 0) {
			t.Errorf("for the tools %v the rows are %v", needed, rows)
		}
	}
}

func TestTheHelpOfToolsInstallComesFromTheCatalog(t *testing.T) {
	var stdout strings.Builder
	Main(t.Context(), Process{Core: withOptional{wiring.New().Core}, Args: []string{"tools", "install", "--help"}, Stdout: &stdout})
	if got := stdout.String(); !regexp.MustCompile(`only by name: .*extra 9\.9\.`).MatchString(got) {
		t.Errorf("the help is %s", got)
	}
}
