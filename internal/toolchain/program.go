package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

var (
	errNoNode     = errors.New("it needs node, and no working node is on PATH outside the workspace")
	versionNumber = regexp.MustCompile(`(?m)^(?:[\w-]+ |v)?(\d+\.\d+[\w.+-]*)`)
)

// A program is an executable that is safe to run, with the environment to run it in.
type program struct {
	// path is as it was found or written. It is not cleaned, since a program may go by the name that started it.
	path string
	// target is the real path, and stamp is that file's.
	target fspath.Abs
	stamp  osutil.Stamp
	env    []string
	// fence is the one that admitted it.
	fence fence
}

// admit checks a candidate, and the interpreter that it names, without running it.
func (s *Set) admit(ctx context.Context, tool Tool, path string, f fence) (program, error) {
	target, err := f.resolve(path)
	if errors.Is(err, fs.ErrNotExist) {
		return program{}, errors.New("it does not exist")
	} else if err != nil {
		return program{}, err
	}
	stamp, err := osutil.Stat(target)
	if err != nil || !isExecutable(target) {
		return program{}, errors.New("it is not an executable file")
	}

	dirs := s.search().childDirs
	interpreter, envProgram := shebang(target)
	if interpreter != "" {
		if _, err := f.resolve(interpreter); err != nil {
			return program{}, fmt.Errorf("its interpreter %s cannot be used: %w", interpreter, err)
		}
	}
	if envProgram == string(node) && tool != node {
		runtime, err := s.program(ctx, node)
		if err != nil {
			return program{}, errNoNode
		}
		// env takes the first node on PATH, which may be a shim that was passed over.
		first := runtime.target.Dir()
		if runtime.target.Base() != string(node) {
			first = fspath.FromOS(runtime.path).Dir()
		}
		others := slices.DeleteFunc(slices.Clone(dirs), func(dir fspath.Abs) bool { return dir == first })
		dirs = append([]fspath.Abs{first}, others...)
	} else if envProgram != "" {
		if _, err := f.resolve(firstOnPath(dirs, envProgram)); err != nil {
			return program{}, fmt.Errorf("it needs %s, which is not on PATH outside the workspace", envProgram)
		}
	}
	owner, _ := s.finder.catalog.PackageOf(tool)
	env := append(s.env(dirs), owner.Env...)
	return program{path: path, target: target, stamp: stamp, env: env, fence: f}, nil
}

// admitAndProbe admits a candidate and then sees that it runs.
func (s *Set) admitAndProbe(ctx context.Context, tool Tool, path string, f fence) (program, error) {
	p, err := s.admit(ctx, tool, path, f)
	if err != nil {
		return program{}, err
	}
	if tool == python {
		// A shim would choose again in each directory that it is run in. -S keeps .pth files from running.
		executable, err := s.finder.probe(ctx, p, "-I", "-S", "-c", "import sys; print(sys.executable)")
		if err != nil {
			return program{}, err
		}
		return s.admit(ctx, tool, executable, f)
	}
	if _, err := s.version(ctx, tool, p); err != nil {
		return program{}, err
	}
	return p, nil
}

// version is empty for a program that does not tell, and an error for one that does not run.
func (s *Set) version(ctx context.Context, tool Tool, p program) (string, error) {
	owner, isChecker := s.finder.catalog.PackageOf(tool)
	if isChecker && owner.Registry == NPM {
		if version := packagedVersion(p.target.Dir(), owner.Name); version != "" {
			return version, nil
		}
	}
	if isChecker && tool != owner.Tools[0] {
		// A language server has no --version, so the program that was installed with it speaks for it.
		main := owner.Tools[0]
		sibling := fspath.FromOS(p.path).Dir().Child(string(main))
		if !osutil.Exists(sibling) {
			return "", nil
		}
		var err error
		if p, err = s.admit(ctx, main, sibling.OS(), p.fence); err != nil {
			return "", fmt.Errorf("the %s beside it cannot be used: %w", main, err)
		}
	}
	output, err := s.finder.probe(ctx, p, "--version")
	if match := versionNumber.FindStringSubmatch(output); err == nil && match != nil {
		return match[1], nil
	}
	return "", err
}

// packagedVersion reads the version of an npm package in dir, which saves the half second that it takes to ask.
func packagedVersion(dir fspath.Abs, name string) string {
	var manifest struct{ Name, Version string }
	data, err := osutil.ReadFile(dir.Child("package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil || manifest.Name != name || !osutil.Exists(dir.Child("dist")) {
		return ""
	}
	return manifest.Version
}

// shebang returns the interpreter on a script's first line and, if that is env, the program that env looks up.
func shebang(path fspath.Abs) (interpreter, envProgram string) {
	const maxLine = 512
	start, _, _ := osutil.ReadUpTo(path, maxLine) // a binary need not be readable, but a script must
	line, _, _ := strings.Cut(string(start), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return "", ""
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				return words[0], word
			}
		}
	}
	return words[0], ""
}

// firstOnPath returns the executable that env would run for name, or "".
func firstOnPath(dirs []fspath.Abs, name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, dir := range dirs {
		if path := dir.Resolve(name); isExecutable(path) {
			return path.OS()
		}
	}
	return ""
}

func isExecutable(path fspath.Abs) bool { return osutil.IsRegular(path) && osutil.CanExecute(path) }
