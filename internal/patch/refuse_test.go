package patch

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an *Error with %q", err, want)
	}
}

func TestAPatchThatCannotBeReadWholeIsAnError(t *testing.T) {
	workspace := files{"f.py": abc, "twice.py": "x = 1\ny = 2\nx = 1\n", "latin.py": "# coding: latin-1\n"}
	const twice = "--- a/twice.py\n+++ b/twice.py\n"
	for name, c := range map[string]struct{ input, want string }{
		"empty":                {" \n", "empty"},
		"prose":                {"Change b to B.\n", "not a diff"},
		"no header":            {exact, "line 1 of the patch"},
		"no hunk":              {head, "f.py: no hunk"},
		"git header alone":     {gitHead, "f.py: no hunk"},
		"cut after the index":  {move("rename", "f.py", "g.py") + "index 1111111..2222222\n", "g.py: no hunk"},
		"empty hunk":           {head + exact + "@@ -5,2 +5,2 @@\n", "hunk 2: the hunk has no lines"},
		"no change":            {head + "@@\n-a\n+a\n", "changes nothing"},
		"no names":             {"--- /dev/null\n+++ /dev/null\n@@\n+a\n", "lacks a file's name"},
		"half a rename":        {gitHead + "rename from f.py\n", "lacks a file's name"},
		"two names":            {"--- a/f.py\n+++ b/g.py\n" + exact, "rename from"},
		"names disagree":       {gitHead + twice + exact, "make them agree"},
		"missing file":         {"--- a/no.py\n+++ b/no.py\n" + exact, "no.py: the file does not exist"},
		"creation over a file": {"--- /dev/null\n+++ b/f.py\n@@\n+a\n", "f.py: the file already exists"},
		"rename over a file":   {move("rename", "f.py", "twice.py"), "twice.py: the file already exists"},
		"partial deletion":     {"--- a/f.py\n+++ /dev/null\n@@\n-a\n-b\n", "leave `c`"},
		"ambiguous":            {twice + "@@\n-x = 1\n+x = 3\n", "twice.py: hunk 1: the hunk fits in 2 places, such as lines 1 and 3"},
		"number in between":    {twice + "@@ -2 +2 @@\n-x = 1\n+x = 3\n", "2 places"},
		"number far from both": {twice + "@@ -40 +40 @@\n-x = 1\n+x = 3\n", "2 places"},
		"line differs":         {twice + "@@\n-y = 9\n+y = 3\n", "line 2 is `y = 2` but the hunk has `y = 9`"},
		"indentation differs":  {head + "@@\n-  b\n+  B\n", "line 2 is `b` but the hunk has `  b`"},
		"context skipped":      {head + "@@\n a\n-c\n+C\n", "line 2 is `b` but the hunk has `c`"},
		"past the end":         {head + "@@\n c\n-d\n", "ends with `c` on line 3"},
		"above the top":        {head + "@@\n-z\n a\n", "starts with `a`"},
		"second section":       {head + exact + head + exact, "f.py: hunk 2: the hunk does not fit"},
		"insertion anywhere":   {head + "@@\n+x\n", "nothing says where"},
		"insertion too late":   {head + "@@ -9,0 +10 @@\n+x\n", "the file has 3"},
		"hunks clash":          {head + exact + exact, "hunk 2: hunk 1 changes the same place"},
		"insertions clash":     {head + "@@\n a\n+x\n@@\n+y\n b\n", "same place"},
		"lost plus":            {newFile + "@@ -0,0 +1,3 @@\n+import os\n\ndef f(): ...\n", "expects `def f(): ...`"},
		"lines after a fence":  {"```\n" + head + exact + "```\n+d\n", "line 10 of the patch, `+d`"},
		"hunk after a fence":   {"```\n" + head + exact + "```\n```\n@@\n-c\n```\n", "belongs to no file"},
		"indented second diff": {"```\n" + head + exact + "```\n  --- a/g.py\n  +++ b/g.py\n", "belongs to no file"},
		"headless rename":      {"rename from twice.py\nrename to g.py\n" + head + exact, "belongs to no file"},
		"one-sided file":       {head + exact + "Only in b: g.py\n", "-N"},
		"unstorable":           {"--- a/latin.py\n+++ b/latin.py\n@@ -1,0 +2 @@\n+€\n", "latin.py: ISO-8859-1 cannot store '€'"},
		"binary":               {gitHead + "index 1..2\nGIT binary patch\nliteral 0\n", "binary patches"},
		"binary after text":    {head + exact + "Binary files a/x and b/x differ\n", "binary patches"},
		"symlink":              {"diff --git a/l b/l\nnew file mode 120000\n", "l: line 2 of the patch, `new file mode 120000`: symlinks"},
		"submodule":            {"diff --git a/m b/m\nindex 1..2 160000\n", "submodules"},
		"odd mode":             {gitHead + "old mode 100644\nnew mode 104755\n", "100644 or 100755"},
		"merge":                {"diff --cc f.py\n" + head + "@@@ -1 -1 +1 @@@\n", "combined"},
		"context diff":         {"*** f.py\n--- f.py\n***************\n*** 1,3 ****\n", "context diffs"},
		"envelope":             {head + "@@\n" + change + "*** Begin Patch\n*** Update File: f.py\n@@\n" + change + "*** End Patch\n", "Codex"},
		"search and replace":   {head + "@@\n" + change + "```\n<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE\n```\n", "search/replace"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := workspace.apply(c.input, false)
			expectError(t, err, c.want)
		})
	}
}

