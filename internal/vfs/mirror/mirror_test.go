package mirror

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

func newMirror(t *testing.T) *Mirror {
	t.Helper()
	m := New(fspath.Abs(t.TempDir()))
	testenv.Must(t, m.Create())
	t.Cleanup(func() { testenv.Must(t, m.Remove()) })
	return m
}

// tree makes a tree in /w from words: dir/, file=content, or file=content* for an executable.
func tree(words string) vfs.Tree {
	made := vfs.Tree{}.PutDir("/w")
	for word := range strings.FieldsSeq(words) {
		name, content, isFile := strings.Cut(word, "=")
		content, executable := strings.CutSuffix(content, "*")
		if path := fspath.Abs("/w").Resolve(name); isFile {
			made = made.Put(path, vfs.NewFile(content, executable))
		} else {
			made = made.PutDir(path)
		}
	}
	return made
}

// onDisk is the inverse of tree.
func onDisk(t *testing.T, m *Mirror) string {
	t.Helper()
	var words []string
	testenv.Must(t, filepath.Walk(m.Path("/w").OS(), func(path string, info fs.FileInfo, err error) error {
		name, below := m.Path("/w").Rel(fspath.Abs(path))
		switch {
		case err != nil || !below:
		case info.IsDir():
			words = append(words, string(name)+"/")
		default:
			content, _ := os.ReadFile(path)
			if osutil.IsExecutable(info.Mode()) {
				content = append(content, '*')
			}
			words = append(words, string(name)+"="+string(content))
		}
		return err
	}))
	return strings.Join(words, " ")
}

func TestAMirrorHoldsExactlyWhatItWasLastGiven(t *testing.T) {
	m := newMirror(t)
	for _, words := range []string{
		"a.py=one empty/ p/ p/q/ p/q/b.py=two*",
		"a.py=1 p/",
		"a.py=1* p/",
		"a.py/ a.py/c.py=directory",
		"a.py=file",
		"",
	} {
		testenv.Must(t, m.Set(tree(words)), m.Verify())
		if got := onDisk(t, m); got != words {
			t.Errorf("got %q, want %q", got, words)
		}
	}
	if got := m.Real("see " + m.Path("/w/a.py").OS()); got != "see /w/a.py" {
		t.Errorf("a message reads %q", got)
	}
}

func TestAMirrorThatIsRemovedOrHalfWrittenIsNotIntact(t *testing.T) {
	removed, blocked := newMirror(t), newMirror(t)
	testenv.Must(t, os.RemoveAll(removed.Path("/").OS()), os.MkdirAll(blocked.Path("/w/a.py").OS(), 0o700))
	if err := blocked.Set(tree("a.py=")); err == nil || blocked.Intact() || removed.Intact() {
		t.Errorf("error %v; intact: blocked=%t, removed=%t", err, blocked.Intact(), removed.Intact())
	}
}

func TestVerifyMissesNoFileInADirectoryThatItHasSeenComplete(t *testing.T) {
	m := newMirror(t)
	testenv.Must(t, m.Set(tree("p/ p/a.py=one p/b.py=two")), m.Verify())
	// This is the stamp of a directory that had settled long before.
	stamp, err := osutil.Lstat(m.Path("/w/p"))
	stamp.Changed = 1
	m.verified["/w/p"] = stamp
	testenv.Must(t, err, os.Remove(m.Path("/w/p/b.py").OS()))
	if err := m.Verify(); !errors.Is(err, ErrDeleted) || m.Intact() {
		t.Errorf("got %v, and intact=%t", err, m.Intact())
	}
}
