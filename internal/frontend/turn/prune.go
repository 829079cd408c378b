package turn

import (
	"errors"
	"os"
	"slices"
	"time"
)

const (
	maxIdle      = 48 * time.Hour
	maxSessions  = 64
	maxEndingAge = 7 * 24 * time.Hour
	maxEndings   = 32
)

// Prune removes old sessions and endings, and the packs that none needs. It does nothing while another process uses the store.
func (t *Turn) Prune() error {
	lock := t.lock()
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err
	}
	entries, err := os.ReadDir(t.sessions.OS())
	if err != nil {
		return err
	}
	var sessions []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			sessions = append(sessions, info)
		}
	}
	slices.SortFunc(sessions, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	inUse, err := t.pruneEndings()
	for i, session := range sessions {
		dir := t.sessions.Child(session.Name())
		if i >= maxSessions || time.Since(session.ModTime()) > maxIdle {
			err = errors.Join(err, os.RemoveAll(dir.OS()))
			continue
		}
		states, _ := readStates(dir, startKind, standbyKind, judgedKind) // a damaged state needs no packs
		inUse = append(inUse, states...)
	}
	needed := map[string]bool{}
	for _, s := range inUse {
		for _, name := range s.Packs {
			needed[name] = true
		}
	}
	packs, listErr := os.ReadDir(t.packs.OS())
	for _, entry := range packs {
		if !needed[entry.Name()] {
			err = errors.Join(err, os.Remove(t.packs.Child(entry.Name()).OS()))
		}
	}
	return errors.Join(err, listErr, t.pruneFirstFormat())
}

// pruneFirstFormat removes the first release's store, which lay directly in turns, once that has seen no prompt for long.
func (t *Turn) pruneFirstFormat() error {
	sessions := t.store.Dir().Child("sessions")
	if info, err := os.Stat(sessions.OS()); err == nil && time.Since(info.ModTime()) > maxIdle {
		return errors.Join(os.RemoveAll(t.store.Dir().Child("packs").OS()), os.RemoveAll(sessions.OS()))
	}
	return nil
}

// pruneEndings removes the endings that no editor would show, and old dismissals. It returns the states of the rest.
func (t *Turn) pruneEndings() (inUse []state, err error) {
	kept := 0
	for _, e := range slices.Backward(t.readEndings()) {
		if kept >= maxEndings || t.isOver(e) {
			err = errors.Join(err, os.Remove(t.endingFile(e.Session).OS()))
			continue
		}
		if !e.IsClean {
			kept++
		}
		inUse = slices.Concat(inUse, e.Starts, e.Ends)
	}
	for _, file := range list(t.endings, dismissalKind) {
		var d dismissal
		if readGob(file, &d) != nil || time.Since(d.At) > maxEndingAge {
			err = errors.Join(err, os.Remove(file.OS()))
			continue
		}
		inUse = append(inUse, d.Starts...)
	}
	return inUse, err
}
