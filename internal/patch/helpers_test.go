package patch

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestMain seeds the property tests. The flag -rapid.seed=0 explores at random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Skip(args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// files is a workspace. Content that starts with xbit stands for an executable file.
type files map[string]string

const xbit = "(+x)"

func (f files) read(path string) (Original, error) {
	content, ok := f[path]
	if !ok {
		return Original{}, fs.ErrNotExist
	}
	content, executable := strings.CutPrefix(content, xbit)
	return Original{Content: []byte(content), Executable: executable}, nil
}

func (f files) has(path string) bool {
	_, ok := f[path]
	return ok
}

func (f files) set(path string, content []byte, executable bool) {
	if f[path] = string(content); executable {
		f[path] = xbit + f[path]
	}
}

func (f files) apply(input string, strict bool) (*Patch, error) {
	d, err := Parse(input, Options{Strict: strict, RootName: "shop", Exists: f.has})
	if err != nil {
		return nil, err
	}
	return d.Apply(f.read)
}

func (f files) after(changes []Change) files {
	result := files{}
	maps.Copy(result, f)
	for _, c := range changes {
		if !c.Copy {
			delete(result, string(c.OldPath))
		}
	}
	for _, c := range changes {
		if c.NewPath != "" {
			result.set(string(c.NewPath), c.New, c.NewExecutable)
		}
	}
	return result
}

// directory is a real one, for real git and diff to work in.
type directory struct {
	t    failer
	path string
}

func newDirectory(t failer, f files) directory {
	if testing.Short() {
		t.Skip("-short leaves out the tests that run git")
	}
	path, err := os.MkdirTemp("", "patch")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(path)) })
	d := directory{t, path}
	d.write(f)
	return d
}

// write makes the directory hold exactly f.
func (d directory) write(f files) {
	for path := range d.files() {
		must(d.t, os.Remove(filepath.Join(d.path, path)))
	}
	for path := range f {
		original, _ := f.read(path)
		mode := fs.FileMode(0o644)
		if original.Executable {
			mode = 0o755
		}
		must(d.t, os.MkdirAll(filepath.Dir(filepath.Join(d.path, path)), 0o755))
		must(d.t, os.WriteFile(filepath.Join(d.path, path), original.Content, mode))
	}
}

func (d directory) files() files {
	found := files{}
	must(d.t, filepath.Walk(d.path, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Name() == ".git" {
			return filepath.SkipDir
		}
		if err != nil || info.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found.set(strings.TrimPrefix(path, d.path+"/"), content, info.Mode()&0o100 != 0)
		return err
	}))
	return found
}

func (d directory) git(stdin string, args ...string) string {
	d.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", slices.Concat([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = d.path, strings.NewReader(stdin), &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(d.path),
	}
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("git %v: %v\n%s\ninput:\n%s", args, err, stderr.String(), stdin)
	}
	return string(out)
}

func (d directory) commit(f files, message string) {
	d.write(f)
	d.git("", "add", "-A")
	d.git("", "commit", "-q", "--allow-empty", "-m", message)
}

// expectResult checks that input turns before into want, and that real git agrees: on the normalized patch or, if there is
// none, on the input.
func expectResult(t failer, before files, input string, want files) *Patch {
	t.Helper()
	p, err := before.apply(input, false)
	if err != nil {
		t.Fatalf("%v\ninput:\n%s", err, input)
	}
	if got := before.after(p.Changes); !maps.Equal(got, want) {
		t.Fatalf("got %q, want %q\ninput:\n%s", got, want, input)
	}
	if testing.Short() {
		return p
	}
	if p.Normalized != "" {
		input = p.Normalized
	}
	d := newDirectory(t, before)
	d.git(input, "apply")
	if got := d.files(); !maps.Equal(got, want) {
		t.Fatalf("git apply gave %q, want %q\ninput:\n%s", got, want, input)
	}
	return p
}
