package env

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

var (
	requirement = regexp.MustCompile(`(?m)^Requires-Dist: *([A-Za-z0-9._-]+)(.*)$`)
	recordedTop = regexp.MustCompile(`(?m)^([A-Za-z_]\w*)(?:-stubs)?(?:/|\.pyi?,)`)
	editable    = regexp.MustCompile(`"editable"\s*:\s*true`)
	separators  = regexp.MustCompile(`[-_.]+`)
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
			if name, _, _ := strings.Cut(entry.Name(), "-"); strings.HasSuffix(entry.Name(), ".dist-info") {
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

func readDistribution(files *observer, dir fspath.Abs, name string) distribution {
	d := distribution{modules: append(strings.Fields(files.text(dir.Child("top_level.txt"))), name)}
	if editable.MatchString(files.text(dir.Child("direct_url.json"))) {
		return d // Its source is mirrored, so its real imports are known.
	}
	for _, match := range recordedTop.FindAllStringSubmatch(files.text(dir.Child("RECORD")), -1) {
		if match[1] != "__pycache__" && !slices.Contains(d.modules, match[1]) {
			d.modules = append(d.modules, strings.Clone(match[1]))
		}
	}
	for _, match := range requirement.FindAllStringSubmatch(files.text(dir.Child("METADATA")), -1) {
		if !strings.Contains(match[2], "extra") {
			d.requires = append(d.requires, canonical(match[1]))
		}
	}
	return d
}

// canonical spells a distribution's name as its module most often does.
func canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "_") }
