package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// showLog opens the output of a command. It opens no file but those that the board's runs name.
func (s *server) showLog(ctx context.Context, v *view, t target) error {
	path, err := v.log(t)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("the log %s has been removed; verify again for a new one", path)
	}
	var answer struct{ Success bool }
	if v.client.showDocument {
		params := &protocol.ShowDocumentParams{URI: v.address(path, ""), TakeFocus: new(true)}
		if err := s.call(ctx, "window/showDocument", params, &answer); err != nil {
			return fmt.Errorf("the editor did not open the log %s: %w", path, err)
		}
	}
	if !answer.Success {
		s.say(protocol.MessageTypeInfo, "the log is in "+path)
	}
	return nil
}

// log finds the log that a target means, in the latest run that fits it.
func (v *view) log(t target) (string, error) {
	for _, r := range slices.Backward(v.runs) {
		if cmp.Or(t.RunID, r.ID) != r.ID || cmp.Or(t.ProposalID, r.ProposalID) != r.ProposalID || cmp.Or(fspath.Abs(t.Root), r.Root) != r.Root {
			continue
		}
		path := cmp.Or(t.Log, tellingLog(r.Profiles...))
		if path != "" && slices.ContainsFunc(r.commands(), func(c *api.Command) bool { return c.Log == path }) {
			return path, nil
		}
	}
	if t == (target{}) {
		return "", errors.New("no verification of this workspace has a log yet")
	}
	return "", errors.New("no current verification has that log")
}

// tellingLog is the log of the first command that failed, else the last log, else "".
func tellingLog(profiles ...api.Profile) string {
	last := ""
	for _, profile := range profiles {
		for _, c := range profile.Commands {
			if c.Status == api.Failed && c.Log != "" {
				return c.Log
			}
			last = cmp.Or(c.Log, last)
		}
	}
	return last
}
