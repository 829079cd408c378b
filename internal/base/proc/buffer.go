package proc

import (
	"bytes"
	"sync"
)

// A headBuffer keeps the start of a stream. It accepts the rest, so that the child never blocks.
type headBuffer struct {
	limit     int
	data      []byte
	truncated bool
}

func (b *headBuffer) Write(p []byte) (int, error) {
	room := min(len(p), b.limit-len(b.data))
	b.data = append(b.data, p[:room]...)
	b.truncated = b.truncated || room < len(p)
	return len(p), nil
}

// head returns at most maxKept bytes. It ends at a line's end if it can, since half a secret might escape redaction.
func head(output []byte) string {
	if len(output) <= maxKept {
		return string(output)
	}
	output = output[:maxKept]
	if end := bytes.LastIndexByte(output, '\n'); end >= maxKept/2 {
		output = output[:end+1]
	}
	return string(output)
}

// A tailBuffer keeps the end of a stream, and may be read while it is written.
type tailBuffer struct {
	mu sync.Mutex // guards data
	// data is longer than maxKept once anything has been dropped.
	data []byte
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	if len(b.data) > 2*maxKept {
		b.data = append(b.data[:0], b.data[len(b.data)-maxKept-1:]...)
	}
	return len(p), nil
}

// tail returns at most maxKept bytes. For the same reason as head, it starts at a line's start if it can.
func (b *tailBuffer) tail() (text string, truncated bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data) <= maxKept {
		return string(b.data), false
	}
	kept := b.data[len(b.data)-maxKept:]
	return string(kept[bytes.IndexByte(kept[:maxKept/2], '\n')+1:]), true
}
