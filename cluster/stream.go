package cluster

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
)

// A stream is a QUIC stream that behaves as a net.Conn.
type stream struct {
	raw  *quic.Stream
	conn *connection

	writing  sync.Mutex // QUIC forbids closing during a write
	deadline sync.Mutex // keeps a late deadline from undoing Close's
	closed   atomic.Bool
}

func newStream(conn *connection, raw *quic.Stream) *stream {
	conn.streams.Add(1)
	return &stream{raw: raw, conn: conn}
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.raw.Read(p)
	return n, s.explain(err)
}

func (s *stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	n, err := s.raw.Write(p)
	return n, s.explain(err)
}

func (s *stream) explain(err error) error {
	if err != nil && s.closed.Load() {
		return net.ErrClosed
	}
	return err
}

// Close ends both directions and wakes blocked calls. What was written is still delivered.
func (s *stream) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	s.conn.streams.Add(-1)
	s.raw.CancelRead(0)
	s.deadline.Lock()
	_ = s.raw.SetWriteDeadline(time.Now())
	s.deadline.Unlock()
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.raw.Close() // fails only if the peer closed first
	return nil
}

func (s *stream) SetDeadline(t time.Time) error {
	if err := s.SetWriteDeadline(t); err != nil {
		return err
	}
	return s.SetReadDeadline(t)
}

func (s *stream) SetWriteDeadline(t time.Time) error {
	s.deadline.Lock()
	defer s.deadline.Unlock()
	if s.closed.Load() {
		return net.ErrClosed
	}
	return s.raw.SetWriteDeadline(t)
}

func (s *stream) SetReadDeadline(t time.Time) error { return s.raw.SetReadDeadline(t) }
func (s *stream) LocalAddr() net.Addr               { return s.conn.LocalAddr() }
func (s *stream) RemoteAddr() net.Addr              { return s.conn.RemoteAddr() }
