package testrun

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
)

const settingsVariable = "DJANGO_SETTINGS_MODULE"

var (
	defaultSettings = regexp.MustCompile(settingsVariable + `['"]\s*(?:,|\]\s*=)\s*['"]([\w.]+)['"]`)
	// choosesSettings matches the ways in which pytest's settings or a conftest configure Django.
	choosesSettings = regexp.MustCompile(settingsVariable + `|--ds\b|settings\.configure\(`)
)

// findManage returns the manage.py that has the most tests below it, or "".
// One in a subdirectory with no more than half of them is a demo's, in a project that runs its tests in another way.
func (d *detection) findManage(tests []testFile) (best string) {
	most := len(tests) / 2
	for _, manage := range d.files.named("manage.py") {
		if !strings.Contains(strings.ToLower(d.files.read(manage)), "django") {
			continue
		}
		if manage == "manage.py" {
			return manage
		}
		if count := len(testsBelow(path.Dir(manage), tests)); count > most {
			best = manage
			most = count
		}
	}
	return best
}

func (d *detection) chooseForDjango(manage string, tests []testFile) choice {
	dir := path.Dir(manage)
	if settings := d.pytestSettings("."); settings != "" {
		return d.pytest(d.missingSettings(manage, settings))
	}
	var paths []string
	if dir != "." {
		paths = []string{dir}
	}
	inside := testsBelow(dir, tests)
	settings := d.pytestSettings(dir)
	var chosen choice
	switch {
	case settings != "" || d.conftestChoosesSettings():
		chosen = d.pytest(d.missingSettings(manage, settings), paths...)
	case anyNeedsPytest(inside) && (d.environment.Has("pytest_django") || allNeedPytest(inside)):
		if named := pytestPaths(inside); named != nil {
			paths = named
		}
		chosen = d.pytest(d.missingSettings(manage, settings), paths...)
	case len(inside) > 0:
		chosen = d.djangoRunner(manage, inside)
	}
	outside := slices.DeleteFunc(slices.Clone(tests), func(t testFile) bool { return isBelow(t.path, dir) })
	chosen.notes = append(chosen.notes, passedOver(outside)...)
	return chosen
}

// djangoRunner runs the tests that Django finds from the directory of manage.py. It enters only packages, so if it would find none,
// their directories are named.
func (d *detection) djangoRunner(manage string, tests []testFile) choice {
	dir := path.Dir(manage)
	words := []string{pathArgument(manage), "test"}
	found := tests
	if slices.ContainsFunc(tests, testFile.isNamedForUnittest) {
		found = lists.Filter(tests, testFile.isNamedForUnittest)
	} else {
		words = append(words, "--pattern", suffixPattern)
	}
	starts := lists.Union(lists.Map(found, func(t testFile) string { return d.discoveryStart(t, dir) }))
	if slices.Contains(starts, dir) {
		starts = []string{dir}
		found = lists.Filter(found, func(t testFile) bool { return d.discoveryStart(t, dir) == dir })
	}
	if !slices.Equal(starts, []string{"."}) {
		words = append(words, lists.Map(starts, pathArgument)...)
	}
	missed := slices.DeleteFunc(slices.Clone(tests), func(t testFile) bool {
		return !t.needsPytest && slices.ContainsFunc(found, func(other testFile) bool { return other.path == t.path })
	})
	return choice{needs: "django", calls: []call{{words: words}}, notes: passedOver(missed)}
}

// passedOver returns a note on some files whose tests do not all run, if there are any.
func passedOver(tests []testFile) []string {
	if len(tests) == 0 {
		return nil
	}
	files := tests[0].path
	if len(tests) > 1 {
		files += " and " + text.Counted(len(tests)-1, "other file")
	}
	const remedy = "[tool.shadowlens.verify] can name the project's own commands."
	return []string{"The detected command passes over tests in " + files + ". " + remedy}
}

func (d *detection) conftestChoosesSettings() bool {
	return slices.ContainsFunc(lists.Map(d.files.named("conftest.py"), d.files.read), choosesSettings.MatchString)
}

// missingSettings returns an assignment of the settings module that manage.py defaults to, unless pytest will learn of one.
func (d *detection) missingSettings(manage, pytestSettings string) string {
	named := defaultSettings.FindStringSubmatch(d.files.read(manage))
	chosen := cmp.Or(config.Lookup(d.environ, settingsVariable), choosesSettings.FindString(d.files.read(pytestSettings)))
	if named == nil || chosen != "" || d.conftestChoosesSettings() || !d.environment.Has("pytest_django") {
		return ""
	}
	return settingsVariable + "=" + named[1]
}
