package mypy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/vfs"
)

// maxCaches leaves room for the disk, the latest patch, and one more state.
const maxCaches = 3

// plain runs mypy as its command line does. Each run works on a copy of the nearest state's cache.
// So a patch does not pay for undoing the one before, and a run that is cut short spoils nothing.
type plain struct {
	workDir *workDir
	// caches has the one that was used last at its end.
	caches []cache
	made   int
	copier osutil.Copier
}

// cache is a directory that mypy filled for one state of the files.
type cache struct {
	dir      fspath.Abs
	files    vfs.Tree
	packages string
}

// check runs all of a side's command lines.
func (p *plain) check(ctx context.Context, s *side) (_ *outcome, records []proc.Record, err error) {
	if err := p.workDir.write(s); err != nil {
		return nil, nil, err
	}
	fresh, isMixed, err := p.newCache(s)
	if err != nil {
		return nil, nil, err
	}
	found := newOutcome(s)
	for i := 0; i < len(s.runs) && err == nil; i++ {
		var record proc.Record
		record, err = p.run(ctx, s, i, fresh, found)
		records = append(records, record)
	}
	if isMixed && (err != nil || found.stopped) {
		return found, records, errors.Join(err, os.RemoveAll(fresh.dir.OS()))
	}
	return found, records, errors.Join(err, p.keep(fresh))
}

// run adds what one command line says to the outcome.
func (p *plain) run(ctx context.Context, s *side, index int, c cache, into *outcome) (proc.Record, error) {
	run := s.runs[index]
	record := proc.Record{Command: name, Args: slices.Concat(run.Flags, run.Targets), Dir: run.Dir.OS()}
	command, err := p.workDir.command(runScript, s, run, c.dir.Child(strconv.Itoa(index)))
	if err != nil {
		return record, err
	}
	result, err := proc.Run(ctx, command, s.timeout)
	var r reply
	if err == nil && json.Unmarshal(result.Stdout, &r) != nil {
		cause := cmp.Or(text.LastLine(string(result.Stderr)), "it was ended without a word")
		err = api.Failf(api.ToolFailed,
			"mypy gave no answer: %s. See whether it runs in the project's environment.", p.workDir.layout.Real(cause))
	}
	if err != nil {
		result.Record = result.Failure()
	} else {
		into.add(r, s, run, p.workDir.layout)
	}
	// A report shows the command line that the driver stands for.
	result.Record.Command = record.Command
	result.Record.Args = record.Args
	result.Record.Dir = record.Dir
	return result.Record, err
}

// newCache copies the nearest cache, if there is one. isMixed says that the copy is of another state until a run has finished.
func (p *plain) newCache(s *side) (fresh cache, isMixed bool, err error) {
	p.made++
	scratch := owned.Scratch(p.workDir.host)
	fresh = cache{dir: scratch.Child("cache-" + strconv.Itoa(p.made)), files: s.Files(), packages: s.Packages}
	usable := lists.Filter(p.caches, func(c cache) bool { return c.packages == fresh.packages })
	if len(usable) == 0 {
		return fresh, false, nil
	}
	nearest := slices.MinFunc(usable, func(a, b cache) int { return cmp.Compare(a.distance(fresh), b.distance(fresh)) })
	p.caches = slices.DeleteFunc(p.caches, func(c cache) bool { return c.dir == nearest.dir })
	if nearest.distance(fresh) == 0 {
		return nearest, false, nil
	}
	p.caches = append(p.caches, nearest)
	return fresh, true, p.copyDir(nearest.dir, fresh.dir)
}

// distance counts the files in which two caches' states differ.
func (c cache) distance(other cache) int { return len(vfs.Diff(c.files, other.files)) }

func (p *plain) keep(c cache) error {
	p.caches = append(p.caches, c)
	if len(p.caches) <= maxCaches {
		return nil
	}
	oldest := p.caches[0]
	p.caches = p.caches[1:]
	return os.RemoveAll(oldest.dir.OS())
}

// copyDir keeps the files' times, which mypy checks. It follows no link, since the project's code may have made one.
func (p *plain) copyDir(from, to fspath.Abs) error {
	if !osutil.Exists(from) { // mypy stopped before it wrote anything
		return nil
	}
	return filepath.WalkDir(from.OS(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		rest, _ := from.Rel(fspath.FromOS(path))
		switch {
		case entry.IsDir():
			return os.Mkdir(to.Join(rest).OS(), 0o700)
		case entry.Type().IsRegular():
			return p.copyFile(from.Join(rest), to.Join(rest))
		}
		return nil
	})
}

func (p *plain) copyFile(from, to fspath.Abs) error {
	source, err := osutil.OpenNoFollow(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return p.copier.Copy(source, info, to)
}
