package turn

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// packCount trades the files that a first record writes against the bytes that one edit rewrites.
const packCount = 64

// pack holds contents by relative path. A path always falls in the same pack, so turns, sessions
// and worktrees share every pack in which they do not differ.
type pack map[fspath.Rel]string

func packOf(rel fspath.Rel) uint32 { return crc32.ChecksumIEEE([]byte(rel)) % packCount }

func split(files map[fspath.Rel]string) (packs [packCount]pack) {
	for rel, content := range files {
		i := packOf(rel)
		if packs[i] == nil {
			packs[i] = pack{}
		}
		packs[i][rel] = content
	}
	return packs
}

// name is the hash of what the pack holds, or "" if that is nothing.
func (p pack) name() string {
	if len(p) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(hash, "%q%d:", rel, len(p[rel]))
		_, _ = io.WriteString(hash, p[rel]) // a hash takes everything
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// save stores the pack unless it is there already, and returns its name.
func (p pack) save(dir fspath.Abs) (string, error) {
	name := p.name()
	if name == "" || osutil.Exists(dir.Child(name)) {
		return name, nil
	}
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return "", err
	}
	if err := gob.NewEncoder(zipper).Encode(p); err != nil {
		return "", err
	}
	if err := zipper.Close(); err != nil {
		return "", err
	}
	return name, osutil.WriteAtomic(dir.Child(name), packed.Bytes(), 0o600)
}

func loadPack(dir fspath.Abs, name string) (pack, error) {
	if name == "" {
		return pack{}, nil
	}
	packed, err := osutil.ReadFile(dir.Child(name))
	if err != nil {
		return nil, fmt.Errorf("the turn's starting state is lost: %w", err)
	}
	var p pack
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = gob.NewDecoder(unzipper).Decode(&p)
	}
	if err != nil || p.name() != name {
		_ = os.Remove(dir.Child(name).OS()) // or later turns would share the damage
		return nil, fmt.Errorf("the turn's starting state is damaged in %s", dir)
	}
	return p, nil
}

// diff returns the paths at which two packs differ.
func (p pack) diff(other pack) (paths []fspath.Rel) {
	for rel, content := range p {
		if otherContent, ok := other[rel]; !ok || otherContent != content {
			paths = append(paths, rel)
		}
	}
	for rel := range other {
		if _, ok := p[rel]; !ok {
			paths = append(paths, rel)
		}
	}
	return paths
}

func (p pack) version(rel fspath.Rel, executables map[fspath.Rel]bool) Version {
	content, exists := p[rel]
	return Version{Exists: exists, Content: []byte(content), Executable: executables[rel]}
}
