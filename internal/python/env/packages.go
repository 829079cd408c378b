package env

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxPackageEntries bounds what is looked at in one package. Its upper levels come first.
const maxPackageEntries = 400

// Packages notices an edit inside an installed package, which no installer records. The zero value is ready.
// It is not safe for concurrent use.
type Packages struct {
	stamps map[string]uint64
}

// Edited reports whether one of the named top-level packages has changed since it was last asked about.
func (p *Packages) Edited(env *Env, names []string) bool {
	if p.stamps == nil {
		p.stamps = map[string]uint64{}
	}
	edited := false
	for _, site := range env.SearchPaths {
		if base := filepath.Base(site); base != sitePackages && base != distPackages || slices.Contains(env.Sources, site) {
			continue
		}
		for _, name := range names {
			dir := filepath.Join(site, name)
			now := stampPackage(dir)
			if before, known := p.stamps[dir]; known && before != now {
				edited = true
			}
			p.stamps[dir] = now
		}
	}
	return edited
}

func stampPackage(dir string) uint64 {
	sum, seen := fnv.New64a(), 0
	for queue := []string{dir}; len(queue) > 0 && seen < maxPackageEntries; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // most names are not packages of this directory at all
		for _, entry := range entries {
			switch name := entry.Name(); {
			case name == "__pycache__":
				continue
			case entry.IsDir():
				queue = append(queue, filepath.Join(queue[0], name))
			case strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".pyi") || name == "py.typed":
				if info, err := entry.Info(); err == nil {
					sum.Write(fmt.Appendln(nil, queue[0], name, info.Size(), info.ModTime().UnixNano()))
				}
			}
			seen++
		}
	}
	return sum.Sum64()
}
