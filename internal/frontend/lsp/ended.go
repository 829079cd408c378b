package lsp

import (
	"fmt"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

type endedSummary struct {
	ID     string     `json:"id"`
	Author string     `json:"author"`
	Root   fspath.Abs `json:"root"`
	Folder string     `json:"folder"`
	Reason string     `json:"reason"`
	At     time.Time  `json:"at"`
}

func (v *view) endedSummary(e api.Ending) endedSummary {
	return endedSummary{
		ID:     e.ID,
		Author: v.distinctAuthor(e.Root, e.Author),
		Root:   e.Root,
		Folder: v.folderName(e.Root),
		Reason: oneLine(e.Reason, maxMessageRunes),
		At:     e.At,
	}
}

// announceEndings gives one notice for each proposal that the editor was showing, and that has ended for a reason.
func (s *server) announceEndings(before *view, endings []api.Ending) {
	for _, e := range endings {
		if _, err := before.proposal(target{ProposalID: e.ID}); err == nil {
			s.showMessage(protocol.MessageTypeWarning, fmt.Sprintf("the patch %s has ended: %s", before.byWhom(e.Root, e.Author), e.Reason))
		}
	}
}

// whyEnded returns the error for a command on a proposal that has ended.
func (v *view) whyEnded(id string) error {
	if i := slices.IndexFunc(v.ended, func(e api.Ending) bool { return e.ID == id }); i >= 0 {
		return fmt.Errorf("that proposal has ended: %s", v.ended[i].Reason)
	}
	return errEnded
}
