package turn

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// This file reads and writes the store's small files.

// list returns the files of some kinds in a session's directory.
func list(dir fspath.Abs, kinds ...string) (files []fspath.Abs) {
	entries, _ := os.ReadDir(dir.OS()) // a session need not have begun
	for _, entry := range entries {
		if slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(entry.Name(), kind) }) {
			files = append(files, dir.Child(entry.Name()))
		}
	}
	return files
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func createUnlessThere(path fspath.Abs, content []byte) error {
	if err := osutil.CreateAtomic(path, content, 0o600); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func readJSON(path fspath.Abs, value any) bool {
	encoded, err := osutil.ReadFile(path)
	return err == nil && json.Unmarshal(encoded, value) == nil
}

func writeJSON(path fspath.Abs, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return osutil.WriteAtomic(path, encoded, 0o600)
}

func readGob(path fspath.Abs, value any) error {
	encoded, err := osutil.ReadFile(path)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(value)
}

func writeGob(path fspath.Abs, value any) error {
	encoded, err := encodeGob(value)
	if err != nil {
		return err
	}
	return osutil.WriteAtomic(path, encoded, 0o600)
}

func encodeGob(value any) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(value)
	return buffer.Bytes(), err
}
