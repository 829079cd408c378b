package replica

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"io"
	"maps"
	"sync"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/suite"
)

// manifestFormat changes whenever an older kept replica must not be reused.
const manifestFormat = "shadowlens replica 1\n"

// A manifest remembers what each file of a kept replica was copied from.
//
// It is believed only while the copy has the stamp that it names. So a manifest that is out of date, as after a run that was
// killed, can cost time but never gives a wrong file.
type manifest struct {
	file fspath.Abs
	// opened is earlier than any stamp that this run takes of a real file.
	opened time.Time

	mu    sync.Mutex // guards the rest while a syncer's workers run
	state manifestState
	dirty bool
}

type manifestState struct {
	Files map[fspath.Abs]copyState
	// Sites has the stamps of the directories of installed packages.
	Sites map[fspath.Abs]osutil.Stamp
}

// A copyState holds for one file. Unless a stamp had settled when the file was hashed, the file must be hashed again.
type copyState struct {
	Source, Copy               osutil.Stamp
	SourceSettled, CopySettled bool
	Hash                       suite.Hash
}

// loadManifest returns an empty manifest and false if the file is missing, damaged or of another format.
func loadManifest(file fspath.Abs) (*manifest, bool) {
	m := &manifest{file: file, opened: time.Now()}
	m.state = manifestState{Files: map[fspath.Abs]copyState{}, Sites: map[fspath.Abs]osutil.Stamp{}}
	content, _, _ := osutil.ReadUpTo(file, 1<<30)
	if len(content) < sha256.Size {
		return m, false
	}
	sum, body := content[:sha256.Size], content[sha256.Size:]
	if !bytes.Equal(sum, checksum(body)) {
		return m, false
	}
	return m, gob.NewDecoder(bytes.NewReader(body)).Decode(&m.state) == nil
}

func (m *manifest) save() error {
	if !m.dirty {
		return nil
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(m.state); err != nil {
		return err
	}
	m.dirty = false
	return osutil.WriteAtomic(m.file, append(checksum(body.Bytes()), body.Bytes()...), 0o600)
}

func checksum(body []byte) []byte {
	sum := sha256.New()
	sum.Write([]byte(manifestFormat))
	sum.Write(body)
	return sum.Sum(nil)
}

// note records a file that has just been written.
func (m *manifest) note(path fspath.Abs, n *node) error {
	stamp, err := osutil.Lstat(path)
	if err == nil {
		m.set(path, copyState{Source: n.stamp, SourceSettled: n.stamp.SettledAt(m.opened), Copy: stamp, Hash: n.hash})
	}
	return err
}

// confirms reports whether the file at a path is as a node wants it, and if so gives the node its hash.
// now is earlier than this call.
func (m *manifest) confirms(path fspath.Abs, want *node, now time.Time) bool {
	m.mu.Lock()
	state := m.state.Files[path]
	m.mu.Unlock()
	stamp, err := osutil.Lstat(path)
	switch {
	case err != nil, stamp != state.Copy, want.stamp.Perm != state.Source.Perm, want.stamp.Modified != state.Source.Modified:
		return false
	case !state.CopySettled && hashFile(path) != state.Hash:
		return false
	case want.hash != suite.Hash{}:
		if want.hash != state.Hash {
			return false
		}
	case want.stamp != state.Source || !state.SourceSettled:
		if hashFile(want.source) != state.Hash {
			return false
		}
		state.Source = want.stamp
		state.SourceSettled = want.stamp.SettledAt(m.opened)
	}
	want.hash = state.Hash
	state.CopySettled = stamp.SettledAt(now)
	m.set(path, state)
	return true
}

func (m *manifest) set(path fspath.Abs, state copyState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state.Files[path] != state {
		m.state.Files[path] = state
		m.dirty = true
	}
}

// keepOnly forgets the files that a layout lacks.
func (m *manifest) keepOnly(l layout) {
	maps.DeleteFunc(m.state.Files, func(path fspath.Abs, _ copyState) bool { return l.find(path) == nil })
}

// changedSites returns the sites in which something has been installed or removed since they were last given.
func (m *manifest) changedSites(sites []fspath.Abs) (changed []fspath.Abs) {
	for _, site := range sites {
		if stamp, _ := osutil.Stat(site); stamp != m.state.Sites[site] {
			m.state.Sites[site] = stamp
			m.dirty = true
			changed = append(changed, site)
		}
	}
	return changed
}

// hashFile returns zero for a file that cannot be read.
func hashFile(path fspath.Abs) suite.Hash {
	file, err := osutil.OpenNoFollow(path)
	if err != nil {
		return suite.Hash{}
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return suite.Hash{}
	}
	return suite.Hash(sum.Sum(nil))
}
