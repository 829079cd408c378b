package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// The interpreters are found like tools, but only on PATH.
const (
	node   Tool = "node"
	python Tool = "python3"
)

// A search says where programs may come from.
type search struct {
	fence fence
	// dirs are the entries of PATH outside the fence.
	dirs []fspath.Abs
	// childDirs are the dirs in which a tool may look for an interpreter by itself.
	childDirs []fspath.Abs
}

func (s *Set) newSearch(root fspath.Abs) search {
	found := search{fence: newFence(root, config.Home(s.environ))}
	for _, entry := range filepath.SplitList(config.Lookup(s.environ, "PATH")) {
		entry = filepath.Clean(entry)
		dir := fspath.FromOS(entry) // the fence refuses a relative one
		if slices.Contains(found.dirs, dir) {
			continue
		}
		if _, err := found.fence.resolve(entry); err != nil {
			if isFenced(err) {
				s.refuse(fmt.Sprintf("the PATH entry %q", entry), err)
			}
			continue
		}
		found.dirs = append(found.dirs, dir)
		if name, err := found.fencedInterpreter(dir); err != nil {
			s.refuse(fmt.Sprintf("to pass on the PATH entry %q, because of its %s", dir, name), err)
		} else {
			found.childDirs = append(found.childDirs, dir)
		}
	}
	return found
}

// fencedInterpreter returns the name of an interpreter in dir that links behind the fence, and why it is refused.
func (s search) fencedInterpreter(dir fspath.Abs) (string, error) {
	for _, name := range []string{string(node), string(python), "python"} {
		if osutil.Exists(dir.Child(name)) {
			if _, err := s.fence.resolve(dir.Child(name).OS()); isFenced(err) {
				return name, err
			}
		}
	}
	return "", nil
}

// locate tries a pinning variable, then PATH, then the installed tools.
func (s *Set) locate(ctx context.Context, tool Tool) (program, error) {
	isInterpreter := tool == node || tool == python
	if !isInterpreter && !slices.Contains(s.finder.catalog.Tools(), tool) {
		return program{}, &MissingError{Tool: tool, Reason: "it is not one of the tools that shadowlens runs"}
	}
	if path, variable := config.Pin(s.environ, string(tool)); path != "" && !isInterpreter {
		return s.pinned(ctx, tool, path, variable)
	}

	onPath := s.search().dirs
	dirs := slices.Clone(onPath)
	if data := fspath.FromOS(config.DataDir(s.environ)); data != "" && !isInterpreter {
		dirs = append(dirs, data.Child("bin"))
	}

	var refusal error
	for i, dir := range dirs {
		path := dir.Child(string(tool))
		if !osutil.Exists(path) {
			continue
		}
		f := s.search().fence
		if i >= len(onPath) {
			f = f.workspaceOnly()
		}
		p, err := s.admitAndProbe(ctx, tool, path.OS(), f)
		if err == nil || ctx.Err() != nil {
			return p, err
		}
		s.refuse(path.OS(), err)
		refusal = fmt.Errorf("%s was passed over: %w", path, err)
	}
	return program{}, s.missing(ctx, tool, refusal)
}

// pinned admits the tool that a variable names, without a trial run.
// A bad pin is an error, since falling back to another copy would give other answers.
func (s *Set) pinned(ctx context.Context, tool Tool, path, variable string) (program, error) {
	p, err := s.admit(ctx, tool, filepath.Clean(path), s.search().fence.workspaceOnly())
	if err == nil && filepath.Base(path) != string(tool) {
		err = fmt.Errorf("its name is not %s", tool)
	}
	if err == nil {
		return p, nil
	}
	s.refuse(variable+"="+path, err)
	step := "correct or unset the variable"
	if errors.Is(err, errNoNode) {
		step = installNode
	}
	return program{}, &MissingError{Tool: tool, Reason: fmt.Sprintf("%s names %s, but %v; %s", variable, path, err, step)}
}

const installNode = "install Node.js and put it on the server's PATH"

// missing explains a search that found nothing. refusal is why the last candidate failed, if there was one.
func (s *Set) missing(ctx context.Context, tool Tool, refusal error) error {
	cause := "none was found outside the workspace"
	if refusal != nil {
		cause = refusal.Error()
	}
	owner, isChecker := s.finder.catalog.PackageOf(tool)
	if !isChecker {
		return &MissingError{Tool: tool, Reason: cause + "; install it and put it on the server's PATH"}
	}
	remedy := owner.installCommand()
	install := "run `" + strings.Join(remedy, " ") + "`"
	if owner.Registry == NPM {
		if _, err := s.program(ctx, node); err != nil {
			if !errors.Is(refusal, errNoNode) {
				cause += ", and " + errNoNode.Error()
			}
			return &MissingError{Tool: tool, Reason: cause + "; " + installNode + ", then " + install}
		}
	}
	return &MissingError{Tool: tool, Reason: cause + "; " + install, Remedy: remedy}
}
