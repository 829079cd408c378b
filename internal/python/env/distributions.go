package env

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/python/requirements"
)

var (
	requirement = regexp.MustCompile(`(?m)^Requires-Dist: *([A-Za-z0-9._-]+)(.*)$`)
	// eggRequirement matches a name in the requires.txt of an egg. Those of extras follow under headings in brackets.
	eggRequirement = regexp.MustCompile(`(?m)^[A-Za-z0-9._-]+`)
	recordedTop    = regexp.MustCompile(`(?m)^([A-Za-z_]\w*)(?:-stubs)?(?:/|,|\.pyi?,)`)
	recordedPth    = regexp.MustCompile(`(?m)^([^/,]+\.pth),`)
	// developmentExtra matches the marker of what a library needs for its own upkeep.
	developmentExtra = regexp.MustCompile(`extra *== *["'](?:dev|develop|development|tests?|testing|docs?|lint|benchmarks?)["']`)
)

// distribution is an installed package as its metadata describes it.
type distribution struct {
	modules []string
	// version is "" if the name of its metadata does not tell.
	version string
	// requires and developsWith hold canonical names.
	requires, developsWith []string
	// origin is the real directory that it was installed from, or "".
	origin   fspath.Abs
	editable bool
}

// readDistributions returns what is installed in the sites, by canonical name. Of two with one name it has the first.
func readDistributions(sites []fspath.Abs) map[string]distribution {
	installed := map[string]distribution{}
	// These files need no watching, since installers replace them only together with their directory.
	files := newObserver()
	for _, site := range sites {
		for _, entry := range files.list(site) {
			name, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".egg-info"), "-")
			name = canonical(name)
			if _, known := installed[name]; !known && isDistribution(entry) {
				installed[name] = readDistribution(files, site.Child(entry.Name()), name)
			}
		}
	}
	return installed
}

// Installed reports whether a distribution is installed, however its name is spelt, and returns its version if that is known.
func (e *Env) Installed(name string) (version string, ok bool) {
	version, ok = e.versions[canonical(name)]
	return version, ok
}

func isDistribution(entry fs.DirEntry) bool {
	return strings.HasSuffix(entry.Name(), ".dist-info") || strings.HasSuffix(entry.Name(), ".egg-info")
}

func readDistribution(files *observer, dir fspath.Abs, name string) distribution {
	d := distribution{modules: append(strings.Fields(files.text(dir.Child("top_level.txt"))), name)}
	if fields := strings.Split(strings.TrimSuffix(dir.Base(), dir.Ext()), "-"); len(fields) > 1 {
		d.version = fields[1]
	}
	record := files.text(dir.Child("RECORD"))
	for _, match := range recordedTop.FindAllStringSubmatch(record, -1) {
		if match[1] != "__pycache__" {
			d.modules = append(d.modules, match[1])
		}
	}
	for _, match := range recordedPth.FindAllStringSubmatch(record, -1) {
		for line := range strings.Lines(files.text(dir.Dir().Child(match[1]))) {
			if line = strings.TrimSpace(line); line != "" {
				d.modules = append(d.modules, modulesIn(files, dir.Dir().Resolve(line))...)
			}
		}
	}
	d.modules = lists.Map(lists.Union(d.modules), strings.Clone)

	d.origin, d.editable = readOrigin(files.text(dir.Child("direct_url.json")))
	if d.editable {
		if d.origin != "" { // An import hook records no directory.
			d.modules = lists.Union(d.modules, modulesIn(files, d.origin), modulesIn(files, d.origin.Child("src")))
		}
		return d // Its source is mirrored, so its real imports are known.
	}
	for _, match := range requirement.FindAllStringSubmatch(files.text(dir.Child("METADATA")), -1) {
		if developmentExtra.MatchString(match[2]) {
			d.developsWith = append(d.developsWith, canonical(match[1]))
		} else {
			d.requires = append(d.requires, canonical(match[1]))
		}
	}
	always, extras, _ := strings.Cut("\n"+files.text(dir.Child("requires.txt")), "\n[")
	_, extras, _ = strings.Cut(extras, "\n")
	d.requires = append(d.requires, lists.Map(eggRequirement.FindAllString(always, -1), canonical)...)
	d.developsWith = append(d.developsWith, lists.Map(eggRequirement.FindAllString(extras, -1), canonical)...)
	return d
}

// readOrigin reads a direct_url.json, which only a package that came from no index has.
func readOrigin(content string) (dir fspath.Abs, editable bool) {
	var direct struct {
		URL       string `json:"url"`
		Directory *struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	if json.Unmarshal([]byte(content), &direct) != nil || direct.Directory == nil {
		return "", false
	}
	if address, err := url.Parse(direct.URL); err == nil && absolute(address.Path) != "" {
		dir = osutil.RealPath(absolute(address.Path))
	}
	return dir, direct.Directory.Editable
}

// modulesIn returns the top-level names that a directory may offer.
func modulesIn(files *observer, dir fspath.Abs) (modules []string) {
	for _, entry := range files.list(dir) {
		if name, extension, _ := strings.Cut(entry.Name(), "."); extension == "" || extension == "py" || extension == "pyi" {
			modules = append(modules, name)
		}
	}
	return modules
}

// canonical spells a distribution's name as its module most often does.
func canonical(name string) string { return strings.ReplaceAll(requirements.Normalize(name), "-", "_") }
