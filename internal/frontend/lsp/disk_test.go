package lsp

import (
	"os"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
)

// Tools such as `cp -p` and `rsync -t` set the modification time back.
func TestAnEditThatKeepsTheSizeAndModificationTimeIsSeen(t *testing.T) {
	path := fspath.FromOS(testenv.TempDir(t)).Child("a.py")
	longAgo := time.Now().Add(-time.Hour)
	var disk diskCache
	for _, content := range []string{"x = 1\n", "x = 2\n"} {
		testenv.WriteFile(t, path.OS(), content)
		testenv.Must(t, os.Chtimes(path.OS(), longAgo, longAgo))
		if got := disk.read(path).String(); got != content {
			t.Errorf("read %q, want %q", got, content)
		}
	}
}
