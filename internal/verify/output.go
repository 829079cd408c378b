package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
)

const (
	tailLines = 50
	tailBytes = 8000

	// Output is cleaned in blocks of about blockBytes. A secret of up to marginBytes is never split between two.
	blockBytes  = 256 << 10
	marginBytes = 8 << 10

	// The scanner sees the start of a line, and only the first few of a row of equal lines.
	scannedBytes   = 8 << 10
	scannedRepeats = 4
	// It may shorten a line of more than shortLine bytes, and half a secret would escape redaction.
	shortLine = 160
)

// output takes what a command prints, in bounded memory: it feeds the scanner, writes the log, and keeps the end.
type output struct {
	log io.WriteCloser
	// room is how much more the log may take, the output's end apart.
	room     int
	scan     func(line string)
	redactor *redact.Redactor
	toReal   func(string) string

	pending []byte
	// held is the last block. It is kept from the log until the next comes, since it may hold part of the tail.
	held string
	// flushed says that there was output before held, of which dropped bytes did not go to the log.
	flushed bool
	dropped int64
	logErr  error

	lines    int
	midLine  bool
	previous string
	repeats  int
}

// Write never fails, so that a full disk does not break the command's pipe.
func (o *output) Write(p []byte) (int, error) {
	o.pending = append(o.pending, p...)
	for len(o.pending) >= blockBytes+marginBytes {
		cut := o.boundary()
		o.flushHeld()
		o.held = o.read(o.pending[:cut])
		o.pending = o.pending[:copy(o.pending, o.pending[cut:])]
	}
	return len(p), nil
}

// boundary finds a place, at a line's end if there is one, where cleaning the two sides apart equals cleaning them together.
func (o *output) boundary() (cut int) {
	clean := func(raw []byte) string { return o.clean(printable(raw)) }
	for limit := blockBytes; limit > blockBytes/2; limit = cut - marginBytes/8 {
		cut = limit
		if i := bytes.LastIndexByte(o.pending[limit-marginBytes:limit], '\n'); i >= 0 {
			cut = limit - marginBytes + i + 1
		}
		for n := 1; n < utf8.UTFMax && !utf8.RuneStart(o.pending[cut]); n++ {
			cut--
		}
		around := o.pending[cut-marginBytes : cut+marginBytes]
		if clean(around) == clean(around[:marginBytes])+clean(around[marginBytes:]) {
			break
		}
	}
	return cut
}

// read counts and scans the lines of a block, and returns it as printable text.
func (o *output) read(raw []byte) string {
	block := printable(raw)
	for line := range strings.Lines(block) {
		continued := o.midLine
		o.midLine = line[len(line)-1] != '\n'
		if continued {
			continue
		}
		o.lines++
		if line != o.previous {
			o.previous = line
			o.repeats = 0
		}
		o.repeats++
		if o.repeats > scannedRepeats {
			continue
		}
		line = strings.TrimSuffix(line, "\n")
		if len(line) > shortLine {
			line, _ = o.redactor.Redact(line[:min(len(line), scannedBytes+marginBytes)])
			line = strings.ToValidUTF8(line[:min(len(line), scannedBytes)], "")
		}
		o.scan(strings.Clone(line)) // a line that the scanner keeps must not keep its block
	}
	return block
}

// flushHeld passes the held block on to the log.
func (o *output) flushHeld() {
	o.flushed = o.flushed || o.held != ""
	if o.room > 0 {
		o.write(o.clean(o.held))
	} else {
		o.dropped += int64(len(o.held))
	}
}

func (o *output) write(text string) {
	o.room -= len(text)
	if o.logErr == nil {
		_, o.logErr = io.WriteString(o.log, text)
	}
}

// close completes the log, and returns the end of the output, clean.
func (o *output) close() string {
	end := o.clean(o.held + o.read(o.pending))
	if o.dropped > 0 {
		o.write("\n[shadowlens: " + o.gap() + "]\n")
	}
	o.write(end)
	o.logErr = cmp.Or(o.logErr, o.log.Close())
	return end
}

// gap says what the log lacks, if anything.
func (o *output) gap() string {
	switch {
	case o.logErr != nil:
		return fmt.Sprintf("the log is incomplete: %v", o.logErr)
	case o.dropped > 0:
		return fmt.Sprintf("the log is capped at %d MB, and lacks %d bytes from the middle", maxLogBytes>>20, o.dropped)
	}
	return ""
}

// clean rewrites a replica's paths and redacts secrets. The text must be printable already.
func (o *output) clean(text string) string {
	text, _ = o.redactor.Redact(o.toReal(text))
	return text
}

// printable strips escapes, and gives each state of a line that a carriage return redraws a line of its own.
func printable(raw []byte) string {
	for _, c := range raw {
		if c > '~' || c < ' ' && c != '\n' && c != '\t' {
			return redact.Printable(strings.ReplaceAll(strings.ReplaceAll(string(raw), "\r\n", "\n"), "\r", "\n"))
		}
	}
	return string(raw)
}

// tail returns the last lines of a text, within the limits once they are indented, and whether that is less than all.
func tail(printed string) (lines []string, truncated bool) {
	printed = strings.TrimRight(printed, "\n")
	if printed == "" {
		return nil, false
	}
	start := len(printed) + 1
	room := tailBytes
	for n := 0; n < tailLines && start > 0; n++ {
		before := strings.LastIndexByte(printed[:start-1], '\n') + 1
		room -= len(indent) + start - before
		if room < 0 {
			if n == 0 {
				end := strings.Clone(printed[before-room+len(text.Ellipsis):])
				return []string{text.Ellipsis + strings.ToValidUTF8(end, "")}, true
			}
			break
		}
		start = before
	}
	return strings.Split(strings.Clone(printed[start:]), "\n"), start > 0
}
