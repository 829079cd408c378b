package verify

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

// feed passes a text through an output in a pipe's portions, and returns the log and the end.
func feed(t *testing.T, text string, room int) (o *output, log, end string) {
	t.Helper()
	file, err := os.Create(t.TempDir() + "/log")
	if err != nil {
		t.Fatal(err)
	}
	o = &output{log: file, room: room, scan: func(string) {}, toReal: func(text string) string { return text }}
	for portion := range slices.Chunk([]byte(text), 32<<10) {
		if _, err := o.Write(portion); err != nil || len(o.pending)+len(o.held) > 3*blockBytes {
			t.Fatalf("%v, holding %d bytes", err, len(o.pending)+len(o.held))
		}
	}
	end = o.close()
	return o, read(file.Name()), end
}

func TestASecretAcrossTwoBlocksIsRedacted(t *testing.T) {
	testenv.SkipIfShort(t)
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("QUJDQUJDQUJDQUJDQUJD\n", 20) + "-----END PRIVATE KEY-----"
	for _, secret := range []string{key, "ghp_" + strings.Repeat("QUJD", 9), "ghp_\x1b[1m" + strings.Repeat("QUJD", 9)} {
		before, after := strings.Repeat(" ", blockBytes-len(secret)/2), strings.Repeat(" ", 2*marginBytes)
		if _, log, _ := feed(t, before+secret+after, maxLogBytes); log != before+"[REDACTED]"+after {
			t.Errorf("the log holds %q", strings.TrimSpace(log))
		}
	}
}

func TestAFullLogKeepsBothEndsAndSaysSo(t *testing.T) {
	o, log, _ := feed(t, "first\n"+strings.Repeat("line\n", 400_000)+"last", 1)
	if !strings.HasPrefix(log, "first\n") || !strings.HasSuffix(log, "line\nlast") || len(log) > 4*blockBytes || o.lines != 400_002 {
		t.Errorf("%d lines gave a log of %d bytes", o.lines, len(log))
	}
	contains(t, log, "[shadowlens: the log is capped")
}

func TestAnEndlessLineLeavesItsEnd(t *testing.T) {
	text := strings.Repeat("€", 300_000) + "end"
	o, log, end := feed(t, text, maxLogBytes)
	lines, truncated := tail(end)
	if log != text || o.lines != 1 || !truncated || len(lines) != 1 || len(lines[0]) > tailBytes || !utf8.ValidString(lines[0]) {
		t.Errorf("%d lines, a log of %d bytes, and a tail of %d lines", o.lines, len(log), len(lines))
	}
	contains(t, lines[0], "…€", "€end")
}

func TestOldLogsMakeRoomForANewOne(t *testing.T) {
	dir := t.TempDir()
	for i := range keptLogs + 5 {
		path, then := fmt.Sprintf("%s/logs/%d.log", dir, i), time.Now().Add(-time.Duration(i)*time.Minute)
		testenv.WriteFile(t, path, "kept")
		if err := os.Chtimes(path, then, then); err != nil {
			t.Fatal(err)
		}
	}
	log, err := createLog(fspath.Abs(dir), "../a b")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if entries, _ := os.ReadDir(dir + "/logs"); len(entries) != keptLogs || read(dir+"/logs/0.log") != "kept" {
		t.Errorf("%d logs are left, or not the newest", len(entries))
	}
	contains(t, log.Name(), "/logs/_a_b-")
}
