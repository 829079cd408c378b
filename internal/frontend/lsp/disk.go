package lsp

import (
	"bytes"
	"maps"
	"sync"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/lsp/overlay"
)

// diskCache reads the files that are not open, and skips those that have not changed. It is safe for concurrent use.
type diskCache struct {
	mu    sync.Mutex // guards files
	files map[fspath.Abs]diskFile
}

type diskFile struct {
	// stamp is zero if the file was too young for its stamp to be trusted.
	stamp osutil.Stamp
	raw   []byte
	text  *overlay.Text
}

// read returns nil for a file that cannot be read, and the same Text for as long as the content is the same.
func (d *diskCache) read(path fspath.Abs) *overlay.Text {
	stamp, err := osutil.Stat(path)
	if err != nil {
		return nil
	}
	d.mu.Lock()
	file := d.files[path]
	d.mu.Unlock()
	if file.stamp == stamp {
		return file.text
	}
	file.stamp = osutil.Stamp{}
	if stamp.SettledAt(time.Now()) {
		file.stamp = stamp
	}
	raw, err := osutil.ReadFile(path)
	if err != nil {
		return nil
	}
	if file.text == nil || !bytes.Equal(raw, file.raw) {
		file.raw = raw
		file.text = overlay.FromDisk(raw)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files == nil {
		d.files = map[fspath.Abs]diskFile{}
	}
	d.files[path] = file
	return file.text
}

// keepOnly forgets all other files.
func (d *diskCache) keepOnly(used map[fspath.Abs]*overlay.Text) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.files, func(path fspath.Abs, _ diskFile) bool { return used[path] == nil })
}
