package owned

import (
	"errors"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/trust"
	"shadowlens/internal/vfs/mirror"
)

func TestMain(m *testing.M) {
	proc.BecomeConfined()
	goleak.VerifyTestMain(m)
}

// A fixture is an untrusted project. Its environment has the program "tool", a shell script.
type fixture struct {
	*testing.T

	caller       check.Env
	host         check.Host
	environments *env.Finder
}

func newFixture(t *testing.T, script string, variables ...string) *fixture {
	dir := fspath.FromOS(testenv.TempDir(t))
	root := dir.Child("shop")
	venv := root.Child(".venv")
	testenv.WriteFile(t, venv.Child("pyvenv.cfg").OS(), "version = 3.12.0\n")
	testenv.WriteFile(t, venv.Join("lib/python3.12/site-packages/library.py").OS(), "")
	testenv.WriteFile(t, venv.Join("bin/python").OS(), "")
	testenv.Must(t, osutil.WriteExecutable(venv.Join("bin/tool"), []byte("#!/bin/sh\n"+script)))

	environ := append([]string{"PATH=/usr/bin:/bin", "HOME=" + dir.Child("home").OS()}, variables...)
	p := project.Project{Root: root, Config: config.Default()}
	host := check.Host{RuntimeDir: dir.Child("run"), Mirror: mirror.New(dir.Child("run"))}
	t.Cleanup(func() { testenv.Must(t, host.Mirror.Remove()) })
	return &fixture{
		T: t, host: host, environments: env.NewFinder(),
		caller: check.Env{Project: p, Environ: environ, Tools: toolchain.NewFinder(nil).Find(environ, root, p.Config)},
	}
}

func (f *fixture) grant() { testenv.Must(f, trust.Grant(f.caller.Environ, f.caller.Root)) }

func (f *fixture) revoke() {
	_, err := trust.Revoke(f.caller.Environ, f.caller.Root)
	testenv.Must(f, err)
}

func (f *fixture) command(args ...string) proc.Command {
	f.Helper()
	program, err := Find(f.Context(), f.environments, f.caller, "tool")
	testenv.Must(f, err)
	command, err := program.Command(f.host, args...)
	testenv.Must(f, err)
	return command
}

func (f *fixture) output(args ...string) string {
	f.Helper()
	result, err := proc.Run(f.Context(), f.command(args...), 0)
	testenv.Must(f, err)
	return string(result.Stdout)
}

func (f *fixture) expectNotRun(err error, want string) {
	f.Helper()
	if notRun, ok := errors.AsType[*check.NotRunError](err); !ok || !strings.Contains(notRun.Reason, want) {
		f.Errorf("got %v, want a NotRunError with %q", err, want)
	}
}

func TestARefusalNamesEveryObstacle(t *testing.T) {
	f := newFixture(t, "", "SHADOWLENS_UNCONFINED=1")
	_, err := Find(t.Context(), f.environments, f.caller, "tool")
	f.expectNotRun(err, "`shadowlens trust`")
	_, err = Find(t.Context(), f.environments, f.caller, "absent")
	f.expectNotRun(err, "not installed in the project's environment (see `shadowlens doctor`), and the project is not trusted")
	f.grant()
	_, err = Find(t.Context(), f.environments, f.caller, "absent")
	f.expectNotRun(err, "not installed")
}

// SHADOWLENS_UNCONFINED only stands in for a confinement that the system lacks.
func TestAProgramWritesOnlyInItsScratch(t *testing.T) {
	f := newFixture(t, `for dir; do touch "$dir/new" 2>/dev/null; [ -e "$dir/new" ] && echo "$dir"; done`, "SHADOWLENS_UNCONFINED=1")
	f.grant()
	testenv.Must(t, f.host.Mirror.Create())
	scratch := Scratch(f.host)
	dirs := []fspath.Abs{
		scratch, scratch.Dir(), f.host.Mirror.Path(fspath.Top), f.host.RuntimeDir,
		f.caller.Root, f.caller.Root.Child(".venv"), fspath.FromOS(config.DataDir(f.caller.Environ)),
	}
	if got := f.output(fspath.Strings(dirs)...); got != scratch.OS()+"\n" {
		t.Errorf("it wrote in:\n%s", got)
	}
}

func TestAProgramGetsNoneOfTheCallersSecrets(t *testing.T) {
	f := newFixture(t, "env", "API_TOKEN=secret", "SHADOWLENS_ANYTHING=secret")
	f.grant()
	got := f.output()
	if strings.Contains(got, "secret") || !strings.Contains(got, "TMPDIR="+Scratch(f.host).OS()+"\n") {
		t.Errorf("its environment is:\n%s", got)
	}
}

func TestRevokingEndsARunningProgramAndStartsNoOther(t *testing.T) {
	f := newFixture(t, "exec sleep 600")
	f.grant()
	command := f.command()
	child, err := proc.Start(command)
	testenv.Must(t, err)
	defer child.Stop()

	f.revoke()
	<-child.Done()
	if record := child.Record(); record.ExitCode != -1 {
		t.Errorf("it ended by itself: %+v", record)
	}
	_, err = proc.Run(t.Context(), command, 0)
	f.expectNotRun(err, "not trusted")
}

func TestOnlyATrustedProgramIsAskedForItsVersion(t *testing.T) {
	f := newFixture(t, "echo tool 1.2.3")
	inspect := Inspector(f.environments)
	version, err := inspect(t.Context(), f.host, f.caller, "tool")
	f.expectNotRun(err, "not trusted")
	if version != "" {
		t.Errorf("an untrusted program gave the version %s", version)
	}
	f.grant()
	if version, err = inspect(t.Context(), f.host, f.caller, "tool"); version != "1.2.3" || err != nil {
		t.Errorf("got %q and %v", version, err)
	}
}

func TestAVersionIsReadFromMetadataWithoutTrust(t *testing.T) {
	f := newFixture(t, "exit 1")
	for _, name := range []string{"tool_extensions-9.0.dist-info", "Tool-4.5.6.dist-info"} {
		testenv.Must(t, os.Mkdir(f.caller.Root.Join(".venv/lib/python3.12/site-packages").Child(name).OS(), 0o755))
	}
	version, err := Inspector(f.environments)(t.Context(), f.host, f.caller, "tool")
	f.expectNotRun(err, "not trusted")
	if version != "4.5.6" {
		t.Errorf("the version is %q", version)
	}
}
