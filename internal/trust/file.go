package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

const formatVersion = 1

// contents is what the trust file holds.
type contents struct {
	Version      int          `json:"version"`
	Repositories []fspath.Abs `json:"repositories"`
}

// fileOf returns the path of the trust file.
func fileOf(environ []string) (fspath.Abs, error) {
	dir := config.DataDir(environ)
	if dir == "" {
		return "", errors.New("there is no home directory to keep trust in; set SHADOWLENS_DATA_DIR")
	}
	return fspath.Top.Resolve(dir).Child("trust.json"), nil
}

// read returns the repositories that a trust file lists. A missing file lists none.
func read(file fspath.Abs) ([]fspath.Abs, error) {
	text, err := osutil.ReadFile(file)
	if osutil.IsMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("no project is trusted, since the trust file cannot be read: %w", err)
	}
	var stored contents
	err = json.Unmarshal(text, &stored)
	if stored.Version > formatVersion {
		return nil, fmt.Errorf("no project is trusted, since a newer shadowlens wrote %s; upgrade this one", file)
	}
	if err == nil {
		err = stored.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("no project is trusted, since %s is damaged (%w); mend or delete it, and run `shadowlens trust`", file, err)
	}
	return stored.Repositories, nil
}

func (c contents) validate() error {
	if c.Version < 1 {
		return errors.New("it has no version")
	}
	for _, entry := range c.Repositories {
		if entry != fspath.Top.Resolve(string(entry)) {
			return fmt.Errorf("%q is not a plain, absolute path", entry)
		}
	}
	return nil
}

// update replaces the list in a trust file with what change makes of it. It leaves a file that it cannot read as it is.
// Readers need no lock, since the file is replaced in one step.
func update(file fspath.Abs, change func([]fspath.Abs) []fspath.Abs) error {
	if err := os.MkdirAll(file.Dir().OS(), 0o700); err != nil {
		return fmt.Errorf("%w; set SHADOWLENS_DATA_DIR to a directory that you can write", err)
	}
	lock := flock.New(file.Dir().Child("trust.lock").OS())
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("cannot lock %s: %w", file, err)
	}
	defer func() { _ = lock.Unlock() }()

	repositories, err := read(file)
	if err != nil {
		return err
	}
	repositories = change(repositories)
	slices.Sort(repositories)
	text, err := json.MarshalIndent(contents{Version: formatVersion, Repositories: slices.Compact(repositories)}, "", "  ")
	if err != nil {
		return err
	}
	return osutil.WriteAtomic(file, append(text, '\n'), 0o600)
}
