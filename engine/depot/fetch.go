package depot

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

const (
	// patience is how long a transfer may be silent. A node that is only slow sends heartbeats.
	patience = 3 * time.Second
	// shunFor is how long a node that did not answer is tried last.
	shunFor = 30 * time.Second
	// spreadFrom is the size from which a blob that many need travels along a tree.
	spreadFrom = 1 << 20
	// uncachedFrom is the size from which a copy goes straight to the disk, not to crowd the page cache.
	uncachedFrom = 512 << 20
)

// Request opens a data stream. The answer is a response, the bytes of each
// leaf's view, and a second response that vouches for them.
type Request struct {
	Job      string
	Leaves   []wire.Source
	RouteFor string // instead of the bytes of Leaves[0], where this address should get them
}

type response struct {
	Sizes   []int64
	Route   string
	Missing []blob.ID
	Error   string
	Input   bool // Error is an InputError
}

func (r *response) err() error {
	switch {
	case r.Input:
		return InputError(r.Error)
	case r.Error != "":
		return &wire.Unavailable{Blobs: r.Missing, Cause: r.Error}
	}
	return nil
}

// receiver reads the leaves' bytes, and calls end before it trusts them.
type receiver func(from io.Reader, sizes []int64, end func() error) error

// fetch gets leaves that have the same holders: from S3 if they are there, else
// from parent if there is one, else from a holder, else through the master.
func (d *Depot) fetch(ctx context.Context, leaves []wire.Source, parent string, receive receiver) error {
	receive = d.counted(receive)
	if settled, err := d.download(ctx, leaves, receive); settled {
		return err
	}
	failure := &wire.Unavailable{Name: leaves[0].Name, Tried: leaves[0].Holders, Cause: "it is " + blob.ErrMissing.Error()}
	for _, leaf := range leaves {
		failure.Blobs = append(failure.Blobs, leaf.ID)
	}
	for _, addr := range d.candidates(parent, leaves[0].Holders) {
		err := d.ask(ctx, addr, &Request{Job: d.Job, Leaves: leaves}, func(first *response, from io.Reader, end func() error) error {
			if len(first.Sizes) != len(leaves) || slices.Min(first.Sizes) < 0 {
				return errors.New("a malformed answer")
			}
			return receive(from, first.Sizes, end)
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, final := errors.AsType[InputError](err); final || err == nil || files.IsFull(err) {
			return err
		}
		if refusal, answered := errors.AsType[*wire.Unavailable](err); !answered {
			d.shunned.Store(addr, time.Now().Add(shunFor))
			failure.Cause = fmt.Sprintf("%s: %v", addr, err)
		} else if failure.Cause = refusal.Cause; len(refusal.Blobs) > 0 {
			failure.Blobs = refusal.Blobs
		}
	}
	return failure
}

func (d *Depot) candidates(parent string, holders []string) []string {
	var first, last []string
	for _, addr := range slices.Concat([]string{parent}, holders, []string{d.Master}) {
		if d.Dial == nil || addr == "" || addr == d.Self || slices.Contains(first, addr) || slices.Contains(last, addr) {
			continue
		}
		if until, ok := d.shunned.Load(addr); ok && time.Now().Before(until.(time.Time)) {
			last = append(last, addr)
		} else {
			first = append(first, addr)
		}
	}
	return append(first, last...)
}

func (d *Depot) ask(ctx context.Context, addr string, request *Request, read func(*response, io.Reader, func() error) error) error {
	conn, err := d.Dial(ctx, addr)
	if err != nil {
		return err
	}
	frames := link.NewFrames(conn, patience)
	defer frames.Close()
	defer context.AfterFunc(ctx, func() { frames.Close() })()
	// A node that takes nothing in must not hold the request for ever.
	sending := time.AfterFunc(patience*2, func() { frames.Close() })
	err = gob.NewEncoder(frames).Encode(request)
	if sending.Stop(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(frames)
	next := func(r *response) error {
		if err := decoder.Decode(r); err != nil {
			return err
		}
		return r.err()
	}
	var first response
	if err := next(&first); err != nil {
		return err
	}
	return read(&first, frames, func() error { return next(new(response)) })
}

// parentFor asks the master for this node's place in the tree along which leaf spreads.
func (d *Depot) parentFor(ctx context.Context, leaf *wire.Source) (parent string) {
	if d.Self == d.Master || leaf.Size < spreadFrom || d.object(leaf) != nil {
		return ""
	}
	request := &Request{Job: d.Job, Leaves: []wire.Source{{ID: leaf.ID}}, RouteFor: d.Self}
	// Without an answer, the holders serve as well.
	_ = d.ask(ctx, d.Master, request, func(first *response, _ io.Reader, _ func() error) error {
		parent = first.Route
		return nil
	})
	return parent
}
