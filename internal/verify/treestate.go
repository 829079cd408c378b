package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/config"
	"shadowlens/internal/verify/replica"
)

// maxSurveyed bounds a walk of a directory that is far more than a project.
const maxSurveyed = 200_000

// What tools leave behind, beyond the excluded directories.
var (
	artefactDirs  = strings.Fields(`target htmlcov .hypothesis .benchmarks .cache .gradle .next .nuxt .nyc_output .parcel-cache .turbo .idea .jj`)
	artefactFiles = strings.Fields(`.coverage coverage.xml coverage.json coverage.out cover.out lcov.info junit.xml .eslintcache .DS_Store`)
	artefactTypes = strings.Fields(`.pyc .pyo .o .class .log .prof .profraw .tsbuildinfo .swp .swo .swx .tmp`)
)

// A stamp is what stat says of a file.
type stamp struct {
	size, modified int64
	mode           fs.FileMode
}

// A survey holds the files that may bear on a run, by relative path.
type survey map[string]stamp

// Fingerprint returns a text that changes when a file under root does, apart from excluded directories, caches and
// well-known artefacts. It reads no file.
func Fingerprint(ctx context.Context, root string) (string, error) {
	files, err := takeSurvey(ctx, root)
	if err != nil {
		return "", err
	}
	return files.fingerprint(), nil
}

func (s survey) fingerprint() string {
	sum := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(sum, "%s\x00%d %d %d\x00", rel, s[rel].size, s[rel].modified, s[rel].mode)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// differences lists the files that only one survey has, or that have two stamps.
func (s survey) differences(other survey) []string {
	var paths []string
	for rel, ours := range s {
		if theirs, ok := other[rel]; !ok || theirs != ours {
			paths = append(paths, rel)
		}
	}
	for rel := range other {
		if _, ok := s[rel]; !ok {
			paths = append(paths, rel)
		}
	}
	return paths
}

func takeSurvey(ctx context.Context, root string) (survey, error) {
	if _, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("look for changed files: %w", err)
	}
	files := survey{}
	files.add(ctx, root, ".")
	return files, ctx.Err()
}

func (s survey) add(ctx context.Context, root, dir string) {
	if ctx.Err() != nil || len(s) >= maxSurveyed {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // what we cannot read, the commands cannot either
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	// As in a replica, a Go package named build, dist or env is source, just like a Python one.
	holdsOrIsGo := func(name string) bool {
		return holds(name) || name == "__init__.py" && isGoModule(root) && replica.HoldsGo(filepath.Join(root, dir))
	}
	if dir != "." && (holds("CACHEDIR.TAG") || config.Default().ExcludesDir(dir, holdsOrIsGo)) {
		return
	}
	for _, entry := range entries {
		rel := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			if !isArtefactDir(entry.Name(), holds) {
				s.add(ctx, root, rel)
			}
		case !isArtefact(entry.Name()):
			// Stat follows a link, since it is the file behind it that a test reads.
			if info, err := os.Stat(filepath.Join(root, rel)); err == nil && info.Mode().IsRegular() {
				s[rel] = stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
			}
		}
	}
}

func isGoModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// isArtefactDir takes target for build output only beside a file of a tool that writes one, since it is also a name for a package.
func isArtefactDir(name string, beside func(name string) bool) bool {
	if name == "target" {
		return beside("Cargo.toml") || beside("pom.xml") || beside("build.sbt")
	}
	return slices.Contains(artefactDirs, name) || strings.HasSuffix(name, ".egg-info") || name == "coverage" && beside("package.json")
}

func isArtefact(name string) bool {
	return slices.Contains(artefactFiles, name) || slices.Contains(artefactTypes, path.Ext(name)) ||
		strings.HasPrefix(name, ".coverage.") || strings.HasSuffix(name, "~")
}
