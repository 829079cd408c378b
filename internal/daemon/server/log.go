package server

import (
	"os"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
)

// maxLog is the size at which the log starts afresh. One earlier log is kept.
const maxLog = 1 << 20

// Log is the daemon's log file. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex // makes a write and its rotation one step
	file *os.File
}

// OpenLog opens the log in a runtime directory.
func OpenLog(runtimeDir fspath.Abs) (*Log, error) {
	dir, err := wire.OpenDir(runtimeDir)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(wire.LogPath(dir.Path).OS(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &Log{file: file}, nil
}

// Write appends a message. A full log is copied and emptied, not renamed, since it is also the daemon's standard error.
func (l *Log) Write(message []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(len(message)) > maxLog {
		if old, err := os.ReadFile(l.file.Name()); err == nil {
			_ = os.WriteFile(l.file.Name()+".1", old, 0o600) // the cap matters more than the history
		}
		if err := l.file.Truncate(0); err != nil {
			return 0, err
		}
	}
	if _, err := l.file.Write(message[:min(len(message), maxLog)]); err != nil {
		return 0, err
	}
	return len(message), nil
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
