package uv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/finding"
	"shadowlens/internal/toolchain"
)

// The codes of findings.
const (
	// CodeStale is a lock that no longer matches its project.
	CodeStale = "lock-stale"
	// CodeInvalid is a lock or a project that uv rejects.
	CodeInvalid = "lock-invalid"
	// CodeMissing is a lock that was deleted while its project stays.
	CodeMissing = "lock-missing"
)

// The codes of notes.
const (
	noteSkipped         = "uv_skipped"
	noteRequiredVersion = "uv_required_version"
)

var (
	// Uv turns to the index only after it has found that the lock does not satisfy the project.
	needsIndex = regexp.MustCompile(`[Nn]etwork (?:connectivity is|was) disabled`)
	staleLock  = regexp.MustCompile(`needs to be updated|No solution found|` + needsIndex.String())
	// badInput and machineFault sort uv's other errors. One that matches neither is taken for a failure of uv itself.
	badInput = regexp.MustCompile(`Failed to parse|TOML parse error|malformed|Failed to generate package metadata|` +
		`[Ww]orkspace member|No .project. table|Python requirement|[Cc]onflicting|marked as unmanaged|environments|` + absentBackend)
	machineFault = regexp.MustCompile(`\(os error \d+\)|Failed to fetch`)
	wrongUV      = regexp.MustCompile("Required uv version `([^`]*)` does not match the running version `([^`]*)`")
	// unreadDependency matches what uv says of a path dependency whose manifest is absent or mistyped.
	unreadDependency = regexp.MustCompile("Distribution `[^`]* @ (?:directory|editable|virtual)\\+|Distribution not found at")
)

// verdict is what uv says of one lock, on one side of a patch.
type verdict struct {
	// findings have messages that hold nothing which changes while the fault stays the same.
	findings []finding.Finding
	// fails says that uv stopped at a fault, behind which there may be others.
	fails bool
	// skipped says why the lock was not judged, if it was not.
	skipped string
	notes   []api.Note
}

// report adds a finding on the first line of the lock, or of what was locked if the lock is gone.
func (v *verdict) report(p *lockedProject, code, message string) {
	file := p.lock
	if !p.isLocked() {
		file = p.subject()
	}
	v.findings = append(v.findings, finding.Finding{
		Source: Name, Severity: finding.Warning, Code: code, Message: message, File: p.tree.Rel(file),
		Range: finding.FileStart(),
	})
}

func failure(p *lockedProject, code, message string) verdict {
	v := verdict{fails: true}
	v.report(p, code, message)
	return v
}

// judge says what `uv lock --check` would, or why that cannot be known.
func judge(ctx context.Context, r *runner) (verdict, error) {
	p := r.project
	lock := tomlfile.Parse(p.inputs[p.lock])
	switch {
	case !p.tree.Root().Contains(p.lock):
		return verdict{skipped: "the uv.lock lies above the workspace; validate from " + p.dir().OS() + " to check it"}, nil
	case !p.isLocked():
		return failure(p, CodeMissing, fmt.Sprintf("%s is gone; keep it, or run `%s` to make it anew", p.lock.Base(), p.lockCommand())), nil
	case p.defect != "":
		return failure(p, CodeInvalid, p.defect), nil
	case lock == nil:
		return failure(p, CodeInvalid, p.name(p.lock)+" is not valid TOML"), nil
	}
	if reason := cmp.Or(p.obstacle, p.hazard(lock)); reason != "" {
		return verdict{skipped: reason}, nil
	}
	python, err := r.env.Tools.Python(ctx)
	if _, missing := errors.AsType[*toolchain.MissingError](err); missing {
		return verdict{skipped: "uv needs a python3 on PATH, outside the workspace, and there is none"}, nil
	} else if err != nil {
		return verdict{}, err
	}

	var v verdict
	run, err := v.runPastVersions(ctx, r, python)
	if err != nil || run.exitCode == 0 {
		return v, err
	}
	return v, v.interpret(p, lock, run)
}

