package wire

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/gob"
	"errors"
	"fmt"

	"shadowlens/internal/api"
	"shadowlens/internal/patch"
)

// Packed is a value that holds the text of files, in compressed binary form, or nothing.
//
// JSON would replace the bytes of a path or a patch that are not UTF-8.
// The JSON-RPC library also reads each message many times over, which an editor would see as a delay.
// Packing turns an empty list, and a pointer to a zero value, into nil.
type Packed[T any] []byte

// Pack packs a value, which may be nil.
func Pack[T any](value *T) (Packed[T], error) {
	if value == nil {
		return nil, nil
	}
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err == nil {
		err = errors.Join(gob.NewEncoder(w).Encode(value), w.Close())
	}
	return packed.Bytes(), err
}

// Unpack returns the value that was packed.
func (p Packed[T]) Unpack() (*T, error) {
	if len(p) == 0 {
		return nil, nil
	}
	var value T
	if err := gob.NewDecoder(flate.NewReader(bytes.NewReader(p))).Decode(&value); err != nil {
		return nil, fmt.Errorf("unpack a value of type %T: %w", value, err)
	}
	return &value, nil
}

// Request is an api.Request with its patch packed.
// Rest keeps an empty Patch or Changes in its place, since a request with an empty patch differs from one with none.
type Request struct {
	Rest    api.Request     `json:"rest"`
	Content Packed[content] `json:"content"`
}

// content leaves out the edits, which reach a front end as JSON.
type content struct {
	Patch   string
	Changes []patch.Change
	Base    []patch.Change
}

// PackRequest prepares a request for the socket.
func PackRequest(req api.Request) (Request, error) {
	c := content{Base: req.Base, Changes: req.Changes}
	req.Changes = req.Changes[:0]
	req.Base = nil
	if req.Patch != nil {
		c.Patch = *req.Patch
		req.Patch = new("")
	}
	packed, err := Pack(&c)
	return Request{Rest: req, Content: packed}, err
}

// Unpack returns the request that was packed.
func (r Request) Unpack() (api.Request, error) {
	req := r.Rest
	c, err := r.Content.Unpack()
	if c == nil {
		return req, cmp.Or(err, errors.New("the request has no content"))
	}
	if req.Patch != nil {
		req.Patch = &c.Patch
	}
	req.Changes = append(req.Changes, c.Changes...)
	req.Base = c.Base
	return req, nil
}
