package engine

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/testenv"
)

// BenchmarkPoll compares an idle poll of ten proposals of 1,000 files with a poll of one of them.
func BenchmarkPoll(b *testing.B) {
	root := osutil.RealPath(fspath.FromOS(b.TempDir()))
	var changes []patch.Change
	for i := range 1000 {
		name := fspath.Rel(fmt.Sprintf("%04d.toy", i))
		testenv.Must(b, os.WriteFile(root.Join(name).OS(), []byte("old\n"), 0o600))
		changes = append(changes, patch.Change{OldPath: name, NewPath: name, Old: []byte("old\n"), New: []byte("new\n")})
	}
	time.Sleep(osutil.SettleTime)
	language := check.Language{Files: project.FileTypes{Sources: []string{".toy"}}}
	e, _ := NewCore(language).NewEngine(fspath.FromOS(b.TempDir()), zerolog.Nop()).(*engine)
	defer e.Close()
	for i := range 10 {
		id := fmt.Sprint(i)
		testenv.Must(b, e.Publish(b.Context(), &api.Proposal{ID: id, Author: api.Author{ID: id}, Root: root, Made: time.Now(), Changes: changes}))
	}
	state, _ := e.State()
	timer := func(proposals []*api.Proposal) func() time.Duration {
		w := &followed{interrupt: func() {}}
		e.follower.poll(w, proposals)
		return func() time.Duration {
			e.follower.poll(w, proposals)
			return w.took[1]
		}
	}
	pollOne, pollTen := timer(state.Proposals[:1]), timer(state.Proposals)
	var one, ten time.Duration
	for b.Loop() {
		one += pollOne()
		ten += pollTen()
	}
	b.ReportMetric(float64(ten)/float64(one), "ten/one")
}
