package patch

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func indexed(name string) string { return indexStart + name + "\n" + strings.Repeat("=", 67) + "\n" }

func properties(name, change string) string {
	return "\n" + propertiesStart + name + "\n" + strings.Repeat("_", 67) + "\n" + change + "\n## -0,0 +1 ##\n+*\n\\ No newline at end of property\n"
}

func svnHead(name string) string {
	return indexed(name) + "--- " + name + "\t(revision 1)\n+++ " + name + "\t(working copy)\n"
}

func TestWhatToolsWriteAroundHunksIsRead(t *testing.T) {
	const (
		removeAll = "@@ -1,3 +0,0 @@\n-a\n-b\n-c\n"
		addOne    = "@@ -0,0 +1 @@\n+n\n"
		epoch     = "\t1970-01-01 00:00:00.000000000 +0000\n"
		hgHead    = "diff -r 111111111111 -r 222222222222 f.py\n" + head
	)
	deletion := func(label string) string { return "--- a/f.py\n+++ b/f.py" + label + "\n" + removeAll }
	creation := func(name string) string { return "--- /dev/null\n+++ " + name + "\n" + addOne }
	edited := files{"f.py": aBc}
	created := files{"f.py": abc, "n.py": "n\n"}
	for name, c := range map[string]struct {
		input string
		after files
	}{
		"svn's deletion":            {indexed("f.py") + "--- f.py\t(revision 1)\n+++ f.py\t(nonexistent)\n" + removeAll, files{}},
		"svn's creation":            {indexed("n.py") + "--- n.py\t(nonexistent)\n+++ n.py\t(working copy)\n" + addOne, created},
		"svn without tabs":          {"--- f.py    (revision 1)\n+++ f.py    (nonexistent)\n" + removeAll, files{}},
		"svn's branches":            {"--- f.py\t(.../trunk)\t(revision 1)\n+++ f.py\t(.../next)\t(nonexistent)\n" + removeAll, files{}},
		"a property":                {svnHead("f.py") + exact + properties("f.py", "Added: svn:eol-style"), edited},
		"a directory's property":    {svnHead(".") + properties(".", "Added: svn:ignore") + svnHead("f.py") + exact, edited},
		"the same under svn --git":  {head + exact + "diff --git a/ b/\n--- a/\n+++ b/\n" + properties("", "Added: svn:ignore"), edited},
		"svn's executable":          {svnHead("f.py") + properties("f.py", "Added: svn:executable"), files{"f.py": xbit + abc}},
		"the epoch in local time":   {deletion("\t1970-01-01 05:30:00"), files{}},
		"the epoch west of UTC":     {deletion("\tWed Dec 31 19:00:00 1969"), files{}},
		"hg's epoch":                {deletion("  Thu Jan 01 00:00:00 1970 +0000"), files{}},
		"an hour after the epoch":   {deletion("\t1970-01-01 01:00:00 +0000"), files{"f.py": ""}},
		"files dated at the epoch":  {"--- a/f.py" + epoch + "+++ b/f.py" + epoch + exact, edited},
		"hg's date after spaces":    {creation("b/n.py    Sun Mar 01 10:05:00 2026 +0000"), created},
		"CVS's date after spaces":   {creation("n.py 1 Mar 2026 10:05:00 -0000 1.2"), created},
		"an ISO date after a space": {creation("b/n.py 2026-03-01T10:05:00Z"), created},
		"the old side's prefix":     {creation("a/n.py"), created},
		"quilt's creation":          {indexed("shop/n.py") + creation("shop/n.py"), created},
		"quilt's deletion":          {indexed("x/f.py") + "--- x.orig/f.py\n+++ /dev/null\n" + removeAll, files{}},
		"a creation before an edit": {creation("x/n.py") + "--- x.orig/f.py\n+++ x/f.py\n" + exact, files{"f.py": aBc, "n.py": "n\n"}},
		"quilt -p0": {
			indexed("shop/n.py") + creation("shop/n.py") + indexed("f.py") + "--- f.py.orig\n+++ f.py\n" + exact,
			files{"f.py": aBc, "shop/n.py": "n\n"},
		},
		"hg export":                 {hgExportStart + "\n# User a\nDrop\n--flag\n\n" + hgHead + exact, edited},
		"git show":                  {"commit 1234567\nAuthor: a\n\n    rm f.py\n\n" + gitHead + head + exact, edited},
		"a mail without its top":    {gitHead + head + exact + "-- \n2.39.5 (Apple Git-154)\n\n", edited},
		"a list below right counts": {head + exact + "\n- The letter is a capital now.\n", edited},
	} {
		t.Run(name, func(t *testing.T) { expectResult(t, files{"f.py": abc}, c.input, c.after) })
	}
}

