package testrun

import (
	"slices"
	"time"

	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/python/testrun/recorder"
)

// limits says how long a runner may be silent before it counts as hung. The zero value sets no limit.
type limits struct {
	recorded map[string]*record.Test
	overhead time.Duration
	slowest  time.Duration
	// factor multiplies the limits.
	factor int
}

func limitsOf(r *record.Record) (l limits) {
	if r == nil || r.Count() == 0 {
		return l
	}
	l = limits{recorded: r.ByID(), overhead: r.Overhead, factor: 1}
	for _, test := range r.Tests {
		l.slowest = max(l.slowest, test.Duration)
	}
	return l
}

// of returns the limit of one test or, for "", of the time between tests.
// Whichever test comes first pays for the shared fixtures, so each is allowed the overhead.
func (l limits) of(id string) time.Duration {
	own := time.Minute + 10*l.slowest
	if test := l.recorded[id]; test != nil && test.Outcome != record.Skipped {
		own = 5*time.Second + 10*test.Duration
	} else if id == "" {
		own = 20 * time.Second
	}
	return time.Duration(l.factor) * (own + 3*l.overhead)
}

// hung returns the limit that has run out, and its test. It returns 0 if none has.
func (l limits) hung(events *recorder.Reader) (id string, limit time.Duration) {
	running := events.Running()
	for _, one := range running {
		if limit := l.of(one.Test.ID); time.Since(one.Since) > limit {
			return one.Test.ID, limit
		}
	}
	if limit := l.of(""); len(running) == 0 && time.Since(events.LastEvent) > limit {
		return "", limit
	}
	return "", 0
}

// newHangs returns the tests that have hung, and are not recorded as hanging.
func (l limits) newHangs(tests []*record.Test) []*record.Test {
	return slices.DeleteFunc(slices.Clone(tests), func(test *record.Test) bool {
		earlier := l.recorded[test.ID]
		return !test.Hung || test.Subject != record.OneTest || earlier != nil && earlier.Hung
	})
}
