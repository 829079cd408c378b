package owned

import (
	"context"
	"fmt"
	"regexp"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/python/env"
)

var printedVersion = regexp.MustCompile(`\d+\.\d+[\w.+-]*`)

// Inspector returns the check.Language.InspectOwn of Python.
// It reads a version from the metadata of the package of that name. Only a program without any is asked, if it may run.
func Inspector(environments *env.Finder) check.OwnInspector {
	return func(ctx context.Context, host check.Host, caller check.Env, name string) (string, error) {
		program, err := locate(ctx, environments, caller, name)
		if err != nil {
			return "", err
		}
		version := ""
		if program.isInstalled() {
			version, _ = program.Environment.Installed(name)
		}
		if err := program.obstacles(); err != nil || version != "" {
			return version, err
		}
		return program.askVersion(ctx, host)
	}
}

func (p *Program) askVersion(ctx context.Context, host check.Host) (string, error) {
	command, err := p.Command(host, "--version")
	if err != nil {
		return "", err
	}
	command.Dir = Scratch(host).OS()
	result, err := proc.Run(ctx, command, p.caller.Config.SubprocessTimeout())
	if err != nil {
		return "", err
	}
	if result.Record.ExitCode != 0 {
		return "", fmt.Errorf("`%s --version` ended with status %d; reinstall it", p.Path, result.Record.ExitCode)
	}
	return printedVersion.FindString(string(result.Stdout)), nil
}
