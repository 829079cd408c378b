package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// A choice is a runner, and the calls of it that run a project's tests. A project without tests has no calls.
type choice struct {
	// needs is the module that must be installed, or "" for unittest.
	needs string
	calls []call
	notes []string
}

// A call is a command without its interpreter.
type call struct {
	// variable is an assignment that goes before the command, or "".
	variable string
	// isProgram says that the words start with a program, and are not the interpreter's arguments.
	isProgram bool
	words     []string
}

var plainWord = regexp.MustCompile(`^[\w./=-]+$`)

// text returns the command for a shell. python is the command that starts the interpreter.
func (c call) text(python string) string {
	var words []string
	if c.variable != "" {
		words = append(words, c.variable)
	}
	if !c.isProgram {
		words = append(words, python)
	}
	for _, word := range c.words {
		if !plainWord.MatchString(word) {
			word = text.ShellQuote(word)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// pathArgument keeps a path from being read as an option.
func pathArgument(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

// chooseRunner returns the runner that the project evidently uses. hasPytest tips the balance only where either would do.
func (d *detection) chooseRunner(hasPytest bool) choice {
	isConfigured := d.pytestSettings(".") != ""
	if isConfigured && len(d.files.named("manage.py")) == 0 {
		return d.pytest("")
	}
	tests := d.files.tests()
	if manage := d.findManage(tests); manage != "" {
		return d.chooseForDjango(manage, tests)
	}
	if isConfigured {
		return d.pytest("")
	}
	if len(tests) == 0 {
		return choice{}
	}
	needsUnittest := slices.ContainsFunc(tests, func(t testFile) bool { return t.hasLoader || !t.isNamedForPytest() })
	if anyNeedsPytest(tests) || d.files.has("conftest.py") || hasPytest && !needsUnittest {
		return d.pytest("", pytestPaths(tests)...)
	}
	return d.unittest(tests)
}

// pytestPaths names every file if pytest would not find them all by itself.
func pytestPaths(tests []testFile) []string {
	if !slices.ContainsFunc(tests, func(t testFile) bool { return !t.isNamedForPytest() }) {
		return nil
	}
	return lists.Map(tests, func(t testFile) string { return t.path })
}

// pytest prefers `python -m pytest`, which puts the project's directory on sys.path. Many projects need that, and it harms
// only one with a module that hides one of the standard library's.
func (d *detection) pytest(variable string, paths ...string) choice {
	c := call{variable: variable, words: append([]string{"-m", "pytest"}, lists.Map(paths, pathArgument)...)}
	hidesStandard := func(module string) bool { return module != "test" && d.environment.IsStandard(module) }
	if slices.ContainsFunc(d.files.modulesIn("."), hidesStandard) && d.hasProgram("pytest") {
		c.isProgram = true
		c.words = c.words[1:]
	}
	return choice{needs: "pytest", calls: []call{c}}
}

// pytestSections gives the files in which pytest looks for its settings, and what shows that one holds them.
var pytestSections = []struct{ file, heading string }{
	{"pytest.toml", ""}, {".pytest.toml", ""}, {"pytest.ini", ""}, {".pytest.ini", ""},
	{"pyproject.toml", "[tool.pytest."}, {"pyproject.toml", "[tool.pytest]"}, {"tox.ini", "[pytest]"}, {"setup.cfg", "[tool:pytest]"},
}

// pytestSettings returns the file in a directory that configures pytest, or "".
func (d *detection) pytestSettings(dir string) string {
	for _, section := range pytestSections {
		name := path.Join(dir, section.file)
		if d.files.has(name) && strings.Contains("\n"+d.files.read(name), "\n"+section.heading) {
			return name
		}
	}
	return ""
}

// unittest returns a call for each directory from which a discovery must start, since it enters only packages.
func (d *detection) unittest(tests []testFile) choice {
	var chosen choice
	scriptDirs := d.scriptDirs(tests)
	for _, test := range tests {
		start := d.discoveryStart(test, scriptDirs...)
		words := []string{"-m", "unittest", "discover"}
		if start != "." {
			words = append(words, "-s", pathArgument(start))
		}
		if !test.isNamedForUnittest() {
			words = append(words, "-p", suffixPattern)
		}
		if !slices.ContainsFunc(chosen.calls, func(c call) bool { return slices.Equal(c.words, words) }) {
			chosen.calls = append(chosen.calls, call{words: words})
		}
	}
	return chosen
}

// discoveryStart returns the highest directory from which unittest's discovery reaches a test. It goes no higher than one of tops.
func (d *detection) discoveryStart(test testFile, tops ...string) string {
	start := path.Dir(test.path)
	for start != "." && d.files.isPackage(start) && !slices.Contains(tops, start) {
		start = path.Dir(start)
	}
	return start
}

// scriptDirs returns the directories that must be on sys.path, because a test there imports a neighbor by its bare name.
func (d *detection) scriptDirs(tests []testFile) (dirs []string) {
	top := d.files.modulesIn(".")
	for _, test := range tests {
		dir := path.Dir(test.path)
		isNeighbor := func(module string) bool {
			return d.files.has(path.Join(dir, module+".py")) && !slices.Contains(top, module) && !d.environment.Has(module)
		}
		if slices.ContainsFunc(test.imports, isNeighbor) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
