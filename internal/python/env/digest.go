package env

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// maxDigestEntries bounds the walk of Digest. It also ends a loop of symlinks.
const maxDigestEntries = 200_000

// Digest identifies all that a type checker can read in some of the environment's search paths, but for the standard library.
// Unlike Fingerprint it looks at every depth, and it is the same for two environments into which uv has linked the same packages.
// portable takes out of a text what differs between such environments.
func (e *Env) Digest(ctx context.Context, paths []string, portable func(string) string) (string, error) {
	sum := sha256.New()
	d := digester{sum: sum, portable: portable, left: maxDigestEntries}
	for _, path := range paths {
		if dir := fspath.FromOS(path); !slices.Contains(e.standard, dir) {
			if err := d.add(ctx, dir, 0); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

type digester struct {
	sum      io.Writer
	portable func(string) string
	left     int
}

// add takes in what lies at a path, which is so many levels below a search path.
func (d *digester) add(ctx context.Context, path fspath.Abs, depth int) error {
	if d.left--; d.left < 0 {
		return errors.New("the installed packages have too many files")
	}
	fmt.Fprintln(d.sum, d.portable(string(path)))
	isSource := strings.HasSuffix(path.Base(), ".py") || strings.HasSuffix(path.Base(), ".pyi")
	switch {
	case !isSource && osutil.IsDir(path):
		return d.addEntries(ctx, path, depth)
	case isSource && depth == 1: // An installer writes some of these itself, each time.
		content, err := osutil.ReadFile(path)
		fmt.Fprintf(d.sum, "%q\n", d.portable(string(content)))
		return err
	case isSource, depth == 0, path.Base() == "py.typed":
		stamp, _ := osutil.Stat(path) // A missing file has the zero stamp.
		fmt.Fprintln(d.sum, stamp.Size, stamp.Modified)
	}
	return nil
}

func (d *digester) addEntries(ctx context.Context, dir fspath.Abs, depth int) error {
	if strings.HasSuffix(dir.Base(), "-info") {
		return nil // Its name has the version, and its files are the installer's.
	}
	entries, _ := os.ReadDir(dir.OS()) // What cannot be listed cannot be imported.
	for _, entry := range entries {
		if entry.Name() == "__pycache__" {
			continue
		}
		if err := d.add(ctx, dir.Child(entry.Name()), depth+1); err != nil {
			return err
		}
	}
	return ctx.Err()
}
