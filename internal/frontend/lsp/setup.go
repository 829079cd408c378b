package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/trust"
)

const (
	// setupInterval is how often the files that decide an inspection are stamped.
	setupInterval = 2 * time.Second
	// An inspection reads a whole folder. Unless a stamp changes, it holds for one of these times, or longer in a large folder.
	faultyTTL  = 30 * time.Second
	healthyTTL = 10 * time.Minute
)

// Setup tells the server about the machine and the folders. It works in this process, so that looking starts no daemon.
type Setup interface {
	Inspect(ctx context.Context, target api.Target) (*api.Inspection, error)
	// Sample returns a small change that breaks the workspace's own code.
	Sample(ctx context.Context, target api.Target) (patch.Change, error)
	// Agents names the clients that are set up for a root, in the project or for the user.
	Agents(root fspath.Abs) []string
	// Outage says why the daemon cannot be had, or is nil.
	Outage() error
}

// inspections remembers the latest inspection of each folder. It is safe for concurrent use.
type inspections struct {
	mu     sync.Mutex // guards latest
	latest map[fspath.Abs]inspected
}

// inspected is an inspection, with what tells cheaply whether it still holds.
type inspected struct {
	*api.Inspection
	stamps  map[fspath.Abs]osutil.Stamp
	trusted bool
	began   time.Time
	expires time.Time
}

func (is *inspections) get(root fspath.Abs) inspected {
	is.mu.Lock()
	defer is.mu.Unlock()
	return is.latest[root]
}

// put keeps the later of two inspections that overlapped.
func (is *inspections) put(root fspath.Abs, found inspected) {
	is.mu.Lock()
	defer is.mu.Unlock()
	if found.began.After(is.latest[root].began) {
		is.latest[root] = found
	}
}

func (s *server) targetAt(root fspath.Abs) api.Target {
	return api.Target{Caller: s.Caller, Root: root.OS()}
}

// isProject reports, without a scan, whether a folder has code to check.
func (s *server) isProject(v *view, root fspath.Abs) bool {
	hasOpenSource := slices.ContainsFunc(v.buffers, func(b *buffer) bool { return root.Contains(b.path) && s.Files.IsSource(b.path.Base()) })
	return !project.IsTooWide(root, s.Caller.Environ) && (hasOpenSource || s.Files.LooksLikeProject(root))
}

// watchSetup keeps the state's set-up problems true.
func (s *server) watchSetup(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		s.withRecover("looking at the set-up", func() {
			v := s.view()
			for _, f := range v.folders {
				if !s.isProject(v, f.path) || s.stillHolds(f.path) {
					continue
				}
				if _, err := s.inspect(ctx, f.path); err != nil {
					s.Log.Debug().Err(err).Str("folder", f.path.OS()).Msg("the folder was not inspected")
				}
			}
			s.updateProblems()
		})
		_ = clock.Sleep(ctx, max(setupInterval, saveBackoff*time.Since(began)))
	}
}

func (s *server) stillHolds(root fspath.Abs) bool {
	last := s.inspections.get(root)
	if !time.Now().Before(last.expires) || last.trusted != s.isTrusted(root) {
		return false
	}
	return maps.Equal(last.stamps, s.setupStamps(root, last.Inspection))
}

func (s *server) isTrusted(root fspath.Abs) bool { return trust.Check(s.Environ, root) == nil }

// inspect looks at a folder afresh, and remembers the answer.
func (s *server) inspect(ctx context.Context, root fspath.Abs) (*api.Inspection, error) {
	found := inspected{began: time.Now(), trusted: s.isTrusted(root)}
	var err error
	if found.Inspection, err = s.Setup.Inspect(ctx, s.targetAt(root)); err != nil {
		return nil, err
	}
	found.stamps = s.setupStamps(root, found.Inspection)
	ttl := healthyTTL
	if len(problemsOf(root, found.Inspection)) > 0 {
		ttl = faultyTTL
	}
	found.expires = time.Now().Add(max(ttl, pollBackoff*time.Since(found.began)))
	for _, stamp := range found.stamps {
		if !stamp.SettledAt(found.began) {
			found.expires = time.Now().Add(osutil.SettleTime) // the inspection may have missed that change
		}
	}
	s.inspections.put(root, found)
	return found.Inspection, nil
}

// setupStamps stamps the configuration, and the places where a checker can be installed. A missing file has the zero stamp.
func (s *server) setupStamps(root fspath.Abs, found *api.Inspection) map[fspath.Abs]osutil.Stamp {
	paths := []fspath.Abs{root.Join(".venv/bin"), fspath.FromOS(config.DataDir(s.Environ)).Child("bin")}
	for _, name := range slices.Concat(s.Files.Settings, found.ConfigFiles) {
		paths = append(paths, root.Join(fspath.Rel(name)))
	}
	for _, dir := range filepath.SplitList(config.Lookup(s.Environ, "PATH")) {
		paths = append(paths, fspath.FromOS(dir))
	}
	if found.PythonEnvironment != nil {
		paths = append(paths, fspath.FromOS(found.PythonEnvironment.Path).Child("bin"))
	}
	stamps := map[fspath.Abs]osutil.Stamp{}
	for _, path := range paths {
		stamps[path], _ = osutil.Stat(path)
	}
	return stamps
}
