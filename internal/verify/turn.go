package verify

import (
	"cmp"
	"context"
	"errors"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

const turnLockRetry = 50 * time.Millisecond

// TurnRequest asks for the tests of a directory that the changes since a session's Start can reach.
type TurnRequest struct {
	// Root and Session name the start. Dir is Root, or a project inside it.
	Root    fspath.Abs `json:"root"`
	Session string     `json:"session"`
	Dir     fspath.Abs `json:"dir"`
	// OnlyRecord asks for no more than a record of the tests at the start.
	OnlyRecord bool `json:"only_record"`
}

// Verdict answers a TurnRequest. Its text is redacted.
type Verdict struct {
	Tests api.Tests `json:"tests"`
	// Confined says that the tests ran confined.
	Confined bool `json:"confined"`
	// Gaps say why a test may be broken though Tests does not show it.
	Gaps []string `json:"gaps"`
	// Error says why there was no run.
	Error string `json:"error"`
}

// savedVerdict is the last verdict for a session's directory, with the digests of the snapshots that it compares.
type savedVerdict struct {
	Verdict
	Before, After string
}

func (s *Start) verdictFile(dir fspath.Abs) fspath.Abs {
	return s.dir.Child(shortHash(s.session+"\x00"+dir.OS()) + verdictSuffix)
}

// LastVerdict returns the latest verdict on changes since a snapshot, however many more there have been. It is empty if there is none.
func (s *Start) LastVerdict(dir fspath.Abs, since *Snapshot) Verdict {
	var saved savedVerdict
	if loadValue(s.verdictFile(dir), &saved) != nil || saved.Before != since.digest() {
		return Verdict{}
	}
	return saved.Verdict
}

// ExpireVerdict keeps a verdict that has been told from serving again.
// The agent may mend its cause and change no file, as by installing a package or starting a database.
func (s *Start) ExpireVerdict(dir fspath.Abs) error {
	var saved savedVerdict
	if loadValue(s.verdictFile(dir), &saved) != nil {
		return nil //nolint:nilerr // one that cannot be read cannot serve either
	}
	saved.After = ""
	return saveValue(s.verdictFile(dir), saved)
}

// VerifyTurn runs tests that nobody has asked for. One such run goes on in a project at a time, in whichever process.
// Another waits, and takes the saved verdict if no file has changed since. A request for a record does not wait, and is dropped.
func (r *Runner) VerifyTurn(ctx context.Context, req TurnRequest) (Verdict, error) {
	start, err := OpenStart(r.opts.Environ, req.Root, req.Session)
	if err != nil {
		return Verdict{}, err
	}
	lock := osutil.DirLock(start.dir)
	defer lock.Close()
	if req.OnlyRecord {
		if isFree, err := lock.TryLock(); !isFree {
			return Verdict{}, err
		}
	} else if _, err := lock.TryLockContext(ctx, turnLockRetry); err != nil {
		return Verdict{}, err
	}

	before, _ := start.Load()
	if before == nil {
		return Verdict{}, errors.New("the files at the turn's start are no longer known")
	}
	now, err := start.Take(ctx)
	if err != nil {
		return Verdict{}, err
	}
	var saved savedVerdict
	if loadValue(start.verdictFile(req.Dir), &saved) == nil && saved.Before == before.digest() && saved.After == now.digest() {
		return saved.Verdict, nil
	}
	changes, unknown := start.reversal(req.Dir, before, now)
	run, err := r.Verify(ctx, Request{Dir: req.Dir.OS(), Affected: true, Applied: changes, Unasked: true, OnlyRecord: req.OnlyRecord}, nil)
	if err != nil || req.OnlyRecord {
		return Verdict{}, err
	}
	verdict := verdictOf(run, unknown)
	return verdict, saveValue(start.verdictFile(req.Dir), savedVerdict{Verdict: verdict, Before: before.digest(), After: now.digest()})
}

// verdictOf is given the changed files whose earlier content is unknown.
func verdictOf(run *api.Run, unknown []fspath.Rel) Verdict {
	v := Verdict{Tests: *cmp.Or(run.Tests(), &api.Tests{}), Confined: run.Confined}
	if len(run.Profiles) == 0 {
		v.Gaps = append(v.Gaps, "no tests of pytest, unittest or Django were found; `shadowlens doctor` shows what would run")
	}
	for _, command := range run.Commands() {
		if command.Status != api.Passed && (command.Tests == nil || len(command.Tests.Broken) == 0) {
			v.Gaps = append(v.Gaps, code(command.Text)+" did not get through the tests; its output is in "+command.Log)
		}
	}
	for _, doubt := range run.Doubts {
		v.Gaps = append(v.Gaps, "the tests may have missed the changes: "+code(doubt.Subject)+" "+doubt.Reason)
	}
	if len(unknown) > 0 {
		const maxFilesNamed = 3
		v.Gaps = append(v.Gaps, "the tests were not compared across the change to "+text.Listed(fspath.Strings(unknown), maxFilesNamed)+
			", since a secret, linked or very large file is not kept")
	}
	return v
}
