package env

import (
	"encoding/json"
	"strings"
	"testing"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
)

func (s *fixture) saveStandIn(env *Env, rewrite func(string) string) string {
	s.t.Helper()
	path := s.base + "/stand-in"
	if err := WriteStandIn(s.t.Context(), path, string(env.StandIn(lists.Map(env.SearchPaths, rewrite)))); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// pyright returns the messages of the real pyright, given an interpreter.
func (s *fixture) pyright(python string) (messages []string) {
	s.t.Helper()
	var reply struct{ GeneralDiagnostics []struct{ Message string } }
	if err := json.Unmarshal(s.run("pyright", "--outputjson", "--pythonpath", python), &reply); err != nil {
		s.t.Fatal(err)
	}
	for _, d := range reply.GeneralDiagnostics {
		messages = append(messages, d.Message)
	}
	return messages
}

func TestPyrightSeesTheSameThroughTheStandInAndFollowsRewrittenPaths(t *testing.T) {
	testenv.NeedsTools(t, "python3", "pyright")
	s := newFixture(t)
	s.write(s.venv(s.root+"/.venv"), files{
		"vendor.py": "x = 1", "editable.pth": "BASE/editable\n", "hooked.pth": "import finder\n",
		"finder.py": `import importlib.util, sys
class Finder:
    def find_spec(name, *_):
        return importlib.util.spec_from_file_location(name, "BASE/hooked.py") if name == "hooked" else None
sys.meta_path.append(Finder)`,
	})
	s.write(s.base, files{"editable/core.py": "x = 2", "mirror/core.py": "x = ''", "hooked.py": ""})
	env := s.find()
	minor := strings.Split(env.Version, ".")[1]
	s.write(s.root, files{"app.py": "import sys, vendor, core, hooked\nif sys.version_info < (3, " + minor + ", 99):\n" +
		"    reveal_type(vendor.x + core.x)\n"})

	want := []string{`Import "hooked" could not be resolved`, `Type of "vendor.x + core.x" is "int"`}
	expect(t, "with the real interpreter", s.pyright(s.root+"/.venv/bin/python"), want)
	expect(t, "with the stand-in", s.pyright(s.saveStandIn(env, func(path string) string { return path })), want)

	mirrored := s.pyright(s.saveStandIn(env, strings.NewReplacer("/editable", "/mirror").Replace))
	if !strings.Contains(strings.Join(mirrored, "\n"), `Operator "+" not supported`) {
		t.Errorf("pyright did not read the mirror: %q", mirrored)
	}
}

func TestTheStandInQuotesAnyPathAndNeedsNoOtherProgram(t *testing.T) {
	s := newFixture(t)
	const odd = "/it's \"$(exit 1)\" `x` \\n %s\n é version_info"
	path := s.saveStandIn(&Env{Path: odd, Version: "3.13", SearchPaths: []string{odd}}, func(path string) string { return "/m" + path })
	s.environ = []string{"PATH=/absent"}
	var reply struct {
		Path   []string
		Prefix string
	}
	if err := json.Unmarshal(s.run(path, "-c", "sys.path"), &reply); err != nil {
		t.Fatal(err)
	}
	expect(t, "paths and prefix", append(reply.Path, reply.Prefix), []string{"/m" + odd, odd})
	expect(t, "version", string(s.run(path, "-I", "-c", "tuple(sys.version_info)")), "[3, 13, 0, \"final\", 0]\n")
}

func TestAStandInThatCannotRunIsAnErrorEveryTime(t *testing.T) {
	// The system refuses this script with the same error as one on a noexec mount, which a test cannot make.
	s := newFixture(t)
	for range 2 {
		err := WriteStandIn(t.Context(), s.base+"/stand-in", "#!/dev/null\n")
		if err == nil || !strings.Contains(err.Error(), "noexec") {
			t.Errorf("got %v", err)
		}
	}
}
