package daemon

import (
	"context"
	"encoding/json"
	"errors"

	"shadowlens/internal/api"
)

// An estate is what a daemon leaves to the one that replaces it. A run under way is not part of it: its front end publishes the next step.
type estate struct {
	proposals []json.RawMessage
	results   []*api.Run
}

// passTo publishes all that it can. Proposals go first, since a board drops the run of one that it does not have.
func (e estate) passTo(ctx context.Context, l *link) (lost error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	for _, body := range e.proposals {
		var p *api.Proposal
		err := json.Unmarshal(body, &p)
		if err == nil {
			_, err = publishMethod.call(ctx, l, p)
		}
		lost = errors.Join(lost, err)
	}
	for _, run := range e.results {
		_, err := runMethod.call(ctx, l, run)
		lost = errors.Join(lost, err)
	}
	return lost
}
