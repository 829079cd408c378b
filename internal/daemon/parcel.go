package daemon

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"shadowlens/internal/api"
)

// A parcel is a compressed proposal, or nothing. A proposal holds whole files, and the JSON-RPC
// library reads each message many times over, which an editor would see as a delay.
type parcel []byte

func packProposal(p *api.Proposal) (parcel, error) {
	if p == nil {
		return nil, nil
	}
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err == nil {
		err = errors.Join(gob.NewEncoder(w).Encode(p), w.Close())
	}
	return packed.Bytes(), err
}

// proposal fetches the proposal with that id, or nil if it has ended.
func (l *link) proposal(ctx context.Context, id string) (*api.Proposal, error) {
	p, err := proposalMethod.call(ctx, l, id)
	if err != nil {
		return nil, err
	}
	var unpacked *api.Proposal
	if len(p) > 0 {
		if err := gob.NewDecoder(flate.NewReader(bytes.NewReader(p))).Decode(&unpacked); err != nil {
			return nil, fmt.Errorf("unpack a proposal: %w", err)
		}
	}
	return unpacked, nil
}
