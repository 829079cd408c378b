package patch

import (
	"strings"
	"testing"
)

const (
	head    = "--- a/f.py\n+++ b/f.py\n"
	gitHead = "diff --git a/f.py b/f.py\n"
	abc     = "a\nb\nc\n"
	aBc     = "a\nB\nc\n"
	change  = " a\n-b\n+B\n c\n"
	exact   = "@@ -1,3 +1,3 @@\n" + change
	newFile = "--- /dev/null\n+++ b/n.py\n"
)

// What a case expects besides its result, if not a repair with a given phrase.
const (
	asIs       = "git takes it as it is"
	normalized = "normalized without a repair"
)

func expectOutcome(t *testing.T, p *Patch, want string) {
	t.Helper()
	got := strings.Join(p.Repairs, "\n")
	if got == "" {
		got = normalized
	}
	if p.Normalized == "" {
		got = asIs
	}
	if !strings.Contains(got, want) {
		t.Errorf("the outcome is %q, want %q", got, want)
	}
}

func utf16LE(s string) string {
	out := []byte("\xff\xfe")
	for _, r := range s {
		out = append(out, byte(r&0xff), byte(r>>8&0xff))
	}
	return string(out)
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

func TestOneEditIsReadHoweverItIsWritten(t *testing.T) {
	for name, c := range map[string]struct{ input, outcome string }{
		"plain":                {head + exact, asIs},
		"git":                  {gitHead + "index 1111111..2222222 100644\n" + head + exact, asIs},
		"no prefixes":          {"--- f.py\n+++ f.py\n" + exact, asIs},
		"dot slash":            {"--- a/./f.py\n+++ b/./f.py\n" + exact, normalized},
		"one prefix":           {"--- a/f.py\n+++ f.py\n" + exact, asIs},
		"same prefix":          {"--- a/f.py\n+++ a/f.py\n" + exact, asIs},
		"mnemonic prefixes":    {"diff --git i/f.py w/f.py\n--- i/f.py\n+++ w/f.py\n" + exact, asIs},
		"git without prefixes": {"diff --git f.py f.py\n--- f.py\n+++ f.py\n" + exact, normalized},
		"git without markers":  {gitHead + exact, normalized},
		"backup and dates":     {"--- f.py.orig\t2024-01-02 03:04:05.678 +0100\n+++ f.py\t2024-01-02 03:04:06 +0100\n" + exact, asIs},
		"dates after spaces":   {"--- a/f.py  2024-01-02 03:04:05 +0100\n+++ b/f.py  2024-01-02 03:04:06 +0100\n" + exact, asIs},
		"spaces after names":   {"--- a/f.py \n+++ b/f.py \n" + exact, normalized},
		"subversion":           {"Index: f.py\n=====\n--- f.py\t(revision 1)\n+++ f.py\t(working copy)\n" + exact, asIs},
		"fence and prose":      {"Here:\n- one\n\n```diff\n" + head + exact + "```\n\n- two\n---\n", asIs},
		"prose after":          {head + exact + "\nThis changes:\n- the letter\n", asIs},
		"prose after bare":     {head + "@@\n" + change + "\nThis changes:\n- the letter\n", "taken for prose"},
		"here document":        {"git apply <<'EOF'\n" + head + exact + "EOF\n", "taken for prose"},
		"counts too high":      {head + "@@ -1,9 +1,9 @@\n" + change, "f.py: hunk 1: the line counts"},
		"counts too low":       {head + "@@ -1,2 +1,1 @@\n" + change, "counts"},
		"wrong line":           {head + "@@ -40,3 +40,3 @@\n" + change, "line number"},
		"wrong new line":       {head + "@@ -1,3 +7,3 @@\n" + change, normalized},
		"bare":                 {head + "@@\n" + change, "no line numbers"},
		"dots":                 {head + "@@ ... @@\n" + change, "no line numbers"},
		"no @@":                {head + change, "no line numbers"},
		"unclosed @@":          {head + "@@ -1,3 +1,3\n" + change, "malformed"},
		"blank above the hunk": {head + "\n" + exact, normalized},
		"blank counted":        {head + "@@ -1,4 +1,4 @@\n" + change + "\n", "blank context"},
		"unsigned context":     {head + "@@ -1,3 +1,3 @@\na\n-b\n+B\nc\n", "leading space"},
		"trailing space":       {head + "@@ -1,3 +1,3 @@\n a \n-b\t\n+B\n c\n", "trailing white space"},
		"no context":           {head + "@@ -2 +2 @@\n-b\n+B\n", normalized},
		"idle hunk":            {head + "@@ -1 +1 @@\n a\n@@ -2,2 +2,2 @@\n-b\n+B\n c\n", "changes nothing"},
		"no final newline":     {strings.TrimSuffix(head+exact, "\n"), "final newline"},
		"saved with CRLF":      {crlf(gitHead + head + exact), "CRLF"},
		"saved with a BOM":     {"\ufeff" + head + exact, "byte order mark"},
		"saved as UTF-16":      {utf16LE(crlf(head + exact)), "byte order mark"},
		"two sections":         {head + "@@ -1,3 +1,3 @@\n a\n-b\n+x\n c\n" + head + "@@ -1,3 +1,3 @@\n a\n-x\n+B\n c\n", asIs},
	} {
		t.Run(name, func(t *testing.T) {
			expectOutcome(t, expectResult(t, files{"f.py": abc}, c.input, files{"f.py": aBc}), c.outcome)
		})
	}
}

func TestHunksArePlacedByTheirText(t *testing.T) {
	const latin = "# coding: latin-1\n"
	for name, c := range map[string]struct{ before, hunks, after, outcome string }{
		"a number breaks a tie":      {"x\ny\nx\n", "@@ -3 +3 @@\n-x\n+X\n", "x\ny\nX\n", asIs},
		"so does a near one":         {"x\n1\n2\n3\n4\n5\nx\n", "@@ -6 +6 @@\n-x\n+X\n", "x\n1\n2\n3\n4\n5\nX\n", "line number"},
		"out of order":               {abc, "@@ -3 +3 @@\n-c\n+C\n@@ -1 +1 @@\n-a\n+A\n", "A\nb\nC\n", "sorted"},
		"shared context":             {abc, "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n", "(2 hunks in all)"},
		"insertion by number":        {abc, "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\nc\n", normalized},
		"blank context":              {"a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n", "a\n\nB\n", "blank context"},
		"changes past the counts":    {"a\n\nb\n", "@@ -1 +1 @@\n-a\n+A\n\n-b\n+B\n", "A\n\nB\n", "counts"},
		"changes past a sentence":    {"a\nSee this.\nb\n", "@@ -1 +1 @@\n-a\n+A\nSee this.\n-b\n+B\n", "A\nSee this.\nB\n", "counts"},
		"lines like markers":         {"-- a\nb\n", "@@ -1,2 +1,2 @@\n--- a\n+++ c\n b\n", "++ c\nb\n", asIs},
		"the same without counts":    {"-- a\nb\n", "@@\n--- a\n+++ c\n b\n", "++ c\nb\n", "no line numbers"},
		"a line like a signature":    {"a\n- \n", "@@\n a\n-- \n", "a\n", "no line numbers"},
		"fences as content":          {"```\na\n", "@@ -1,2 +1,2 @@\n ```\n-a\n+```\n", "```\n```\n", asIs},
		"newline added":              {"a", "@@ -1 +1 @@\n-a\n" + noNewline + "\n+a\n", "a\n", asIs},
		"newline removed":            {"a\n", "@@ -1 +1 @@\n-a\n+a\n" + noNewline + "\n", "a", asIs},
		"marker forgotten":           {"a", "@@ -1 +1,2 @@\n a\n+b\n", "a\nb\n", "final newline"},
		"marker in mid-file":         {abc, "@@ -1,2 +1,2 @@\n-a\n+A\n" + noNewline + "\n b\n", "A\nb\nc\n", "not the last"},
		"LF patch on CRLF":           {crlf(abc), exact, crlf(aBc), normalized},
		"git's patch on CRLF":        {crlf(abc), "@@ -1,3 +1,3 @@\n" + crlf(change), crlf(aBc), asIs},
		"mixed ends survive":         {"a\nb\r\nc\n", exact, "a\nB\r\nc\n", normalized},
		"ends converted":             {"a\r\n", "@@ -1 +1 @@\n-a\r\n+a\n", "a\n", asIs},
		"BOM unseen":                 {"\ufeffa\r\n", "@@ -1 +1,2 @@\n+top\n a\n", "\ufefftop\r\na\r\n", normalized},
		"BOM out of reach":           {"\ufeff" + abc, "@@ -2,2 +2,2 @@\n-b\n+B\n c\n", "\ufeff" + aBc, asIs},
		"BOM removed":                {"\ufeffa\n", "@@ -1 +1 @@\n-\ufeffa\n+a\n", "a\n", asIs},
		"UTF-16 file":                {utf16LE(abc), exact, utf16LE(aBc), normalized},
		"text on Latin-1":            {latin + "\xe9\n", "@@ -2 +2 @@\n-é\n+è\n", latin + "\xe8\n", normalized},
		"bytes on Latin-1":           {latin + "\xe9\n", "@@ -2 +2 @@\n-\xe9\n+\xe8\n", latin + "\xe8\n", asIs},
		"a coding line that lies":    {latin + "é\n", "@@ -2 +2 @@\n-é\n+€\n", latin + "€\n", asIs},
		"the coding line goes":       {latin + "a\n", "@@ -1,2 +1 @@\n-" + latin + "-a\n+é\n", "é\n", asIs},
		"invalid bytes stay":         {"\xff\n" + abc, "@@ -2,3 +2,3 @@\n" + change, "\xff\n" + aBc, asIs},
		"an unknown encoding is raw": {"# coding: x\né\n", "@@ -2 +2 @@\n-é\n+è\n", "# coding: x\nè\n", asIs},
	} {
		t.Run(name, func(t *testing.T) {
			expectOutcome(t, expectResult(t, files{"f.py": c.before}, head+c.hunks, files{"f.py": c.after}), c.outcome)
		})
	}
}

func move(verb, from, to string) string {
	return "diff --git a/" + from + " b/" + to + "\n" + verb + " from " + from + "\n" + verb + " to " + to + "\n"
}

func TestFilesAreCreatedDeletedAndMoved(t *testing.T) {
	const (
		deleteF = "--- a/f.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-c\n"
		editG   = "--- a/g.py\n+++ b/g.py\n@@ -1 +1 @@\n-g\n+G\n"
		epoch   = "\t1969-12-31 19:00:00.000000000 -0500\n"
	)
	swap := move("rename", "f.py", "g.py") + move("rename", "g.py", "f.py")
	f, fg := files{"f.py": abc}, files{"f.py": abc, "g.py": "g\n"}
	for name, c := range map[string]struct {
		before  files
		input   string
		after   files
		outcome string
	}{
		"creation undercounted":   {nil, newFile + "@@ -0,0 +1 @@\n+a\n+b\n", files{"n.py": "a\nb\n"}, "counts"},
		"creation with a blank":   {nil, newFile + "@@ -0,0 +1,3 @@\n+a\n\n+b\n", files{"n.py": "a\n\nb\n"}, "blank line"},
		"creation without hunks":  {nil, newFile, files{"n.py": ""}, "no hunk"},
		"creation without a mode": {nil, "diff --git a/n.py b/n.py\n" + newFile + "@@ -0,0 +1 @@\n+a\n", files{"n.py": "a\n"}, "in part"},
		"creation as an edit":     {nil, head + "@@ -0,0 +1 @@\n+a\n", files{"f.py": "a\n"}, "was created"},
		"creation by diff -N":     {nil, "--- old/f.py" + epoch + "+++ new/f.py\n@@ -0,0 +1 @@\n+a\n", files{"f.py": "a\n"}, normalized},
		"deletion":                {f, deleteF, files{}, asIs},
		"deletion with a BOM":     {files{"f.py": "\ufeff" + abc}, deleteF, files{}, normalized},
		"deletion unshown":        {f, gitHead + "deleted file mode 100644\n", files{}, "does not show"},
		"deletion, then creation": {f, deleteF + "--- /dev/null\n+++ b/f.py\n@@ -0,0 +1 @@\n+x\n", files{"f.py": "x\n"}, normalized},
		"mode":                    {f, gitHead + "old mode 100644\nnew mode 100755\n", files{"f.py": xbit + abc}, asIs},
		"half a mode change":      {f, gitHead + "new mode 100755\n", files{"f.py": xbit + abc}, normalized},
		"mode kept":               {files{"f.py": xbit + abc}, head + exact, files{"f.py": xbit + aBc}, asIs},
		"rename with spaces":      {f, move("rename", "f.py", "x b/y z.py"), files{"x b/y z.py": abc}, asIs},
		"rename, then plain diff": {fg, move("rename", "f.py", "h.py") + editG, files{"h.py": abc, "g.py": "G\n"}, normalized},
		"edit, then rename":       {f, head + exact + move("rename", "f.py", "h.py"), files{"h.py": aBc}, normalized},
		"swap":                    {fg, swap, files{"g.py": abc, "f.py": "g\n"}, normalized},
		"rename over a deletion":  {fg, deleteF + move("rename", "g.py", "f.py"), files{"f.py": "g\n"}, normalized},
		"copy of an edited file":  {f, head + exact + move("copy", "f.py", "h.py"), files{"f.py": aBc, "h.py": abc}, asIs},
		"counts reach next file":  {fg, head + "@@ -1,4 +1,4 @@\n" + change + editG, files{"f.py": aBc, "g.py": "G\n"}, "counts"},
		"the same under git":      {fg, gitHead + head + "@@ -1,4 +1,4 @@\n" + change + editG, files{"f.py": aBc, "g.py": "G\n"}, "counts"},
		"a fence for each file":   {fg, "```\n" + head + exact + "```\nAnd:\n```\n" + editG + "```", files{"f.py": aBc, "g.py": "G\n"}, asIs},
		"mixed prefixes":          {fg, "--- f.py\n+++ f.py\n" + exact + editG, files{"f.py": aBc, "g.py": "G\n"}, normalized},
		"a directory named a": {
			files{"a/f.py": abc, "f.py": abc}, "--- a/f.py\n+++ a/f.py\n" + exact, files{"a/f.py": aBc, "f.py": abc}, normalized,
		},
	} {
		t.Run(name, func(t *testing.T) { expectOutcome(t, expectResult(t, c.before, c.input, c.after), c.outcome) })
	}
}

func TestASeriesOfMailsAppliesInOrder(t *testing.T) {
	before, after := files{"f.py": abc, "list.md": "x\n- \n"}, files{"g.py": aBc, "list.md": "x\n"}
	d := newDirectory(t, nil)
	d.git("", "init", "-q")
	d.commit(before, "Start")
	d.commit(files{"f.py": aBc, "list.md": "x\n"}, "Edit\n\n--flag is gone\n+1\n@@ here")
	d.commit(after, "Rename")
	expectOutcome(t, expectResult(t, before, d.git("", "format-patch", "--stdout", "-2"), after), normalized)
	expectOutcome(t, expectResult(t, before, d.git("", "format-patch", "--stdout", "-1", "HEAD~"), files{"f.py": aBc, "list.md": "x\n"}), asIs)
}
