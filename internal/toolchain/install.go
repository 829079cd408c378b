package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
)

const (
	installTimeout = 10 * time.Minute
	lockRetry      = 100 * time.Millisecond
)

// Install puts the pinned version of each selected tool at <DataDir>/bin/<tool>, and gives log a line for each step.
// environ is passed whole to the package managers, which need the user's proxies, mirrors and certificates.
//
// It skips what is installed already, waits for another Install, and starts again on what an interrupted one left.
func (c Catalog) Install(ctx context.Context, selected Catalog, environ []string, log io.Writer) error {
	dir := fspath.FromOS(config.DataDir(environ))
	if dir == "" {
		return errors.New("there is no home directory to install into: set SHADOWLENS_DATA_DIR")
	}
	if err := os.MkdirAll(dir.Child("bin").OS(), 0o755); err != nil {
		return fmt.Errorf("cannot install in %s: %w; set SHADOWLENS_DATA_DIR to a directory that you can write", dir, err)
	}
	in := installation{catalog: c, dir: dir, environ: environ, log: log}

	lock := flock.New(dir.Child("install.lock").OS())
	locked, err := lock.TryLock()
	if err == nil && !locked {
		in.logf("Waiting for another installation in %s", dir)
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()

	var failures []error
	for _, b := range c.bundles(selected) {
		failures = append(failures, in.install(ctx, b))
		if ctx.Err() != nil {
			return fmt.Errorf("the installation was interrupted; run it again: %w", ctx.Err())
		}
	}
	return errors.Join(failures...)
}

// An installation is one run of Install, which holds the lock on dir.
type installation struct {
	catalog Catalog
	dir     fspath.Abs
	environ []string
	log     io.Writer
}

// newSet returns a Set that remembers no probes, since those of an earlier attempt say nothing of the next.
func (in installation) newSet() *Set {
	return NewFinder(in.catalog).Find(in.environ, "", config.Default())
}

func (in installation) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(in.log, format+"\n", args...) // progress is not worth failing for
}

func (in installation) install(ctx context.Context, b bundle) error {
	bin := in.dir.Child("bin")
	err := in.check(ctx, b, bin)
	if err == nil {
		in.logf("Already installed: %s", b.title)
		return nil
	}
	if ctx.Err() != nil || errors.Is(err, errNoNode) {
		// The files may be intact, and installing them again would not help.
		return fmt.Errorf("cannot use %s: %w; %s", b.title, err, installNode)
	}

	var reasons strings.Builder
	whyThisManager := ""
	for _, m := range b.managers {
		path := firstOnPath(in.newSet().search().dirs, m.name)
		if path == "" {
			fmt.Fprintf(&reasons, "\n  %s: not on PATH", m.name)
			continue
		}
		in.logf("Installing %s with %s%s", b.title, m.name, whyThisManager)
		err := in.attempt(ctx, b, m, path)
		if err == nil {
			in.logf("Installed %s in %s", b.title, bin)
			return nil
		}
		if ctx.Err() != nil {
			return err
		}
		// A package manager's error can quote the credentials in a registry's URL.
		reason, _ := redact.New(nil).Redact(redact.Printable(err.Error()))
		whyThisManager = ", since " + m.name + " could not"
		fmt.Fprintf(&reasons, "\n  %s: %s", m.name, reason)
	}
	return fmt.Errorf("cannot install %s:%s\n%s", b.title, reasons.String(), b.advice)
}

// attempt installs a bundle in its final place, since a conda environment cannot be moved. The links in bin are what
// commits it: they are removed first and made last, so that an interrupted attempt never passes for a finished one.
func (in installation) attempt(ctx context.Context, b bundle, m manager, path string) error {
	prefix := in.dir.Child(b.dir)
	for _, tool := range b.tools {
		if err := os.RemoveAll(in.link(tool)); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(prefix.OS()); err != nil {
		return err
	}
	command := proc.Command{Path: path, Args: m.args(prefix.OS()), Dir: in.dir.OS(), Env: slices.Concat(m.defaults, in.environ)}
	err := managerFailure(proc.Run(ctx, command, installTimeout))
	if err == nil {
		err = in.check(ctx, b, prefix.Resolve(b.bin))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(prefix.OS()))
	}
	for _, tool := range b.tools {
		if err := os.Symlink(filepath.Join("..", b.dir, b.bin, string(tool)), in.link(tool)); err != nil {
			return err
		}
	}
	return nil
}

// managerFailure is failure for a package manager. pip tells of an index that it cannot reach only in a warning at each retry,
// and then says that the version does not exist. So those warnings become the cause.
func managerFailure(result proc.Result, err error) error {
	if err == nil && result.Record.ExitCode != 0 && bytes.Contains(result.Stderr, []byte("WARNING: Retrying")) {
		return errors.New("it cannot reach its index")
	}
	return failure(result, err)
}

func (in installation) link(tool Tool) string { return in.dir.Child("bin").Child(string(tool)).OS() }

// check sees that dir holds each tool of a bundle, in its pinned version, as a validation would find it.
func (in installation) check(ctx context.Context, b bundle, dir fspath.Abs) error {
	tools := in.newSet()
	for _, tool := range b.tools {
		p, err := tools.admit(ctx, tool, dir.Child(string(tool)).OS(), fence{})
		if err != nil {
			return fmt.Errorf("%s: %w", tool, err)
		}
		version, err := tools.version(ctx, tool, p)
		if err != nil {
			return fmt.Errorf("%s: %w", tool, err)
		}
		if owner, _ := in.catalog.PackageOf(tool); version != owner.Version {
			return fmt.Errorf("%s is version %q, not %s", tool, version, owner.Version)
		}
	}
	return nil
}