// runPastVersions runs uv until it gets to the lock. A demand for another uv or another Python stops it before that.
// Such a demand is a finding of its own, and is then set aside so that it hides no other.
func (v *verdict) runPastVersions(ctx context.Context, r *runner, python string) (outcome, error) {
	p := r.project
	p.replaceBuildBackends()
	run, err := r.run(ctx, python, p.pin.version())
	if versions := wrongUV.FindStringSubmatch(run.complaint); versions != nil {
		v.report(p, CodeInvalid, "uv rejects the project: its required-version rules out uv "+versions[2])
		v.notes = append(v.notes, api.Notef(noteRequiredVersion,
			"the settings ask for uv %s; %s was checked with %s, whose answer may differ", versions[1], p.name(p.lock), versions[2]))
		p.dropSetting("required-version")
		run, err = r.run(ctx, python, p.pin.version())
	}
	if version, refused := versionWanted(run.complaint); refused {
		if p.pin.rulesOut(version) {
			v.report(p, CodeInvalid, "uv rejects the project: "+p.pin.origin+" asks for a Python that requires-python rules out")
		}
		return r.run(ctx, python, version)
	}
	return run, err
}

// interpret adds the meaning of a run that failed.
func (v *verdict) interpret(p *lockedProject, lock table, run outcome) error {
	v.fails = true
	needsBuild := strings.Contains(run.complaint, absentBackend) || unreadDependency.MatchString(run.complaint)
	switch {
	case wrongInterpreter.MatchString(run.complaint):
		v.skipped = "the python3 on PATH does not meet the project's requires-python, and uv insists that it does"
	case strings.Contains(run.complaint, "unsupported schema version"):
		v.skipped = p.name(p.lock) + " was written by a newer uv"
	case needsBuild && p.hasDynamicVersion():
		v.reportDriftOrSkip(p, lock, "may be out of date, but uv would have to build a dynamic version to tell")
	case needsIndex.MatchString(run.complaint) && p.asksForUpgrades():
		v.reportDriftOrSkip(p, lock, "may be out of date, but the settings ask for upgrades, and uv is offline")
	case staleLock.MatchString(run.complaint):
		v.reportStale(p, p.drift(lock))
	case unreadDependency.MatchString(run.complaint):
		v.report(p, CodeInvalid, "uv cannot read a path dependency; check that it has a pyproject.toml, and the syntax of its requirements")
	case badInput.MatchString(run.complaint) && !machineFault.MatchString(run.complaint):
		v.report(p, CodeInvalid, invalidity(run.complaint))
	default:
		return fmt.Errorf("uv did not finish (exit status %d): %.300s", run.exitCode, run.complaint)
	}
	return nil
}

func (v *verdict) reportStale(p *lockedProject, drift []string) {
	v.report(p, CodeStale, fmt.Sprintf("%s is out of date; run `%s` and include the result in the patch", p.lock.Base(), p.lockCommand()))
	for _, message := range drift {
		v.report(p, CodeStale, message)
	}
}

// reportDriftOrSkip answers for a run that stopped short of a verdict. The lock is stale if it plainly differs from the project.
func (v *verdict) reportDriftOrSkip(p *lockedProject, lock table, doubt string) {
	if drift := p.drift(lock); len(drift) > 0 {
		v.reportStale(p, drift)
	} else {
		v.skipped = p.name(p.lock) + " " + doubt
	}
}

func (p *lockedProject) lockCommand() string {
	if p.isScript() {
		return "uv lock --script " + p.subject().Base()
	}
	return "uv lock"
}

// The parts of a complaint that other edits can change: positions, quoted lines and the project's version.
var (
	sourceExcerpt  = regexp.MustCompile(`^(?:\d* *\||\^|(?:cause: )?TOML parse error at)`)
	projectVersion = regexp.MustCompile(`==\S+ @ [a-z]+\+[^\x60]*`)
)

// invalidity makes one line of uv's complaint about its input.
func invalidity(complaint string) string {
	if strings.Contains(complaint, absentBackend) {
		return "uv cannot read the [project] table of pyproject.toml; check the syntax of its requirements and version"
	}
	complaint, _, _ = strings.Cut(complaint, "\nhint:")
	complaint, _, _ = strings.Cut(complaint, ", expected one of `")
	var parts []string
	for line := range strings.Lines(complaint) {
		if line = strings.TrimSpace(line); line != "" && !sourceExcerpt.MatchString(line) {
			parts = append(parts, strings.TrimPrefix(line, "cause: "))
		}
	}
	return "uv rejects the project: " + projectVersion.ReplaceAllString(strings.Join(parts, ": "), "")
}
