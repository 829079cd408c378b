package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
)

const (
	probeTimeout = 30 * time.Second
	// failureLife is how long a failed probe is believed. What a shim lacks can be installed without touching the shim.
	failureLife = time.Minute
	// maxProbes bounds the cache of a daemon whose callers bring ever new PATHs.
	maxProbes = 1024
)

// Finder finds tools, and remembers which files work so that only the first search runs a process.
// It is safe for concurrent use.
type Finder struct {
	catalog Catalog

	mu     sync.Mutex // guards probes
	probes map[probeKey]probe
}

type probeKey struct{ path, searchPath string }

// A probe is what a program answered while it was the given file.
type probe struct {
	file   fs.FileInfo
	at     time.Time
	output string
	err    error
}

// NewFinder returns a Finder that remembers nothing yet.
func NewFinder(catalog Catalog) *Finder {
	return &Finder{catalog: catalog, probes: map[probeKey]probe{}}
}

// Find returns the tools that a caller with this environment may use on the workspace at root,
// which is empty if there is no workspace. It does no work until the Set is asked.
func (f *Finder) Find(environ []string, root fspath.Abs, cfg config.Config) *Set {
	s := &Set{finder: f, environ: environ, offline: cfg.UVOffline, found: map[Tool]lookup{}}
	s.search = sync.OnceValue(func() search { return s.newSearch(string(root)) })
	return s
}

// probe returns what p prints when given args, which must always be the same for one path.
func (f *Finder) probe(ctx context.Context, p program, args ...string) (string, error) {
	key := probeKey{p.path, config.Lookup(p.env, "PATH")}
	f.mu.Lock()
	known, ok := f.probes[key]
	f.mu.Unlock()
	if ok && known.holdsFor(p.file) {
		return known.output, known.err
	}

	// A version manager's shim reads the directory's .python-version or the like, so the directory is one of no project.
	result, err := proc.Run(ctx, proc.Command{Path: p.path, Args: args, Dir: "/", Env: p.env}, probeTimeout)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	fresh := probe{file: p.file, at: time.Now(), output: strings.TrimSpace(string(result.Stdout))}
	if err := failure(result, err); err != nil {
		// The cause is not wrapped: a probe's own timeout must not pass for the request's.
		fresh.err = fmt.Errorf("it does not run in the minimal environment: %s", err.Error())
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.probes) >= maxProbes {
		clear(f.probes)
	}
	f.probes[key] = fresh
	return fresh.output, fresh.err
}

func (p probe) holdsFor(file fs.FileInfo) bool {
	return os.SameFile(p.file, file) && p.file.Size() == file.Size() && p.file.ModTime().Equal(file.ModTime()) &&
		(p.err == nil || time.Since(p.at) < failureLife)
}

// failure returns nil if a run succeeded, else an error that quotes the end of its complaint.
func failure(result proc.Result, err error) error {
	const maxLines, maxLineLength = 3, 500
	if err != nil || result.Record.ExitCode == 0 {
		return err
	}
	record := result.Failure()
	var lines []string
	for line := range strings.Lines(cmp.Or(strings.TrimSpace(record.Stderr), record.Stdout)) {
		// A long line is left out whole, since half a secret might escape redaction.
		if line = strings.TrimSpace(line); line != "" && len(line) <= maxLineLength {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("exit %d", record.ExitCode)
	}
	return fmt.Errorf("exit %d: %s", record.ExitCode, strings.Join(lines[max(0, len(lines)-maxLines):], " "))
}
