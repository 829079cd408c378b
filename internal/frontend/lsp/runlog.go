package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// showLog opens the output of a command. It opens no file but those that the board's runs name.
func (s *server) showLog(ctx context.Context, v *view, t target) error {
	path, err := v.findLog(t)
	if err != nil {
		return err
	}
	return s.openLog(ctx, v, path)
}

func (s *server) openLog(ctx context.Context, v *view, path string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("the log %s has been removed; verify again for a new one", path)
	}
	return s.showFile(ctx, v, "log", fspath.FromOS(path), nil)
}

// findLog finds the log that a target means, in the latest run that fits it.
func (v *view) findLog(t target) (string, error) {
	matches := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	for _, r := range slices.Backward(v.runs) {
		if !matches(t.RunID, r.ID) || !matches(t.ProposalID, r.ProposalID) || !matches(t.Root, r.Root.OS()) {
			continue
		}
		path := cmp.Or(t.Log, mostRelevantLog(r.Profiles))
		if path != "" && slices.ContainsFunc(r.Commands(), func(c api.Command) bool { return c.Log == path }) {
			return path, nil
		}
	}
	if t == (target{}) {
		return "", errors.New("no verification of this workspace has a log yet")
	}
	return "", errors.New("no current verification has that log")
}

// mostRelevantLog is the log of the first command that failed, else the last log, else "".
func mostRelevantLog(profiles []api.Profile) string {
	last := ""
	for _, c := range commandsOf(profiles) {
		if c.Status == api.Failed && c.Log != "" {
			return c.Log
		}
		last = cmp.Or(c.Log, last)
	}
	return last
}
