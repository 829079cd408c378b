package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"shadowlens/internal/testenv"
)

// The package managers are stand-ins, since the real ones need a network. `make tools` runs the real ones.
const (
	// fakeManager starts a manager's script: put NAME VERSION makes a tool in $bin under the prefix that it was given.
	fakeManager = `while [ "$1" != --prefix ] && [ "$1" != --target ]; do shift; done; prefix=$2
put() { mkdir -p "$prefix/$bin"; printf '#!/bin/sh\necho %s %s\n' "$1" "$2" > "$prefix/$bin/$1"; chmod +x "$prefix/$bin/$1"; }
`
	fakeNPM   = fakeManager + "bin=node_modules/.bin; put pyright 1.1.400; put pyright-langserver"
	fakeConda = fakeManager + `[ ! -e "$prefix" ] || exit 1; bin=bin; put ruff 2.0.0; put uv 3.0.0`
)

func (m machine) install(ctx context.Context, names ...string) error {
	selected, err := catalog.Select(names...)
	if err != nil {
		return err
	}
	return catalog.Install(ctx, selected, m.environ("PATH=@/bin", "SHADOWLENS_DATA_DIR=@/data"), io.Discard)
}

func (m machine) wantInstalled() {
	m.Helper()
	for _, tool := range []Tool{pyright, langserver, ruff, uv} {
		m.wantPath(m.find("SHADOWLENS_DATA_DIR=@/data"), tool, "@/data/bin/"+string(tool))
	}
}

func TestInstallFailsOverAndDoesItsWorkOnce(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/npm", fakeNPM)
	m.script("@/bin/uv", fakeManager+"bin=bin; put ruff 0.0.1; put uv 0.0.1")
	m.script("@/bin/pip", fakeManager+`mkdir "$prefix"; exit 1`)
	m.script("@/bin/micromamba", fakeConda)
	m.script("@/bin/conda", fakeConda)
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			if err := m.install(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	m.wantInstalled()
	m.wantRuns("@/bin/npm @/bin/uv @/bin/pip @/bin/micromamba")
}

func TestInstallRepairsADamagedTool(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/npm", fakeNPM)
	m.script("@/bin/conda", fakeConda)
	testenv.Must(m, m.install(t.Context()))
	m.write("@/data/bin/uv", "#!/bin/sh\nexit 1\n")
	testenv.Must(m, m.install(t.Context()))
	m.wantInstalled()
	m.wantRuns("@/bin/npm @/bin/conda @/bin/conda")
}

func TestAnInterruptedInstallLeavesNoToolAndCanBeRepeated(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/npm", fakeNPM)
	m.script("@/bin/conda", fakeConda+"; : > '@/halfway'; sleep 600")
	testenv.Must(m, exec.CommandContext(t.Context(), "mkfifo", m.expand("@/halfway")).Run())
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(m.expand("@/halfway"))
	}()
	if err := m.install(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	m.wantMissing(m.find("SHADOWLENS_DATA_DIR=@/data"), ruff, "none was found")
	m.script("@/bin/conda", fakeConda)
	testenv.Must(m, m.install(t.Context()))
	m.wantInstalled()
}

func TestInstallSaysWhyEachManagerFailed(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/pip", "echo cannot reach the index with password=hunter2 >&2; exit 1")
	err := m.install(t.Context())
	for _, want := range []string{"npm: not on PATH", "Install Node.js", "pip: exit 1: cannot reach", "conda: not on PATH"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q in: %v", want, err)
		}
	}
}

// pipRetry is what pip prints when its index does not answer.
const pipRetry = `echo "WARNING: Retrying (Retry(total=0, connect=None, read=None)) after connection broken by 'ProtocolError'" >&2
echo "ERROR: No matching distribution found for ruff==2.0.0" >&2; exit 1`

func TestInstallPrintsALineForEachStepAndNoRetries(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/pip", pipRetry)
	err := m.install(t.Context(), "ruff")
	if err == nil || !strings.Contains(err.Error(), "pip: it cannot reach its index\n") || strings.Contains(err.Error(), "Retry") {
		t.Errorf("got %v", err)
	}

	m.script("@/bin/conda", fakeConda)
	var log strings.Builder
	testenv.Must(m, catalog.Install(t.Context(), catalog[1:2], m.environ("PATH=@/bin", "SHADOWLENS_DATA_DIR=@/data"), &log))
	want := m.expand(`Installing ruff 2.0.0 and uv 3.0.0 with pip
Installing ruff 2.0.0 and uv 3.0.0 with conda, since pip could not
Installed ruff 2.0.0 and uv 3.0.0 in @/data/bin
`)
	if log.String() != want {
		t.Errorf("got:\n%swant:\n%s", &log, want)
	}
}

func TestSelectTakesNamesOrAllThatIsNotOptional(t *testing.T) {
	for names, want := range map[string]string{
		"":            "[pyright pyright-langserver ruff uv] <nil>",
		"extra uv uv": "[uv extra extra-server] <nil>",
		"ruff other":  `[] "other" is not a checker: use pyright, ruff, uv, extra`,
	} {
		selected, err := catalog.Select(strings.Fields(names)...)
		if got := fmt.Sprint(selected.Tools(), err); got != want {
			t.Errorf("%q: got %s", names, got)
		}
	}
}

func TestAnOptionalPackageIsInstalledByNameInADirectoryOfItsOwn(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/conda", fakeConda)
	testenv.Must(m, m.install(t.Context(), "ruff"))
	s := m.find("SHADOWLENS_DATA_DIR=@/data")
	m.wantPath(s, uv, "@/data/bin/uv") // it shares a directory with ruff
	m.wantMissing(s, "extra", "tools install extra")

	m.script("@/bin/conda", fakeManager+"bin=bin; put extra 4.0.0; put extra-server")
	testenv.Must(m, m.install(t.Context(), "extra"))
	s = m.find("SHADOWLENS_DATA_DIR=@/data")
	m.wantPath(s, "extra-server", "@/data/bin/extra-server")
	m.wantPath(s, ruff, "@/data/bin/ruff")
	if target, err := os.Readlink(m.expand("@/data/bin/extra")); target != "../extra-4.0.0/bin/extra" {
		t.Errorf("got %q, %v", target, err)
	}
}
