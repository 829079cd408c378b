package turn

import (
	"errors"
	"os"
	"slices"
	"time"
)

const (
	maxIdle     = 48 * time.Hour
	maxSessions = 64
)

// Prune removes old sessions, and the packs that no session needs. It does nothing while another process uses the store.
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

	needed := map[string]bool{}
	for i, session := range sessions {
		dir := t.sessions.Child(session.Name())
		if i >= maxSessions || time.Since(session.ModTime()) > maxIdle {
			err = errors.Join(err, os.RemoveAll(dir.OS()))
			continue
		}
		states, _ := readStates(dir, startKind, standbyKind, judgedKind, brokenKind) // a damaged state needs no packs
		for _, s := range states {
			for _, name := range s.Packs {
				needed[name] = true
			}
		}
	}
	packs, listErr := os.ReadDir(t.packs.OS())
	for _, entry := range packs {
		if !needed[entry.Name()] {
			err = errors.Join(err, os.Remove(t.packs.Child(entry.Name()).OS()))
		}
	}
	return errors.Join(err, listErr)
}
