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
	"path/filepath"
	"slices"
)

// packCount trades the files that a first record writes against the bytes that one edit rewrites.
const packCount = 64

// pack holds contents by relative path. A path always falls in the same pack, so turns, sessions
// and worktrees share every pack in which they do not differ.
type pack map[string]string

func packOf(rel string) uint32 { return crc32.ChecksumIEEE([]byte(rel)) % packCount }

func split(files map[string]string) (packs [packCount]pack) {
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
func (p pack) save(dir string) (string, error) {
	name := p.name()
	if _, err := os.Stat(filepath.Join(dir, name)); name == "" || err == nil {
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
	return name, place(filepath.Join(dir, name), packed.Bytes(), os.Rename)
}

func loadPack(dir, name string) (pack, error) {
	if name == "" {
		return pack{}, nil
	}
	packed, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, fmt.Errorf("the turn's starting state is lost: %w", err)
	}
	var p pack
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = gob.NewDecoder(unzipper).Decode(&p)
	}
	if err != nil || p.name() != name {
		_ = os.Remove(filepath.Join(dir, name)) // or later turns would share the damage
		return nil, fmt.Errorf("the turn's starting state is damaged in %s", dir)
	}
	return p, nil
}

// place writes a private file that appears whole or not at all. With os.Rename it replaces, and with os.Link it does not.
func place(path string, content []byte, put func(from, to string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if closeErr := draft.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return put(draft.Name(), path)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
