package record

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const (
	// formatVersion changes with the types in this package, and with what the recorder notes.
	formatVersion = 1

	// keptStates bounds the records of one store, apart from each workspace's latest.
	keptStates = 12
	// keptFor is how long an unused store, or a workspace's latest record, is kept.
	keptFor = 30 * 24 * time.Hour
	// gracePeriod protects the contents that another process has stored, and whose record it is about to save.
	gracePeriod = time.Hour

	stateSuffix  = ".state"
	latestSuffix = ".latest"
)

// Store keeps the records of one test command in one repository, and the contents of the files that they are compared by.
// Several processes may share it: each file is written whole, and one that is missing, damaged or of another version is passed over.
type Store struct {
	dir fspath.Abs
}

// NewStore returns the store in a cache directory that the keys name.
func NewStore(cache fspath.Abs, keys ...string) *Store { return storeOf(formatVersion, cache, keys) }

// storeOf gives each format version a directory of its own, so that two builds neither replace nor prune each other's records.
func storeOf(version int, cache fspath.Abs, keys []string) *Store {
	return &Store{dir: cache.Child("tests").Child(fmt.Sprintf("%s-v%d", nameOf(keys...), version))}
}

func nameOf(keys ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(keys, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Nearest returns the record that differs from a state in the fewest files, among those with its packages, or nil.
func (s *Store) Nearest(wanted State) *Record {
	if record := s.load(s.dir.Child(wanted.name() + stateSuffix)); record != nil {
		return record
	}
	distances := map[fspath.Abs]int{}
	var candidates []fspath.Abs
	for _, file := range s.records() {
		if state, err := loadState(file); err == nil && state.Packages == wanted.Packages {
			distances[file] = len(ChangedFiles(state.Files, wanted.Files))
			candidates = append(candidates, file)
		}
	}
	slices.SortStableFunc(candidates, func(a, b fspath.Abs) int { return distances[a] - distances[b] })
	return s.firstOf(candidates)
}

// Newest returns the record that was used last, whatever its state, or nil.
func (s *Store) Newest() *Record { return s.firstOf(s.records()) }

func (s *Store) firstOf(files []fspath.Abs) *Record {
	for _, file := range files {
		if record := s.load(file); record != nil {
			return record
		}
	}
	return nil
}

// Latest returns the record that SaveLatest has saved for a workspace, or nil.
func (s *Store) Latest(workspace fspath.Abs) *Record { return s.load(s.latestFile(workspace)) }

// HasLatest reports, without reading it, whether a workspace has such a record.
func (s *Store) HasLatest(workspace fspath.Abs) bool { return osutil.Exists(s.latestFile(workspace)) }

func (s *Store) latestFile(workspace fspath.Abs) fspath.Abs {
	return s.dir.Child(nameOf(workspace.OS()) + latestSuffix)
}

// Save keeps a record, and the contents of its state's files that a later comparison may need.
func (s *Store) Save(record *Record, read func(fspath.Rel) ([]byte, error)) error {
	return s.save(s.dir.Child(record.name()+stateSuffix), record, read)
}

// SaveLatest is Save for the record with which a workspace's next run is to be compared.
func (s *Store) SaveLatest(workspace fspath.Abs, record *Record, read func(fspath.Rel) ([]byte, error)) error {
	return s.save(s.latestFile(workspace), record, read)
}

func (s *Store) save(file fspath.Abs, record *Record, read func(fspath.Rel) ([]byte, error)) error {
	if err := os.MkdirAll(s.contents().OS(), 0o700); err != nil {
		return err
	}
	if err := s.saveContents(record, read); err != nil {
		return err
	}
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	encoder := gob.NewEncoder(zipper)
	body := *record
	body.State = State{}
	if err := errors.Join(encoder.Encode(formatVersion), encoder.Encode(record.State), encoder.Encode(body), zipper.Close()); err != nil {
		return err
	}
	if err := osutil.WriteAtomic(file, packed.Bytes(), 0o600); err != nil {
		return err
	}
	s.prune()
	return nil
}

// load returns nil for a file that cannot be used, so that the record is made again.
func (s *Store) load(file fspath.Abs) *Record {
	record := &Record{}
	var state State
	if read(file, &state, record) != nil {
		return nil
	}
	record.State = state
	_ = os.Chtimes(file.OS(), time.Time{}, time.Now()) // it only delays the pruning
	return record
}

func loadState(file fspath.Abs) (state State, err error) {
	err = read(file, &state, nil)
	return state, err
}

// read decodes the state of a record and, unless that is nil, its body. Only the end of the file has the checksum.
func read(path fspath.Abs, state *State, body *Record) error {
	file, err := os.Open(path.OS())
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	decoder := gob.NewDecoder(unzipped)
	var version int
	if err := decoder.Decode(&version); err != nil || version != formatVersion {
		return fmt.Errorf("%s is not of format version %d", path, formatVersion)
	}
	if err := decoder.Decode(state); err != nil || body == nil {
		return err
	}
	if err := decoder.Decode(body); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, unzipped)
	return err
}

// records lists the store's records, the last used first.
func (s *Store) records() (files []fspath.Abs) {
	entries, _ := os.ReadDir(s.dir.OS()) // there may be no store yet
	used := map[fspath.Abs]time.Time{}
	for _, entry := range entries {
		if file := s.dir.Child(entry.Name()); file.Ext() == stateSuffix || file.Ext() == latestSuffix {
			files = append(files, file)
			used[file] = modified(file)
		}
	}
	slices.SortFunc(files, func(a, b fspath.Abs) int { return used[b].Compare(used[a]) })
	return files
}

func modified(path fspath.Abs) time.Time {
	if info, err := os.Stat(path.OS()); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

// prune ignores errors: another process may be pruning too, and the next save tries again.
func (s *Store) prune() {
	var kept []fspath.Abs
	states := 0
	records := s.records()
	for _, file := range records {
		if file.Ext() == stateSuffix {
			states++
		}
		if file.Ext() == stateSuffix && states > keptStates || time.Since(modified(file)) > keptFor {
			_ = os.Remove(file.OS())
		} else {
			kept = append(kept, file)
		}
	}
	if len(kept) < len(records) {
		s.pruneContents(kept)
	}
	stores, _ := os.ReadDir(s.dir.Dir().OS())
	for _, entry := range stores {
		if other := s.dir.Dir().Child(entry.Name()); time.Since(modified(other)) > keptFor {
			_ = os.RemoveAll(other.OS())
		}
	}
}