func TestAHunkWhoseCountsAreRightIsReadByThem(t *testing.T) {
	for name, c := range map[string]struct{ before, hunks, after string }{
		"inside the hunk":     {"-- a/f.py\nb\n", "@@ -1,2 +1,2 @@\n--- a/f.py\n+++ b/f.py\n b\n", "++ b/f.py\nb\n"},
		"above the next hunk": {"-- a/x\nb\nc\n", "@@ -1 +1 @@\n--- a/x\n+++ b/x\n@@ -3 +3 @@\n-c\n+C\n", "++ b/x\nb\nC\n"},
		"naming a real file":  {"-- a/f.py\nb\nc\n", "@@ -1 +1 @@\n--- a/f.py\n+++ b/f.py\n@@ -3 +3 @@\n-c\n+C\n", "++ b/f.py\nb\nC\n"},
	} {
		t.Run(name, func(t *testing.T) { expectResult(t, files{"f.py": c.before}, head+c.hunks, files{"f.py": c.after}) })
	}
}

// compare runs a tool that compares two directories, and so exits with 1.
func (d directory) compare(command string) string {
	words := strings.Fields(command)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = d.path
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TZ=Asia/Kolkata", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		d.t.Fatalf("%s: %v", command, err)
	}
	return string(out)
}

func TestAComparisonOfTwoDirectoriesIsReadAsAPatchToOne(t *testing.T) {
	before := files{"shop/f.py": abc, "f.py": abc, "gone.py": "gone\n", "moved.py": "moved\n"}
	after := files{"shop/f.py": abc, "f.py": aBc, "added.py": "added\n", "shop/moved.py": "moved\n"}
	for _, dirs := range []names{{"old", "new"}, {"a", "b"}, {"v/1", "v/2"}, {"shop.orig", "shop"}} {
		both := files{}
		for dir, tree := range map[string]files{dirs.old: before, dirs.new: after} {
			for path, content := range tree {
				both[filepath.Join(dir, path)] = content
			}
		}
		d := newDirectory(t, both)
		for _, tool := range []string{"diff -ruN", "git diff --no-index", "git diff --no-index --no-renames"} {
			expectResult(t, before, d.compare(tool+" "+dirs.old+" "+dirs.new), after)
		}
	}
}

func TestAMoveWithoutRenameLinesIsNoComparisonOfDirectories(t *testing.T) {
	_, err := files{"f.py": abc, "x/f.py": abc}.apply("--- a/x/f.py\n+++ b/y/f.py\n"+exact, false)
	expectError(t, err, "rename from")
	_, err = files{"f.py": abc}.apply("--- a/f.py\n+++ b/y/f.py\n"+exact, false)
	expectError(t, err, "rename from")
}

func TestARepositorysDiffLosesOnlyItsMessage(t *testing.T) {
	const diff = gitHead + head + exact
	undo := func(input string) (*Patch, error) {
		d, err := ParseRepository(input, Options{})
		if err != nil {
			return nil, err
		}
		return d.Revert(files{"f.py": aBc}.read)
	}
	p, err := undo("From " + strings.Repeat("1", 40) + " Mon\nSubject: x\n\n--flag\n---\n" + diff + "-- \nA signature\n")
	must(t, err)
	if len(p.Changes) != 1 || string(p.Changes[0].Old) != abc {
		t.Errorf("the changes are %+v", p.Changes)
	}
	_, err = undo(searching("x\n", "y\n") + diff)
	expectError(t, err, oneFormat)
}

func TestARenameMayChangeOnlyANamesCase(t *testing.T) {
	for input, allowed := range map[string]bool{
		move("rename", "F.py", "f.py"):                             true,
		move("rename", "X/f.py", "x/f.py"):                         true,
		"--- a/N.py\n+++ /dev/null\n@@\n-a\n" + newFile:            true,
		move("rename", "g.py", "F.py") + head + exact:              false,
		move("rename", "N.py", "n.py") + move("copy", "x", "N.py"): false,
	} {
		d, err := Parse(input, Options{})
		must(t, err)
		if err := CheckPaths(d.Targets(), d.Vacated()...); (err == nil) != allowed {
			t.Errorf("%q: got %v", input, err)
		}
	}
}
