package format

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/python/owned"
)

// scratchCopy is a few files under their whole paths, for a formatter to walk and rewrite.
// So the formatter itself applies its excludes, and reads and writes each file's encoding and line endings.
type scratchCopy struct {
	// top stands for "/".
	top fspath.Abs
	// root is the real directory in which the project would run the formatter.
	root fspath.Abs
	// paths are those of the files to format, and files also holds the settings.
	paths []fspath.Abs
	files sources
	// options are those that the project gives the formatter on its command line.
	options []string
	// version is the formatter's.
	version string
}

func (c *scratchCopy) path(path fspath.Abs) fspath.Abs { return c.top.Join(fspath.Rel(path)) }

func (c *scratchCopy) write() error {
	if err := os.RemoveAll(c.top.OS()); err != nil {
		return err
	}
	for path, content := range c.files {
		if err := os.MkdirAll(c.path(path).Dir().OS(), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(c.path(path).OS(), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// readChanges adds the files that the formatter has rewritten to a set.
func (c *scratchCopy) readChanges(changed sources) error {
	for _, path := range c.paths {
		content, err := osutil.ReadFile(c.path(path))
		if err != nil {
			return err
		}
		if string(content) != c.files[path] {
			changed[path] = string(content)
		}
	}
	return nil
}

// format returns those of the files that the formatter rewrites, as it leaves them. It may return some together with an error.
func (s session) format(ctx context.Context, job *check.Job, use use, files sources, answer *check.Answer) (sources, error) {
	byRoot := map[fspath.Abs][]fspath.Abs{}
	for path := range files {
		root := s.rootOf(job.After, path)
		byRoot[root] = append(byRoot[root], path)
	}
	formatted := sources{}
	var failure error
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		c := &scratchCopy{top: owned.Scratch(s.host).Child("copy"), root: root, paths: byRoot[root], files: sources{}, options: use.options}
		for _, path := range c.paths {
			c.files[path] = files[path]
		}
		complaint, err := s.run(ctx, job, c, answer)
		if err != nil {
			return nil, err
		}
		if complaint != "" {
			failure = errors.New(complaint)
		}
		if err := c.readChanges(formatted); err != nil {
			return nil, err
		}
	}
	return formatted, failure
}

// run has the formatter rewrite a copy. A formatter that complains of one file has still formatted the others.
func (s session) run(ctx context.Context, job *check.Job, c *scratchCopy, answer *check.Answer) (complaint string, err error) {
	command, err := s.prepare(ctx, s.host, job, c)
	if err != nil {
		return "", err
	}
	answer.Version = c.version
	if err := c.write(); err != nil {
		return "", fmt.Errorf("copy the files: %w", err)
	}
	result, err := proc.Run(ctx, command, job.Config.SubprocessTimeout())
	answer.Commands = append(answer.Commands, result.Record)
	if err != nil || result.Record.ExitCode == 0 {
		return "", err
	}
	complaint = strings.ReplaceAll(s.complaint(string(result.Stderr)), osutil.RealPath(c.top).OS(), "")
	return fmt.Sprintf("it failed with exit status %d: %.300s", result.Record.ExitCode, complaint), nil
}
