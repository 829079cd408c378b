package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/python/testrun/recorder"
	"shadowlens/internal/suite"
)

const (
	pollInterval = 100 * time.Millisecond
	// maxRestarts bounds how often the runner starts again after a test has hung, or has ended the process.
	maxRestarts = 2
	// confirmingHangs is how many newly hanging tests show that the code hangs. Any more would only cost their limits.
	confirmingHangs = 2
)

// The ids of failures that are no test's.
const (
	outsideTests = "(outside any test)"
	exitStatus   = "(the runner's exit status)"
)

// A pass is one run of some tests on one state of the project.
type pass struct {
	request recorder.Request
	*recorder.Results
	// exit is that of the first start of the runner.
	exit suite.Exit
	// isCutShort says that the runner did not get to the end of the tests.
	isCutShort bool
}

// test returns how a test ended, or else the failure that kept it from being collected, or nil.
func (p *pass) test(wanted *record.Test) *record.Test {
	if test := p.Test(wanted.ID); test != nil {
		return test
	}
	return collectionFailure(&p.Record, wanted)
}

func collectionFailure(r *record.Record, wanted *record.Test) *record.Test {
	i := slices.IndexFunc(r.Tests, func(t *record.Test) bool {
		// Pytest may fail to collect one class, and run the rest of its file.
		covers := !strings.Contains(t.ID, "::") || strings.HasPrefix(wanted.ID+"::", t.ID+"::")
		return t.Subject == record.TestModule && t.File == wanted.File && covers
	})
	if i < 0 {
		return nil
	}
	return r.Tests[i]
}

// run makes a pass over the state that the copy holds now. After a test that hangs or ends the process, it goes on with the rest.
func (s *session) run(ctx context.Context, step string, request recorder.Request, l limits) (*pass, error) {
	request.Top = s.top
	p := &pass{request: request, Results: recorder.NewResults()}
	for restarts := 0; ; restarts++ {
		exit, lostTest, err := s.start(ctx, step, request, p, l)
		if err != nil {
			return nil, err
		}
		if restarts == 0 {
			p.exit = exit
		}
		hangs := len(l.newHangs(p.Tests))
		if !lostTest || exit.TimedOut || !request.KeepGoing || restarts == maxRestarts || hangs == confirmingHangs {
			return p, nil
		}
		if hangs > 0 && restarts == 0 {
			l.factor *= 2 // The next hang is to confirm this one, so it must not come from the same burst of load.
		}
		request.Skip = slices.Clone(request.Skip)
		for _, test := range p.Tests {
			request.Skip = append(request.Skip, test.ID)
		}
	}
}

// start runs the runner once. It reports whether that ended in the middle of a test.
func (s *session) start(
	ctx context.Context, step string, request recorder.Request, p *pass, l limits,
) (exit suite.Exit, lostTest bool, err error) {
	s.starts++
	dir := s.job.Scratch.Child(strconv.Itoa(s.starts))
	environ, err := request.Write(dir)
	if err != nil {
		return exit, false, fmt.Errorf("write a request for the recorder: %w", err)
	}
	events := recorder.NewReader(dir, p.Results)
	running, kill := context.WithCancel(ctx)
	defer kill()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, err = s.job.Shell(running, s.commandFor(request), s.pythonPath, environ...)
	}()
	hungID, limit := s.follow(step, p, events, l, ended)
	kill()
	<-ended
	if err != nil && (limit == 0 || ctx.Err() != nil) {
		return exit, false, err
	}
	if err := events.Read(); err != nil {
		return exit, false, err
	}
	ending := cmp.Or(exit.Report.Ending, "exit 0")
	if limit != 0 {
		ending = "killed (hung)"
		exit.Report.Ending = ending
		exit.Code = -1
	}

	for _, lost := range events.Running() {
		test := lost.Test
		test.Outcome = record.Failed
		test.Reach = record.Reach{p.Number(record.Site{Kind: record.Unknown})}
		test.Message = "the runner ended during this test: " + ending
		switch {
		case limit != 0 && test.ID != hungID:
			continue // Another worker was killed with the one that hung.
		case limit != 0:
			test.Hung = true
			test.Message = fmt.Sprintf("it hangs: it was ended after %.0f s", limit.Seconds())
		}
		lostTest = true
		if lost.IsRepeat {
			p.Cached = true // Nothing is known of its second run.
			p.Repeats[test.ID] = record.Failed
		} else {
			p.Add(test)
		}
	}
	p.isCutShort = !events.Finished || limit != 0
	switch {
	case p.isCutShort && !lostTest && !p.IsIncomplete():
		message := "the runner did not get through the tests: " + ending
		p.Add(record.Test{ID: outsideTests, Subject: record.WholeRun, Outcome: record.Failed, Message: message, Hung: limit != 0})
	case exit.Code != 0 && exit.Code != noTestsStatus && len(p.Failures()) == 0 && !lostTest:
		p.Add(record.Test{ID: exitStatus, Subject: record.ExitStatus, Outcome: record.Failed, Message: ending + ", though no test failed"})
	}
	return exit, lostTest && p.isCutShort, nil
}

// noTestsStatus is that of pytest and unittest when they ran nothing.
const noTestsStatus = 5

// follow reads events until the runner has ended, or a limit has run out. It then returns that limit, and its test.
func (s *session) follow(step string, p *pass, events *recorder.Reader, l limits, ended <-chan struct{}) (id string, limit time.Duration) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var collected, wanted int
	for limit == 0 {
		if collected != len(p.Collected) {
			collected = len(p.Collected)
			wanted = len(p.wanted())
		}
		s.job.Progress(step, len(p.Tests), wanted)
		select {
		case <-ended:
			return "", 0
		case <-ticker.C:
		}
		if events.Read() == nil { // The last read reports a fault.
			id, limit = l.hung(events)
		}
	}
	return id, limit
}

// wanted returns the collected tests that were to run.
func (p *pass) wanted() (ids []string) {
	skipped := make(map[string]bool, len(p.request.Skip))
	for _, id := range p.request.Skip {
		skipped[id] = true
	}
	for id := range p.Collected {
		if !skipped[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

// notReached counts the tests that were to run and did not.
func (p *pass) notReached() int {
	if !p.isCutShort {
		return 0
	}
	return len(slices.DeleteFunc(p.wanted(), func(id string) bool { return p.Test(id) != nil }))
}

// collects reports whether the pass has looked for tests in a file.
func (p *pass) collects(file fspath.Rel) bool {
	return p.request.Files == nil || slices.Contains(p.request.Files, file)
}
