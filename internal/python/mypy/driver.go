package mypy

import (
	"embed"
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/python"
	"shadowlens/internal/python/mypy/plan"
	"shadowlens/internal/python/staged"
	"shadowlens/internal/vfs"
)

//go:embed driver/*.py
var driver embed.FS

// The driver's two programs.
const (
	runScript   = "driver/shadowlens_run.py"
	serveScript = "driver/shadowlens_serve.py"
)

// request is the driver's Request.
type request struct {
	Mirror   fspath.Abs `json:"mirror"`
	Cache    fspath.Abs `json:"cache"`
	Settings fspath.Abs `json:"settings"`
	Flags    []string   `json:"flags"`
	Targets  []string   `json:"targets"`
	Discover bool       `json:"discover"`
	Include  string     `json:"include"`
	Exclude  []string   `json:"exclude"`
}

// reply is the driver's Reply. Its paths are the mirror's.
type reply struct {
	Version  string   `json:"version"`
	Messages []string `json:"messages"`
	// Stopped says that mypy did not get through the project. The messages then say why.
	Stopped bool `json:"stopped"`
	// Duplicates holds the errors about discovered files that have another's module name.
	Duplicates []string `json:"duplicates"`
	// Omitted holds the discovered files that stopped mypy, and that were left out.
	Omitted []string `json:"omitted"`
	// Read holds the project's modules that mypy loaded, and Checked those of which it reports errors.
	Read    []string `json:"read"`
	Checked []string `json:"checked"`
	// RunsProject says that a plugin is, or imports, some of the project's code.
	RunsProject bool `json:"runs_project"`
	// Refusal says why the server cannot judge a change.
	Refusal string `json:"refusal"`
}

// workDir is a mirror in which the driver runs.
type workDir struct {
	host  check.Host
	stage *staged.Stage
	// layout and files are those of the side that was written last.
	layout staged.Layout
	files  vfs.Tree
}

func newWorkDir(host check.Host) *workDir {
	return &workDir{host: host, stage: staged.New(host.Mirror, staged.Options{Settings: plan.SettingsNames()})}
}

// write makes the mirror hold a side.
func (w *workDir) write(s *side) error {
	layout, err := w.stage.Write(s.Side)
	if err != nil {
		return err
	}
	if layout.Root != w.layout.Root { // the mirror is a new one
		w.files = vfs.Tree{}
		if err := os.CopyFS(w.host.Mirror.Beside(name).OS(), driver); err != nil {
			return err
		}
	}
	w.layout = layout
	changes := vfs.Diff(w.files, s.Files())
	w.files = s.Files()
	for _, change := range changes {
		if file := w.files.File(change.Path); file != nil && python.IsSource(change.Path) {
			if err := os.Chtimes(layout.Path(change.Path).OS(), time.Time{}, timeOf(file)); err != nil {
				return err
			}
		}
	}
	return nil
}

// timeOf derives a file's time from its content. mypy takes a file for unchanged if it has the same size and second.
func timeOf(file *vfs.File) time.Time {
	const span = 1 << 30 // That runs from 1970 to 2004, so no time is in the future.
	return time.Unix(1+int64(binary.BigEndian.Uint32(file.Hash[:])%span), 0)
}

// command returns a confined run of one of the driver's programs on the written side. Its Stdin holds the request.
func (w *workDir) command(script string, s *side, run plan.Run, cache fspath.Abs) (proc.Command, error) {
	command, err := s.program.Command(w.host, w.host.Mirror.Beside(name).Resolve(script).OS())
	if err != nil {
		return proc.Command{}, err
	}
	command.Path = w.layout.Python.OS()
	command.Dir = w.layout.Path(run.Dir).OS()
	searchPath := lists.Map(s.searchPath(run), w.mirrored)
	command.Env = slices.Concat(command.Env, w.layout.Environ, s.environ, run.Environ)
	command.Env = append(command.Env, "MYPYPATH="+strings.Join(fspath.Strings(searchPath), string(os.PathListSeparator)))

	r := request{
		Mirror:   w.layout.Path(fspath.Top),
		Cache:    cache,
		Flags:    append([]string{}, run.Flags...),
		Targets:  append([]string{}, run.Targets...),
		Discover: run.Discover,
		Include:  run.Include,
		Exclude:  append([]string{}, run.Exclude...),
	}
	if run.Settings != "" {
		r.Settings = w.layout.Path(run.Settings)
	}
	command.Stdin, err = json.Marshal(r)
	command.Stdin = append(command.Stdin, '\n')
	return command, err
}

// mirrored returns the mirror's copy of a directory, or the real one if it has none.
func (w *workDir) mirrored(dir fspath.Abs) fspath.Abs {
	if copied := w.layout.Path(dir); osutil.Exists(copied) {
		return copied
	}
	return dir
}
