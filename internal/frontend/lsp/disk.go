package lsp

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"sync"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/lsp/overlay"
)

// settleTime exceeds the coarsest timestamps of common file systems: a younger file is read again each time.
const settleTime = 2500 * time.Millisecond

// disk reads the files that are not open, and spares reading those that have not changed. It is safe for concurrent use.
type disk struct {
	mu    sync.Mutex // guards files
	files map[string]diskFile
}

type diskFile struct {
	info    fs.FileInfo
	settled bool
	raw     []byte
	text    *overlay.Text
}

// read returns nil for a file that cannot be read, and the same Text for as long as the content is the same.
func (d *disk) read(path string) *overlay.Text {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	d.mu.Lock()
	file := d.files[path]
	d.mu.Unlock()
	if file.settled && os.SameFile(file.info, info) && file.info.Size() == info.Size() && file.info.ModTime().Equal(info.ModTime()) {
		return file.text
	}
	file.info, file.settled = info, time.Since(info.ModTime()) > settleTime
	raw, err := osutil.ReadFile(fspath.Abs(path))
	if err != nil {
		return nil
	}
	if file.text == nil || !bytes.Equal(raw, file.raw) {
		file.raw, file.text = raw, overlay.FromDisk(raw)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files == nil {
		d.files = map[string]diskFile{}
	}
	d.files[path] = file
	return file.text
}

// keepOnly forgets all other files.
func (d *disk) keepOnly(used map[string]*overlay.Text) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.files, func(path string, _ diskFile) bool { return used[path] == nil })
}
