// Package git reads a git repository through the git program.
//
// It writes nothing, and runs nothing that the repository's settings name: no hook, filter or file monitor,
// and no program that fetches what a partial clone lacks.
package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/project"
)

// ErrNoRepository is the error of Open for a directory that git does not manage.
var ErrNoRepository = errors.New("not in a git repository")

// Repository is one working tree.
type Repository struct {
	// Top is the directory at which all its paths start.
	Top fspath.Abs

	program string
	options []string
	environ []string
	// index is empty for the repository's usual one.
	index fspath.Abs
}

// emptyVariable lists the protocols with which git may fetch, and is always empty.
// So it also serves to clear a setting, which -c cannot do if the name holds "=".
const emptyVariable = "GIT_ALLOW_PROTOCOL"

// Open returns the repository that holds a real directory. It has its usual index, whatever the environment names.
func Open(dir fspath.Abs, environ []string) (Repository, error) {
	top, found := project.GitTop(dir)
	if !found {
		return Repository{}, fmt.Errorf("%s is %w", dir, ErrNoRepository)
	}
	program, err := exec.LookPath("git")
	if err != nil {
		return Repository{}, err
	}
	kept := lists.Filter(environ, concernsGit)
	return Repository{Top: top, program: program, environ: append(kept, emptyVariable+"=")}, nil
}

// concernsGit reports whether a variable leads to the user's settings.
func concernsGit(entry string) bool {
	prefixes := []string{"HOME=", "XDG_CONFIG_HOME=", "GIT_CONFIG_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

// Files returns what `git ls-files` lists in a directory with these flags.
func (r Repository) Files(ctx context.Context, dir fspath.Abs, flags ...string) ([]fspath.Rel, error) {
	names, err := r.listFiles(ctx, dir, flags...)
	return lists.Map(names, func(name string) fspath.Rel { return fspath.Rel(name) }), err
}

// listFiles is Files for any flags. With some, an entry has other columns and a tab before its path.
func (r Repository) listFiles(ctx context.Context, dir fspath.Abs, flags ...string) ([]string, error) {
	listed, err := r.run(ctx, "", slices.Concat([]string{"ls-files", "-z"}, flags, []string{"--", dir.OS()})...)
	return fields(listed), err
}

// statusError is the failure of a git that ran to its end.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

// foundNothing reports whether a command that looks something up has failed only because that is not there.
func foundNothing(err error) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && failure.status == 1
}

func (r Repository) run(ctx context.Context, input string, args ...string) (string, error) {
	result, err := proc.Run(ctx, proc.Command{
		Path:  r.program,
		Args:  slices.Concat([]string{"--literal-pathspecs", "-c", "core.fsmonitor="}, r.options, args),
		Dir:   r.Top.OS(),
		Env:   r.variables(),
		Stdin: []byte(input),
	}, 0)
	switch {
	case err != nil:
		return "", err
	case result.Record.ExitCode != 0:
		cause := strings.Join(strings.Fields(string(result.Stderr)), " ")
		return "", &statusError{result.Record.ExitCode, "git failed: " + cause}
	case result.Record.StdoutTruncated:
		return "", errors.New("git printed too much to read")
	}
	return string(result.Stdout), nil
}

// withoutFilters returns the repository with its content filters turned off. git runs those whenever it reads a file on disk.
func (r Repository) withoutFilters(ctx context.Context) (Repository, error) {
	keys, err := r.run(ctx, "", "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !foundNothing(err) {
		return r, err
	}
	for _, key := range fields(keys) {
		r.options = append(r.options, "--config-env="+key+"="+emptyVariable)
	}
	return r, nil
}

// fields splits output in which a NUL ends each field.
func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
