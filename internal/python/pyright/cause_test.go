package pyright

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheOriginalIsNotCheckedForAFindingThatThePatchExplains(t *testing.T) {
	const (
		lib = "def send(to: str) -> None:\n    print(to)\n"
		app = "import lib\ndef run() -> None:\n    lib.send('ann')\n"
	)
	e := newEditor(t, "{}", map[string]string{"lib.py": lib, "app.py": app})
	for i, c := range []struct {
		name, text, want string
		isExplained      bool
	}{
		{"a new parameter", strings.Replace(lib, "str", "str, retries: int", 1), "+app.py:3 Argument missing", true},
		{"a rename", strings.Replace(lib, "send", "post", 1), `+app.py:3 "send" is not a known attribute`, true},
		{"an undefined name on a changed line", strings.Replace(lib, "(to)", "(too)", 1), `+lib.py:2 "too" is not defined`, true},
		{"a line that is only added", lib + "    print(to + 1)\n", "+lib.py:3 Operator", true},
		{"a wrong type on a changed line", strings.Replace(lib, "(to)", "(to + 1)", 1), "+lib.py:2 Operator", false},
		{"a wrong type on a kept line", strings.Replace(lib, "str", "int", 1), "+app.py:3 Argument of type", false},
		{"a kept line after an added one", strings.Replace(lib, "    print", "    del to\n    print", 1), `+lib.py:3 "to" is unbound`, false},
	} {
		// An edit that is checked and then written empties the baseline, and leaves the forecast.
		e.expect(t, "lib.py", fmt.Sprintf("%s# edit %d\n", lib, i))
		e.write(t, "lib.py", fmt.Sprintf("%s# edit %d\n", lib, i))
		e.expect(t, "lib.py", fmt.Sprintf("%s# edit %d\n", c.text, i), c.want)
		isOfOriginal := func(step string) bool { return !strings.HasPrefix(step, checkingPatch) }
		if slices.ContainsFunc(e.steps, isOfOriginal) == c.isExplained {
			t.Errorf("%s: the steps were %q", c.name, e.steps)
		}
	}
}

func TestAnOldFindingIsNotBlamedThoughThePatchWouldExplainIt(t *testing.T) {
	const app = "import lib\ndef run() -> None:\n    lib.post()\n    print(old%s)\n"
	e := newEditor(t, "{}", map[string]string{"lib.py": "", "app.py": "import lib\n"})
	e.write(t, "app.py", fmt.Sprintf(app, ""))
	e.expect(t, "app.py", fmt.Sprintf(app, ", 1")+"def post() -> None: ...\n")
}

func TestOnlyPartOfTheOriginalIsCheckedBeforeAReload(t *testing.T) {
	const user = "from gone import size\n"
	e := newEditor(t, "{}", map[string]string{
		"gone.py": "size = 1\n", "wide.py": user + "n = size\n" + padding + padding, "old.py": user + "print(old)\n",
	})
	e.write(t, "gone.py", "size = 1  # This empties the baseline.\n")
	e.expect(t, "gone.py", deleted, `+old.py:1 Import "gone"`, `+wide.py:1 Import "gone"`)
	if want := []string{"Checking the original 2", "Checking the patch 2"}; !slices.Equal(e.steps, want) {
		t.Errorf("the steps were %q, want %q", e.steps, want)
	}
}

func TestTheOriginalIsCheckedOnceThoughSomeOfItEntersTheBaseline(t *testing.T) {
	const user = "from gone import size\n"
	e := newEditor(t, "{}", map[string]string{
		"gone.py": "size = 1\n", "wide.py": user + "n = size\n" + padding + padding,
		"old.py": user + "print(old)\ndef show() -> None:\n    print(size)\n",
	})
	e.write(t, "gone.py", "size = 1  # This empties the baseline.\n")
	e.expect(t, "gone.py", deleted, `+old.py:1 Import "gone"`, `+wide.py:1 Import "gone"`)
	if want := []string{"Checking the original 2", "Checking the patch 2"}; !slices.Equal(e.steps, want) {
		t.Errorf("the steps were %q, want %q", e.steps, want)
	}
}