func TestEndlessSectionsForOneFileAreRefused(t *testing.T) {
	const size = 4 << 20
	workspace := files{"f.py": abc + strings.Repeat("x", size)}
	_, err := workspace.apply(strings.Repeat(head+"@@ -1 +1,2 @@\n a\n+b\n", maxRereadBytes/size+2), false)
	expectError(t, err, "under one header")
}

func TestStrictTakesOnlyPlainExactDiffs(t *testing.T) {
	workspace := files{"f.py": crlf(abc)}
	for _, input := range []string{head + exact, gitHead + "index 1..2 100644\n" + head + exact, newFile + "@@ -0,0 +1 @@\n+a\n"} {
		if _, err := workspace.apply(input, true); err != nil {
			t.Errorf("%q: %v", input, err)
		}
	}
	for _, input := range []string{
		head + "@@\n" + change, head + "@@ -2,3 +2,3 @@\n" + change, "```\n" + head + exact + "```\n",
		move("rename", "f.py", "g.py"), move("copy", "f.py", "g.py"), gitHead + "old mode 100644\nnew mode 100755\n",
	} {
		_, err := workspace.apply(input, true)
		expectError(t, err, "strict_patches")
	}
}

func TestUnsafePathsComeOutAsTargetsWithoutBeingLookedUp(t *testing.T) {
	options := Options{Exists: func(path string) bool {
		if CheckPaths([]string{path}) != nil {
			t.Errorf("asked whether %q exists", path)
		}
		return false
	}}
	for _, path := range []string{"/abs/f.py", "../f.py", "x/../../f.py", "C:/f.py", `x\f.py`, "f\x00.py", "."} {
		for _, input := range []string{
			"--- " + path + "\n+++ " + path + "\n" + exact, "--- a/" + path + "\n+++ b/" + path + "\n" + exact,
			"--- " + path + "\n+++ b/f.py\n" + exact, "--- /dev/null\n+++ " + path + "\n", "--- " + path + "\n+++ /dev/null\n",
			move("rename", "f.py", path), move("copy", path, "f.py"),
		} {
			d, err := Parse(input, options)
			must(t, err)
			if paths := append(d.Targets(), d.Sources()...); !slices.Contains(paths, path) || CheckPaths(paths) == nil {
				t.Errorf("%q gave the paths %q", input, paths)
			}
		}
	}
}

func TestTheSourceOfACopyIsNoTarget(t *testing.T) {
	d, err := Parse(move("rename", "z.py", "m.py")+move("copy", "s.py", "c.py")+move("copy", "f.py", "d.py")+head+exact, Options{})
	must(t, err)
	if !slices.Equal(d.Targets(), []string{"c.py", "d.py", "f.py", "m.py", "z.py"}) || !slices.Equal(d.Sources(), []string{"s.py"}) {
		t.Errorf("targets %q, sources %q", d.Targets(), d.Sources())
	}
}

func TestAReadErrorReachesTheCaller(t *testing.T) {
	for _, input := range []string{head + exact, newFile, move("copy", "f.py", "g.py")} {
		d, err := Parse(input, Options{})
		must(t, err)
		if _, err := d.Apply(func(string) (Original, error) { return Original{}, fs.ErrPermission }); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%q: got %v", input, err)
		}
	}
}

func TestCheckPathsJudgesSpellingAndCollisions(t *testing.T) {
	for want, paths := range map[string][]string{
		"":             {"a.py", "./a.py", "a.pyi", "x//..y/z..", "X/b.py", "é.py", "e.py"},
		"empty":        {""},
		"absolute":     {"//a"},
		`".."`:         {"x/../a.py"},
		"drive":        {"./c:a.py"},
		"backslash":    {`x\a.py`},
		"NUL":          {"a\x00"},
		"in case":      {"x/A.py", "b.py", "x/a.py"},
		"Unicode form": {"\u00e9.py", "e\u0301.py"},
		"lies under":   {"x/a.py", "x.py", "X"},
	} {
		err := CheckPaths(paths)
		if _, refused := errors.AsType[*PathError](err); refused != (want != "") || refused && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", paths, err, want)
		}
	}
}
