package env

import (
	"fmt"
	"hash/fnv"
	"strings"

	"shadowlens/internal/base/fspath"
)

// maxPackageEntries bounds what is looked at in one package. Its upper levels come first.
const maxPackageEntries = 400

// Packages notices an edit inside an installed package, which no installer records. The zero value is ready.
// It is not safe for concurrent use.
type Packages struct {
	known map[fspath.Abs]packageState
}

type packageState struct {
	sum  uint64
	seen *observer
}

// Edited reports whether one of the named top-level packages has changed since it was last asked about.
// A name that is not installed costs no system call. A package that comes or goes changes Env.Fingerprint instead.
func (p *Packages) Edited(env *Env, names []string) bool {
	if p.known == nil {
		p.known = map[fspath.Abs]packageState{}
	}
	edited := false
	for _, name := range names {
		for _, dir := range env.packages[name] {
			before, known := p.known[dir]
			if known && before.seen.unchanged() {
				continue
			}
			p.known[dir] = readPackage(dir)
			edited = edited || known && p.known[dir].sum != before.sum
		}
	}
	return edited
}

func readPackage(dir fspath.Abs) packageState {
	seen := newObserver()
	sum := fnv.New64a()
	count := 0
	for queue := []fspath.Abs{dir}; len(queue) > 0 && count < maxPackageEntries; queue = queue[1:] {
		for _, entry := range seen.list(queue[0]) {
			name := entry.Name()
			switch path := queue[0].Child(name); {
			case name == "__pycache__":
				continue
			case entry.IsDir():
				queue = append(queue, path)
			case strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".pyi") || name == "py.typed":
				// The ctime is left out. uv hard-links packages, so installing one anywhere else changes it here.
				stamp := seen.stamp(path)
				sum.Write(fmt.Appendln(nil, path, stamp.Size, stamp.Modified))
			}
			count++
		}
	}
	return packageState{sum.Sum64(), seen}
}
