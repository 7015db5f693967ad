package depot

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"slices"

	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// Serve answers the one request on conn from the depot of its job, if find has one.
func Serve(ctx context.Context, conn net.Conn, find func(job string) *Depot) {
	frames := link.NewFrames(conn, patience)
	defer frames.Close()
	var request Request
	if gob.NewDecoder(frames).Decode(&request) != nil {
		return
	}
	out := frames.Bulk()
	// A failed write means that the asker has gone, and there is nobody to tell.
	defer func() { _ = out.End() }()
	encoder := gob.NewEncoder(out)
	d := find(request.Job)
	for i := range request.Leaves {
		request.Leaves[i].Place = nil // a peer must not choose what this node reads
	}
	switch {
	case d == nil || len(request.Leaves) == 0:
		_ = encoder.Encode(response{Error: "the node does not work on this job"})
	case request.RouteFor != "" && d.Route != nil:
		_ = encoder.Encode(response{Route: d.Route(request.Leaves[0].ID, request.RouteFor)})
	default:
		reading := d.NewReading()
		defer reading.Close()
		sections, err := reading.openForPeer(ctx, request.Leaves)
		first := responseTo(err)
		for _, section := range sections {
			first.Sizes = append(first.Sizes, section.Length)
		}
		if encoder.Encode(first) == nil && err == nil && files.Copy(out, sections...) == nil {
			_ = encoder.Encode(responseTo(reading.Verify()))
		}
	}
}

func responseTo(err error) response {
	if err == nil {
		return response{}
	}
	if unavailable, ok := errors.AsType[*wire.Unavailable](err); ok {
		return response{Error: unavailable.Cause, Missing: unavailable.Blobs}
	}
	_, input := errors.AsType[InputError](err)
	return response{Error: err.Error(), Input: input}
}

// openForPeer relays on the master. A worker gives only what it has or is about to have.
func (r *Reading) openForPeer(ctx context.Context, leaves []wire.Source) ([]files.Section, error) {
	if r.depot.Self == r.depot.Master {
		return r.OpenEach(ctx, leaves)
	}
	sections := make([]files.Section, len(leaves))
	missing := &wire.Unavailable{Cause: "it is " + blob.ErrMissing.Error() + " on " + r.depot.Self}
	for i := range leaves {
		var err error
		// Only a parent in the tree waits: two holders that lost their copies would wait for each other.
		if fetch, busy := r.depot.fetching.Load(leaves[i].ID); busy && !slices.Contains(leaves[i].Holders, r.depot.Self) {
			err = await(ctx, fetch)
		}
		if err == nil {
			sections[i], err = r.openLocal(&leaves[i], len(leaves))
		}
		if errors.Is(err, blob.ErrMissing) {
			missing.Blobs = append(missing.Blobs, leaves[i].ID)
		} else if err != nil {
			return nil, err
		}
	}
	if len(missing.Blobs) > 0 {
		return nil, missing
	}
	return sections, nil
}
