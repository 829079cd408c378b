package engine

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// stopwatch logs how long each stage of one check takes, at the debug level. It is safe for concurrent use.
type stopwatch struct {
	log   zerolog.Logger
	mu    sync.Mutex // guards stage and since
	stage string
	since time.Time
}

// enter ends the stage under way, unless it has that very name. The empty name starts no other.
func (s *stopwatch) enter(stage string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stage == s.stage {
		return
	}
	if s.stage != "" {
		logTime(s.log, "stage", s.stage, s.since)
	}
	s.stage = stage
	s.since = time.Now()
}

// logTime writes the line that the benchmarks read.
func logTime(log zerolog.Logger, kind, name string, since time.Time) {
	log.Debug().Int64("us", time.Since(since).Microseconds()).Msg(kind + " ended: " + name)
}
