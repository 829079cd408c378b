package testrun

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// suffixPattern matches the names of test files that only pytest knows by itself.
const suffixPattern = "*_test.py"

// A testFile is a module that holds tests.
type testFile struct {
	path string
	// needsPytest says that unittest would miss some of its tests, or could not run them.
	needsPytest bool
	// hasLoader says that it has a load_tests function, which pytest ignores.
	hasLoader bool
	// imports holds the first word of each import at its top level. That of a relative import is "".
	imports []string
}

// isNamedForPytest reports whether pytest collects the file unless it is told otherwise.
func (t testFile) isNamedForPytest() bool {
	base := path.Base(t.path)
	return matchesName("test_*.py", base) || matchesName(suffixPattern, base)
}

// isNamedForUnittest reports whether unittest and Django discover the file unless they are told otherwise.
func (t testFile) isNamedForUnittest() bool { return matchesName("test*.py", path.Base(t.path)) }

// tests returns the sources that are named like tests, and define some.
func (f *projectFiles) tests() (found []testFile) {
	for _, name := range f.sources {
		if named := (testFile{path: name}); named.isNamedForUnittest() || named.isNamedForPytest() {
			if file, holdsTests := readTestFile(name, f.read(name)); holdsTests {
				found = append(found, file)
			}
		}
	}
	return found
}

// readTestFile goes by the starts of lines, so that a file with a syntax error still counts.
func readTestFile(name, source string) (file testFile, holdsTests bool) {
	file.path = name
	var hasFunction, hasMethod, hasPlainClass, hasSubclass bool
	for line := range strings.Lines(source) {
		statement := strings.TrimLeft(line, " \t")
		isTest := startsWithAny(statement, "def test", "async def test")
		switch {
		case isTest && statement != line:
			hasMethod = true
		case isTest: // The two exceptions are old ways to gather unittest's cases.
			hasFunction = hasFunction || !startsWithAny(line, "def test_suite(", "def test_main(")
		case strings.HasPrefix(line, "def load_tests("):
			file.hasLoader = true
		case strings.HasPrefix(line, "class "):
			hasBase := strings.Contains(line, "(") && !strings.Contains(line, "(object)")
			hasSubclass = hasSubclass || hasBase && strings.Contains(line, "Test")
			hasPlainClass = hasPlainClass || !hasBase && strings.HasPrefix(line, "class Test")
		case startsWithAny(line, "import ", "from "):
			file.imports = append(file.imports, importedName(line))
		}
	}
	hasCase := strings.Contains(source, "TestCase")
	isPlain := hasPlainClass && hasMethod && !hasSubclass // beside a subclass it is a mixin
	file.needsPytest = hasFunction || isPlain || slices.Contains(file.imports, "pytest")
	if base := path.Base(name); file.isNamedForPytest() || base == "tests.py" || base == "test.py" {
		return file, hasFunction || hasMethod || hasSubclass || file.hasLoader
	}
	return file, hasCase && hasMethod // A name such as testing.py is more often a helper's.
}

func importedName(line string) string {
	_, rest, _ := strings.Cut(line, " ")
	if end := strings.IndexAny(rest, " .,;\r\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func testsBelow(dir string, tests []testFile) []testFile {
	return lists.Filter(tests, func(t testFile) bool { return isBelow(t.path, dir) })
}

func anyNeedsPytest(tests []testFile) bool {
	return slices.ContainsFunc(tests, func(t testFile) bool { return t.needsPytest })
}

func allNeedPytest(tests []testFile) bool {
	return !slices.ContainsFunc(tests, func(t testFile) bool { return !t.needsPytest })
}
