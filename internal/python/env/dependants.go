package env

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

var (
	requirement = regexp.MustCompile(`(?m)^Requires-Dist: *([A-Za-z0-9._-]+)(.*)$`)
	recordedTop = regexp.MustCompile(`(?m)^([A-Za-z_]\w*)(?:-stubs)?(?:/|,|\.pyi?,)`)
	recordedPth = regexp.MustCompile(`(?m)^([^/,]+\.pth),`)
	editable    = regexp.MustCompile(`"editable"\s*:\s*true`)
	separators  = regexp.MustCompile(`[-_.]+`)
	// developmentExtra matches the marker of what a library needs only for its own upkeep, and so does not import.
	developmentExtra = regexp.MustCompile(`extra *== *["'](?:dev|develop|development|tests?|testing|docs?|lint|benchmarks?)["']`)
)

// distribution is an installed package as its metadata describes it.
type distribution struct {
	modules, requires []string
}

// dependants maps each top-level module that an installed package needs, directly or not, to those packages' own modules.
func dependants(sites []fspath.Abs) map[string][]string {
	installed := map[string]distribution{}
	for _, site := range sites {
		// These files need no watching, since installers replace them only together with their directory.
		files := newObserver()
		for _, entry := range files.list(site) {
			if name, _, _ := strings.Cut(entry.Name(), "-"); isDistribution(entry) {
				installed[canonical(name)] = readDistribution(files, site.Child(entry.Name()), canonical(name))
			}
		}
	}

	users := map[string][]string{}
	for _, user := range installed {
		needed := map[string]bool{}
		for queue := slices.Clone(user.requires); len(queue) > 0; queue = queue[1:] {
			if !needed[queue[0]] {
				needed[queue[0]] = true
				queue = append(queue, installed[queue[0]].requires...)
			}
		}
		for name := range needed {
			for _, module := range slices.Concat(installed[name].modules, []string{name}) {
				users[module] = append(users[module], user.modules...)
			}
		}
	}
	for module, list := range users {
		slices.Sort(list)
		users[module] = slices.Compact(list)
	}
	return users
}

func isDistribution(entry fs.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".dist-info") }

func readDistribution(files *observer, dir fspath.Abs, name string) distribution {
	d := distribution{modules: append(strings.Fields(files.text(dir.Child("top_level.txt"))), name)}
	record := files.text(dir.Child("RECORD"))
	for _, match := range recordedTop.FindAllStringSubmatch(record, -1) {
		if match[1] != "__pycache__" && !slices.Contains(d.modules, match[1]) {
			d.modules = append(d.modules, strings.Clone(match[1]))
		}
	}
	for _, match := range recordedPth.FindAllStringSubmatch(record, -1) {
		d.modules = append(d.modules, modulesNamedBy(files, dir.Dir().Child(match[1]))...)
	}
	if editable.MatchString(files.text(dir.Child("direct_url.json"))) {
		return d // Its source is mirrored, so its real imports are known.
	}
	for _, match := range requirement.FindAllStringSubmatch(files.text(dir.Child("METADATA")), -1) {
		if !developmentExtra.MatchString(match[2]) {
			d.requires = append(d.requires, canonical(match[1]))
		}
	}
	return d
}

// modulesNamedBy returns the top-level names in the directories that a .pth file lists.
func modulesNamedBy(files *observer, pth fspath.Abs) (modules []string) {
	for line := range strings.Lines(files.text(pth)) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		for _, entry := range files.list(pth.Dir().Resolve(line)) {
			if name, extension, _ := strings.Cut(entry.Name(), "."); extension == "" || extension == "py" || extension == "pyi" {
				modules = append(modules, name)
			}
		}
	}
	return modules
}

// canonical spells a distribution's name as its module most often does.
func canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "_") }
