package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
)

const (
	probeTimeout = 30 * time.Second
	// failureTTL is how long a failed probe is remembered. What a shim lacks can be installed without touching the shim.
	failureTTL = time.Minute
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

// A probe is what a program answered while it had the stamp.
type probe struct {
	stamp osutil.Stamp
	// expires is zero for an answer that holds as long as the stamp does.
	expires time.Time
	output  string
	err     error
}

// NewFinder returns a Finder that remembers nothing yet.
func NewFinder(catalog Catalog) *Finder {
	return &Finder{catalog: catalog, probes: map[probeKey]probe{}}
}

// Find returns the tools that a caller with this environment may use on the workspace at root,
// which is empty if there is no workspace. It does no work until the Set is asked.
func (f *Finder) Find(environ []string, root fspath.Abs, cfg config.Config) *Set {
	s := &Set{finder: f, environ: environ, offline: cfg.UVOffline, found: map[Tool]lookup{}}
	s.search = sync.OnceValue(func() search { return s.newSearch(root) })
	return s
}

// probe returns what p prints when given args, which must always be the same for one path.
func (f *Finder) probe(ctx context.Context, p program, args ...string) (string, error) {
	key := probeKey{p.path, config.Lookup(p.env, "PATH")}
	f.mu.Lock()
	known, ok := f.probes[key]
	f.mu.Unlock()
	if ok && known.stamp == p.stamp && (known.expires.IsZero() || time.Now().Before(known.expires)) {
		return known.output, known.err
	}

	settled := p.stamp.SettledAt(time.Now())
	// A version manager's shim reads .python-version or the like, so the probe runs outside any project.
	result, err := proc.Run(ctx, proc.Command{Path: p.path, Args: args, Dir: "/", Env: p.env}, probeTimeout)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	fresh := probe{stamp: p.stamp, output: strings.TrimSpace(string(result.Stdout))}
	if err := failure(result, err); err != nil {
		// The cause is not wrapped: a probe's own timeout must not pass for the request's.
		fresh.err = fmt.Errorf("it does not run in the minimal environment: %s", err.Error())
		fresh.expires = time.Now().Add(failureTTL)
	}
	if !settled {
		// The file is so new that it could be written again and keep its stamp.
		fresh.expires = time.Now().Add(osutil.SettleTime)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.probes) >= maxProbes {
		clear(f.probes)
	}
	f.probes[key] = fresh
	return fresh.output, fresh.err
}

// failure returns nil if a run succeeded, else an error that quotes the end of its output.
func failure(result proc.Result, err error) error {
	const maxLines, maxLineLength = 3, 500
	if err != nil || result.Record.ExitCode == 0 {
		return err
	}
	record := result.Failure()
	var lines []string
	for line := range strings.Lines(cmp.Or(strings.TrimSpace(record.Stderr), record.Stdout)) {
		// A long line is left out whole, since half a secret might escape redaction.
		line = strings.TrimSpace(line)
		if line != "" && len(line) <= maxLineLength {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("exit %d", record.ExitCode)
	}
	return fmt.Errorf("exit %d: %s", record.ExitCode, strings.Join(lines[max(0, len(lines)-maxLines):], " "))
}
