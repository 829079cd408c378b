package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
)

// Set holds the tools of one request. Each is looked for when first asked for, and then stays the same.
// It is safe for concurrent use.
type Set struct {
	finder  *Finder
	environ []string
	offline bool
	search  func() search

	mu        sync.Mutex // guards found and decisions
	found     map[Tool]lookup
	decisions []string
}

type lookup struct {
	program program
	err     error
}

// Path returns the absolute path of a tool. The error is a *MissingError, unless ctx ended first.
func (s *Set) Path(ctx context.Context, tool Tool) (string, error) {
	p, err := s.program(ctx, tool)
	return p.path, err
}

// Wanted returns the tools that every project needs, and the optional ones that have been asked for.
func (s *Set) Wanted() []Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	var wanted []Tool
	for _, p := range s.finder.catalog {
		wasAsked := slices.ContainsFunc(p.Tools, func(tool Tool) bool {
			_, ok := s.found[tool]
			return ok
		})
		if wasAsked || !p.Optional {
			wanted = append(wanted, p.Tools...)
		}
	}
	return wanted
}

// Available reports, by name, whether each wanted tool can be used.
func (s *Set) Available(ctx context.Context) map[string]bool {
	available := map[string]bool{}
	for _, tool := range s.Wanted() {
		_, err := s.program(ctx, tool)
		available[string(tool)] = err == nil
	}
	return available
}

// Command returns a run of a tool in the minimal environment. The caller sets its directory, and may add to Env.
// A tool that is TooOld counts as missing.
func (s *Set) Command(ctx context.Context, tool Tool, args ...string) (proc.Command, error) {
	p, err := s.program(ctx, tool)
	if err == nil {
		err = s.TooOld(ctx, tool)
	}
	if err != nil {
		return proc.Command{}, err
	}
	return proc.Command{Path: p.path, Args: args, Env: slices.Clone(p.env)}, nil
}

// Version returns a tool's version number, such as "1.1.414".
func (s *Set) Version(ctx context.Context, tool Tool) (string, error) {
	p, err := s.program(ctx, tool)
	if err != nil {
		return "", err
	}
	version, err := s.version(ctx, tool, p)
	if err != nil {
		return "", fmt.Errorf("cannot read the version of %s: %w", p.path, err)
	}
	if version == "" {
		return "", fmt.Errorf("%s does not tell its version", p.path)
	}
	return version, nil
}

// Python returns the first python3 on the safe PATH that works; for a shim, the interpreter behind it.
// The error is a *MissingError, unless ctx ended first.
func (s *Set) Python(ctx context.Context) (string, error) { return s.Path(ctx, python) }

// Env returns the minimal environment: the safe PATH, the locale, and the variables that confine uv.
func (s *Set) Env() []string { return s.env(s.search().childDirs) }

func (s *Set) env(dirs []fspath.Abs) []string {
	path := cmp.Or(strings.Join(fspath.Strings(dirs), ":"), "/dev/null") // an empty PATH would mean the current directory
	env := append([]string{"PATH=" + path}, config.Locale(s.environ)...)
	// Any tool can be a shim that starts through uv, so these go to every one.
	env = append(env, "UV_NO_ENV_FILE=1", "UV_NO_PROGRESS=1")
	if s.offline {
		env = append(env, "UV_OFFLINE=1")
	}
	return env
}

// Decisions returns a sentence for each PATH entry and each program that has been refused so far, in sorted order.
func (s *Set) Decisions() []string {
	s.search()
	s.mu.Lock()
	defer s.mu.Unlock()
	return lists.Union(s.decisions)
}

func (s *Set) refuse(what string, why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decisions = append(s.decisions, fmt.Sprintf("refused %s: %v", what, why))
}

func (s *Set) program(ctx context.Context, tool Tool) (program, error) {
	s.mu.Lock()
	known, ok := s.found[tool]
	s.mu.Unlock()
	if ok {
		return known.program, known.err
	}

	p, err := s.locate(ctx, tool)
	if err != nil && ctx.Err() != nil {
		return program{}, fmt.Errorf("looking for %s: %w", tool, ctx.Err())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.found[tool]; !ok { // of two concurrent searches, the first to end wins
		s.found[tool] = lookup{p, err}
	}
	return s.found[tool].program, s.found[tool].err
}
