package toolchain_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
)

// required returns the real packages that every project needs.
func required(tb testing.TB) toolchain.Catalog {
	tb.Helper()
	selected, err := app.New().Core.Catalog().Select()
	testenv.Must(tb, err)
	return selected
}

func writeScript(t *testing.T, path, body string) {
	t.Helper()
	testenv.WriteFile(t, path, "#!/bin/sh\n"+body+"\n")
	testenv.Must(t, os.Chmod(path, 0o700))
}

func TestTheRealToolsRunInTheMinimalEnvironment(t *testing.T) {
	testenv.NeedsTools(t, "pyright", "ruff", "uv", "python3")
	s := toolchain.NewFinder(required(t)).Find(os.Environ(), fspath.Abs(t.TempDir()), config.Default())
	for _, p := range required(t) {
		for _, tool := range p.Tools {
			if version, err := s.Version(t.Context(), tool); version != p.Version {
				t.Errorf("%s is version %q (%v); `make tools` installs %s", tool, version, err, p.Version)
			}
		}
		command, err := s.Command(t.Context(), p.Tools[0], "--version")
		testenv.Must(t, err)
		if result, err := proc.Run(t.Context(), command, 0); !strings.HasPrefix(string(result.Stdout), p.Name+" "+p.Version) {
			t.Errorf("%s said %q, %q, %v", p.Name, result.Stdout, result.Stderr, err)
		}
	}
	_, err := s.Python(t.Context())
	testenv.Must(t, err)
}

// The layout is the first release's. Users have it on their disks.
func TestTheDataDirectoryKeepsItsReleasedLayout(t *testing.T) {
	data := testenv.TempDir(t)
	testenv.Must(t, os.Mkdir(data+"/bin", 0o700))
	for _, tool := range []struct{ name, dir, version string }{
		{"pyright", "pyright-1.1.414/node_modules/.bin", "1.1.414"},
		{"pyright-langserver", "pyright-1.1.414/node_modules/.bin", "1.1.414"},
		{"ruff", "ruff-0.16.9-uv-0.12.21/bin", "0.16.9"},
		{"uv", "ruff-0.16.9-uv-0.12.21/bin", "0.12.21"},
	} {
		target := tool.dir + "/" + tool.name
		writeScript(t, data+"/"+target, "echo "+tool.name+" "+tool.version)
		testenv.Must(t, os.Symlink("../"+target, data+"/bin/"+tool.name))
	}
	install := func(path string) (string, error) {
		var log strings.Builder
		err := app.New().Core.Catalog().Install(t.Context(), required(t), []string{"SHADOWLENS_DATA_DIR=" + data, "PATH=" + path}, &log)
		return log.String(), err
	}
	log, err := install("")
	if err != nil || log != "Already installed: pyright 1.1.414\nAlready installed: ruff 0.16.9 and uv 0.12.21\n" {
		t.Errorf("got %q, %v", log, err)
	}

	// A new installation goes to the same directories. These package managers only quote their arguments.
	managers := t.TempDir()
	writeScript(t, managers+"/npm", `echo "$2 $3"; exit 1`)
	writeScript(t, managers+"/pip", `echo "$2 $3"; exit 1`)
	testenv.Must(t, os.RemoveAll(data+"/bin"))
	_, err = install(managers)
	for _, want := range []string{"--prefix %s/pyright-1.1.414\n", "--target %s/ruff-0.16.9-uv-0.12.21\n"} {
		if !strings.Contains(fmt.Sprintln(err), fmt.Sprintf(want, data)) {
			t.Errorf("want %q in:\n%v", want, err)
		}
	}
}

func TestAnInspectionShowsThePinOfEveryToolInTheCatalog(t *testing.T) {
	var environ []string
	want := map[string]string{}
	for _, tool := range append(app.New().Core.Catalog().ToolNames(), "uv", "ruff", "pyright", "pyright-langserver") {
		want[tool] = "/absent/" + tool
		environ = append(environ, "SHADOWLENS_"+strings.ToUpper(strings.ReplaceAll(tool, "-", "_"))+"="+want[tool])
	}
	engine := app.New().Core.NewEngine(fspath.Abs(t.TempDir()), zerolog.Nop())
	defer engine.Close()
	for _, root := range []string{t.TempDir(), "/absent"} {
		inspection, err := engine.Inspect(t.Context(), api.Target{Root: root, Caller: api.Caller{Dir: "/", Environ: environ}})
		testenv.Must(t, err)
		if got := inspection.Config.CommandPaths; !maps.Equal(got, want) {
			t.Errorf("%s: got %v; an inspection must call Config.WithTools", root, got)
		}
	}
}

func BenchmarkWarmSearch(b *testing.B) {
	finder := toolchain.NewFinder(required(b))
	root := fspath.Abs(b.TempDir())
	finder.Find(os.Environ(), root, config.Default()).Available(b.Context())
	for b.Loop() {
		finder.Find(os.Environ(), root, config.Default()).Available(b.Context())
	}
}
