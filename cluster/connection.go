package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
)

const heartbeatInterval = time.Second

// padding is both a stream's greeting and a heartbeat. A restarted peer resets
// a stale connection only in answer to a packet of more than 42 bytes.
var padding [48]byte

// A connection lives while either side has a stream open on it, and idles out afterwards.
type connection struct {
	*quic.Conn
	peer    string // the ID of the node at the other end
	route   route  // where it is cached, under the endpoint's mutex
	streams atomic.Int64
}

func (c *connection) close() { _ = c.CloseWithError(0, "the node has stopped") }

func (c *connection) beatUntilClosed() {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if c.streams.Load() > 0 {
				_ = c.SendDatagram(padding[:]) // fails only once the connection has ended
			}
		case <-c.Context().Done():
			return
		}
	}
}

// openStream greets the peer and waits for its acknowledgement. It gives up when the
// connection hears nothing at all for patience: one that is merely busy gets longer.
func (c *connection) openStream(ctx context.Context, patience time.Duration) (*stream, error) {
	raw, err := c.OpenStreamSync(ctx)
	if err != nil {
		return nil, err
	}
	s := newStream(c, raw)
	disarm := context.AfterFunc(ctx, func() { s.Close() })
	if _, err = s.Write(padding[:]); err == nil {
		err = c.awaitAcknowledgement(s, patience)
	}
	if !disarm() {
		err = context.Cause(ctx)
	}
	if err != nil {
		raw.CancelWrite(0) // so that a slow peer does not accept it later
		s.Close()
		return nil, err
	}
	return s, nil
}

func (c *connection) awaitAcknowledgement(s *stream, patience time.Duration) error {
	defer func() { _ = s.SetReadDeadline(time.Time{}) }()
	for {
		heard := c.ConnectionStats().PacketsReceived
		_ = s.SetReadDeadline(time.Now().Add(patience))
		_, err := io.ReadFull(s, make([]byte, 1))
		if !errors.Is(err, os.ErrDeadlineExceeded) || c.Context().Err() != nil {
			return err
		}
		if c.ConnectionStats().PacketsReceived == heard {
			return errSilent
		}
	}
}

func (c *connection) acceptStreams(arrivals chan<- net.Conn) {
	for {
		raw, err := c.AcceptStream(c.Context())
		if err != nil {
			return
		}
		go c.welcome(newStream(c, raw), arrivals)
	}
}

// welcome answers a stream's greeting and hands the stream on.
func (c *connection) welcome(s *stream, arrivals chan<- net.Conn) {
	_, err := io.ReadFull(s, make([]byte, len(padding)))
	if err == nil {
		_, err = s.Write(padding[:1])
	}
	if err == nil {
		select {
		case arrivals <- s:
			return
		case <-c.Context().Done():
		}
	}
	s.Close()
}
