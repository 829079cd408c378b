package typecheck

import (
	"context"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/proc"
	"shadowlens/internal/report"
)

// comparison is one job, with the files to check on each side.
type comparison struct {
	job                *check.Job
	before, after      *view
	scope              report.Scope
	oldFiles, newFiles []string
}

func newComparison(job *check.Job, before, after *view) *comparison {
	paths, scope := scopeOf(job, before, after)
	c := &comparison{job: job, before: before, after: after, scope: scope, newFiles: after.reported(paths)}
	if !job.AsIs {
		c.oldFiles = before.reported(paths)
	}
	return c
}

// onServer returns the original findings of the scope, and the difference.
func (c *comparison) onServer(ctx context.Context, b *backend, base *baseline) ([]finding.Finding, finding.Difference, error) {
	fail := func(err error) ([]finding.Finding, finding.Difference, error) { return nil, finding.Difference{}, err }

	missing := base.missing(c.oldFiles)
	if _, err := c.pull(ctx, b, "Checking the original", c.before, missing, base.store); err != nil {
		return fail(err)
	}
	patched, err := c.pull(ctx, b, "Checking the patch", c.after, c.newFiles, nil)
	if err != nil {
		return fail(err)
	}
	difference := c.difference(base.findings, patched)

	// In untyped code, what pyright infers can depend on the order in which it meets things. The two sides
	// are sure to be comparable only when the same files were checked in the same order.
	if paired := len(missing) == len(c.oldFiles); !paired {
		confirmed, err := c.confirm(ctx, b, difference)
		if err != nil {
			return fail(err)
		}
		if !confirmed {
			if _, err := c.pull(ctx, b, "Confirming", c.before, c.oldFiles, base.store); err != nil {
				return fail(err)
			}
			difference = c.difference(base.findings, patched)
		}
	}
	return base.findings.of(c.oldFiles), difference, nil
}

// confirm reports whether the doubtful part of a difference shows again when only its files are checked, on both sides.
func (c *comparison) confirm(ctx context.Context, b *backend, difference finding.Difference) (bool, error) {
	doubted := c.doubted(difference)
	if len(doubted) == 0 {
		return true, nil
	}
	isSure := func(path string) bool { return !doubted[c.after.snapshot.Rel(path)] }
	oldFiles, newFiles := slices.DeleteFunc(slices.Clone(c.oldFiles), isSure), slices.DeleteFunc(slices.Clone(c.newFiles), isSure)
	if c.job.Mode == config.Strict || len(oldFiles)+len(newFiles) >= len(c.oldFiles) {
		return false, nil // pairing the whole scope is what strict promises, and otherwise no dearer
	}

	patched, err := c.pull(ctx, b, "Confirming", c.after, newFiles, nil)
	if err != nil {
		return false, err
	}
	original, err := c.pull(ctx, b, "Confirming", c.before, oldFiles, nil)
	if err != nil {
		return false, err
	}
	again := c.difference(original, patched)
	same := func(first, second []finding.Finding) bool {
		first = slices.DeleteFunc(slices.Clone(first), func(f finding.Finding) bool { return !doubted[f.File] })
		return slices.EqualFunc(first, second, func(a, b finding.Finding) bool { return finding.ByPosition(a, b) == 0 })
	}
	return same(difference.Introduced, again.Introduced) && same(difference.Fixed, again.Fixed), nil
}

// doubted returns the files, under both names if renamed, with a difference that the order of checking could explain.
func (c *comparison) doubted(difference finding.Difference) map[string]bool {
	remote := difference.Remote(c.job.Revisions)
	doubted := map[string]bool{}
	for _, f := range slices.Concat(remote.Introduced, remote.Fixed) {
		path := c.after.snapshot.Root() + "/" + f.File
		if dependsOnInference(f) && c.before.files.Has(path) == c.after.files.Has(path) {
			doubted[f.File] = true
		}
	}
	for _, r := range c.job.Revisions {
		renamed := func(f finding.Finding) bool { return f.File == r.OldFile || f.File == r.NewFile }
		if r.OldFile != r.NewFile && slices.ContainsFunc(slices.Concat(remote.Introduced, remote.Fixed), renamed) {
			doubted[r.OldFile], doubted[r.NewFile] = true, true
		}
	}
	return doubted
}

// dependsOnInference is false for the findings that pyright makes from names and files alone.
func dependsOnInference(f finding.Finding) bool {
	switch f.Code {
	case "reportMissingImports", "reportMissingModuleSource", "reportUndefinedVariable":
		return false
	}
	return true
}

// onCommandLine is like onServer, and also returns the runs that it made.
func (c *comparison) onCommandLine(ctx context.Context, b *backend) ([]finding.Finding, finding.Difference, []proc.Record, error) {
	var records []proc.Record
	run := func(v *view, paths []string) (byFile, error) {
		if len(paths) == 0 {
			return nil, nil
		}
		c.job.Progress("Running the pyright command line", 0, 0)
		found, made, err := b.run(ctx, c.job.Setting, v)
		records = append(records, made...)
		return found, err
	}
	original, err := run(c.before, c.oldFiles)
	if err != nil {
		return nil, finding.Difference{}, records, err
	}
	patched, err := run(c.after, c.newFiles)
	return original.of(c.oldFiles), c.difference(original, patched), records, err
}

func (c *comparison) difference(original, patched byFile) finding.Difference {
	return finding.Compare(original.of(c.oldFiles), patched.of(c.newFiles), c.job.Revisions)
}

// pull checks files and reports progress. keep, if not nil, sees each file's findings even if the pull is cut short.
func (c *comparison) pull(
	ctx context.Context, b *backend, step string, v *view, paths []string, keep func(string, []finding.Finding),
) (byFile, error) {
	found := byFile{}
	if len(paths) > 0 {
		c.job.Progress(step, 0, len(paths))
	}
	err := b.pull(ctx, c.job.Setting, v, paths, func(path string, findings []finding.Finding) {
		found[path] = findings
		if keep != nil {
			keep(path, findings)
		}
		c.job.Progress(step, len(found), len(paths))
	})
	return found, err
}
