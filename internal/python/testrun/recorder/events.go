package recorder

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
)

// event is one line of a process's file.
type event struct {
	// Event is "collected", "start", "end", "shared" or "finish". An "end" may also come alone, or a second time.
	Event string `json:"event"`
	// Sites continues the process's list, into which Reach and Shared point.
	Sites  []record.Site               `json:"sites"`
	Reach  record.Reach                `json:"reach"`
	Shared map[fspath.Rel]record.Reach `json:"shared"`
	// Tests holds all that were collected, wanted or not.
	Tests []struct {
		ID string `json:"id"`
	} `json:"tests"`

	ID      string         `json:"id"`
	File    fspath.Rel     `json:"file"`
	Kind    record.Subject `json:"kind"`
	Outcome record.Outcome `json:"outcome"`
	Line    int            `json:"line"`
	Message string         `json:"message"`
	Repeat  bool           `json:"repeat"`
	Cached  bool           `json:"cached"`

	Seconds  float64 `json:"seconds"`
	Overhead float64 `json:"overhead"`
}

func (e *event) test() record.Test {
	return record.Test{
		ID: e.ID, Subject: e.Kind, File: e.File, Outcome: e.Outcome, Line: e.Line, Message: e.Message, Duration: duration(e.Seconds),
	}
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Results is what a runner has told, over one start or several.
type Results struct {
	*record.Builder
	// Collected holds the tests that the runner found, wanted or not.
	Collected map[string]bool
	// Repeats holds how the second run of each repeated test ended.
	Repeats map[string]record.Outcome
	// Cached says that a test reached a watched site less often the second time.
	Cached bool
}

// NewResults returns empty Results.
func NewResults() *Results {
	return &Results{Builder: record.NewBuilder(), Collected: map[string]bool{}, Repeats: map[string]record.Outcome{}}
}

// Running is a test that has started and not ended.
type Running struct {
	Test     record.Test
	IsRepeat bool
	// Since is when the Reader learnt of it.
	Since time.Time
}

// process is how far the file of one process has been read.
type process struct {
	offset    int64
	numbering record.Numbering
	running   *Running
}

// Reader follows the events of one start of the runner.
type Reader struct {
	dir       fspath.Abs
	results   *Results
	processes map[string]*process

	// LastEvent is when the Reader last found one, or else when it was made.
	LastEvent time.Time
	// Finished says that the runner came to the end of its tests.
	Finished bool
}

// NewReader returns a Reader that adds to results.
func NewReader(dir fspath.Abs, results *Results) *Reader {
	return &Reader{dir: dir, results: results, processes: map[string]*process{}, LastEvent: time.Now()}
}

// Running returns the tests that are under way, or were when their process ended.
func (r *Reader) Running() (running []Running) {
	for _, p := range r.processes {
		if p.running != nil {
			running = append(running, *p.running)
		}
	}
	return running
}

// Read takes in the events that are new.
func (r *Reader) Read() error {
	entries, err := os.ReadDir(r.dir.OS())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := r.dir.Child(entry.Name())
		if file.Ext() != ".events" {
			continue
		}
		if r.processes[entry.Name()] == nil {
			r.processes[entry.Name()] = &process{}
		}
		if err := r.readFile(file, r.processes[entry.Name()]); err != nil {
			return fmt.Errorf("read the test runner's events: %w", err)
		}
	}
	return nil
}

func (r *Reader) readFile(path fspath.Abs, p *process) error {
	file, err := os.Open(path.OS())
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, p.offset, 1<<62))
	if err != nil {
		return err
	}
	whole := content[:bytes.LastIndexByte(content, '\n')+1]
	p.offset += int64(len(whole))
	for line := range bytes.Lines(whole) {
		var e event
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		r.take(&e, p)
	}
	return nil
}

func (r *Reader) take(e *event, p *process) {
	r.LastEvent = time.Now()
	results := r.results
	for _, site := range e.Sites {
		p.numbering = append(p.numbering, results.Number(site))
	}
	for file, reach := range e.Shared {
		results.Share(file, p.numbering.Of(reach))
	}
	results.Overhead = max(results.Overhead, duration(e.Overhead))

	switch e.Event {
	case "collected":
		for _, test := range e.Tests {
			results.Collected[test.ID] = true
		}
	case "start":
		p.running = &Running{Test: e.test(), IsRepeat: e.Repeat, Since: r.LastEvent}
	case "end":
		if p.running != nil && p.running.Test.ID == e.ID {
			p.running = nil
		}
		test := e.test()
		test.Reach = p.numbering.Of(e.Reach)
		if e.Repeat {
			results.Repeats[e.ID] = e.Outcome
			results.Cached = results.Cached || e.Cached
		} else {
			results.Add(test)
		}
	case "finish":
		r.Finished = true
	}
}
