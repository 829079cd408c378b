package record

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/suite"
)

func (s *Store) contents() fspath.Abs { return s.dir.Child("contents") }

func (s *Store) contentFile(hash suite.Hash) fspath.Abs {
	return s.contents().Child(hex.EncodeToString(hash[:]))
}

// Content returns the content that has a hash, if the store has kept it.
func (s *Store) Content(hash suite.Hash) ([]byte, error) {
	content, err := osutil.ReadFile(s.contentFile(hash))
	if err == nil && sha256.Sum256(content) != hash {
		return nil, errors.Join(errors.New("a stored file is damaged"), os.Remove(s.contentFile(hash).OS()))
	}
	return content, err
}

// saveContents keeps sources, settings, and the smaller files that tests have read.
func (s *Store) saveContents(record *Record, read func(fspath.Rel) ([]byte, error)) error {
	const largest = 4 << 20
	wasRead := map[fspath.Rel]bool{}
	for _, site := range record.Sites {
		if site.Kind == File {
			wasRead[fspath.Rel(site.Name)] = true
		}
	}
	for file, hash := range record.Files {
		isNeeded := wasRead[file] || slices.Contains([]string{".py", ".toml", ".ini", ".cfg"}, file.Ext())
		if !isNeeded || osutil.Exists(s.contentFile(hash)) {
			continue
		}
		// Without a file's content, a change to it selects every test.
		if content, err := read(file); err == nil && len(content) <= largest && sha256.Sum256(content) == hash {
			// Content checks the hash, so half a file does no harm.
			if err := os.WriteFile(s.contentFile(hash).OS(), content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) pruneContents(records []fspath.Abs) {
	used := map[suite.Hash]bool{}
	for _, file := range records {
		state, _ := loadState(file) // a damaged record needs nothing
		for _, hash := range state.Files {
			used[hash] = true
		}
	}
	entries, _ := os.ReadDir(s.contents().OS())
	for _, entry := range entries {
		var hash suite.Hash
		decoded, _ := hex.DecodeString(entry.Name())
		copy(hash[:], decoded)
		if file := s.contents().Child(entry.Name()); !used[hash] && time.Since(modified(file)) > gracePeriod {
			_ = os.Remove(file.OS())
		}
	}
}
