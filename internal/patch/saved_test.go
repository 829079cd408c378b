package patch

import (
	"strings"
	"testing"
)

const (
	coloured = "\x1b[1m--- a/f.py\x1b[m\n\x1b[1m+++ b/f.py\x1b[m\n\x1b[36m@@ -2 +2 @@\x1b[m\n\x1b[31m-b\x1b[m\n\x1b[32m+\x1b[m\x1b[32mB\x1b[m\n"
	mailHead = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Change\n"
)

func TestGitsColouredOutputReadsAsItsPlainOutput(t *testing.T) {
	before := files{"f.py": "def f():\n\tkept = '\x1b[1m'\n\n    gone \n", "with space.py": "a\r\nb\r\n", "end.py": "a"}
	after := files{"f.py": "def f():\n\tkept = '\x1b[1m'\n\n \tred = '\x1b[31m'  \n\n", "with space.py": "a\r\nc\r\n", "end.py": "b"}
	d := newDirectory(t, before)
	d.git("", "init", "-q", "--template=")
	d.commit(before, "Start")
	d.commit(after, "Change")
	for _, args := range [][]string{{"diff", "HEAD~"}, {"diff", "--ws-error-highlight=all", "--color-moved", "HEAD~"}, {"show", "--stat", "-p"}} {
		input := d.git("", append(args, "--color")...)
		if p := expectResult(t, before, input, after); !strings.Contains(p.Repairs[0], "colour") {
			t.Errorf("git %v: the repairs are %q", args, p.Repairs)
		}
	}
}

func TestAPlainPatchKeepsTheColoursInAFilesText(t *testing.T) {
	for _, input := range []string{"--- /dev/null\n+++ b/g\n" + signed("+", coloured), "g\n<<<<<<< SEARCH\n=======\n" + coloured + ">>>>>>> REPLACE\n"} {
		expectResult(t, files{}, input, files{"g": coloured})
	}
}

func TestAPatchThatWasSavedUnreadablyIsRefusedWithTheCause(t *testing.T) {
	clean := head + change
	wide := strings.Join(strings.Split(clean, ""), "\x00")
	for input, want := range map[string]string{
		wide + "\x00":                         "UTF-16 without a byte order mark",
		"\x00" + wide:                         "UTF-16 without a byte order mark",
		"\xff\xfe\x00\x00-\x00\x00\x00":       "UTF-32",
		strings.ReplaceAll(clean, "\n", "\r"): "lone CR",
		mailHead + "Content-Transfer-Encoding: quoted-printable\n\n---\n" + clean + "+x =3D 1\n": "git mailinfo",
		"Subject: Change\ncontent-transfer-encoding: BASE64\n\nLS0t\n":                           "git mailinfo",
	} {
		if _, err := Parse(input, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", input, err, want)
		}
	}
}

func TestGitsOtherFormsApplyOrNameTheirCause(t *testing.T) {
	before, after := files{"f.py": abc}, files{"f.py": "a\nB\nc\n"}
	d := newDirectory(t, before)
	d.git("", "init", "-q", "--template=")
	d.commit(before, "Start")
	d.commit(after, "Change\n\n-one\n+two")
	for _, option := range []string{"--base=HEAD~", "--no-signature", "--signoff"} {
		if p := expectResult(t, before, d.git("", "format-patch", "-1", "--stdout", option), after); len(p.Repairs) > 0 {
			t.Errorf("%s: the repairs are %q", option, p.Repairs)
		}
	}
	for command, want := range map[string]string{
		"diff --word-diff HEAD~": "--word-diff", "diff --color-words HEAD~": "--color-words", "format-patch -1 --stdout --attach": "git mailinfo",
	} {
		if _, err := before.apply(d.git("", strings.Fields(command)...), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("git %s gives %v, want %q", command, err, want)
		}
	}
}
