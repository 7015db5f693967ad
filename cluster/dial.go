package cluster

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

const (
	dialTimeout = 3 * time.Second
	// A cached connection that hears nothing for this long after a greeting is replaced.
	cachedPatience = 750 * time.Millisecond
)

var errSilent = errors.New("no answer")

type route struct {
	address netip.AddrPort
	lane    Lane
}

// dial returns a stream that the peer has acknowledged.
func (e *endpoint) dial(ctx context.Context, to route) (*stream, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, errSilent)
	defer cancel()
	for {
		c, fresh, err := e.connect(ctx, to)
		if err != nil {
			return nil, err
		}
		patience := cachedPatience
		if fresh {
			patience = dialTimeout
		}
		s, err := c.openStream(ctx, patience)
		if err == nil {
			return s, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		e.retire(c)
		if fresh {
			return nil, err
		}
	}
}

// retire takes c out of the cache but leaves it open: if the peer was only slow, its streams go on.
func (e *endpoint) retire(c *connection) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.cached[c.route] == c {
		delete(e.cached, c.route)
	}
}

// connect returns the cached connection or a fresh one. Callers share a handshake that is under way.
func (e *endpoint) connect(ctx context.Context, to route) (c *connection, fresh bool, err error) {
	for e.life.Err() == nil {
		e.mutex.Lock()
		cached, underWay := e.cached[to], e.dialing[to]
		if cached == nil && underWay == nil {
			e.dialing[to] = make(chan struct{})
		}
		e.mutex.Unlock()
		if cached != nil {
			return cached, false, nil
		}
		if underWay == nil {
			c, err = e.handshake(ctx, to)
			e.finishDialing(to, c)
			return c, true, err
		}
		select {
		case <-underWay:
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		}
	}
	return nil, false, net.ErrClosed
}

func (e *endpoint) handshake(ctx context.Context, to route) (*connection, error) {
	conn, err := e.transport.Dial(ctx, net.UDPAddrFromAddrPort(to.address), e.identity.config(laneProtocols[to.lane]), quicConfig)
	if refused, ok := errors.AsType[refusal](err); ok {
		return nil, refused // without the TLS alert around it
	} else if err != nil {
		return nil, err
	}
	return e.adopt(conn), nil
}

// finishDialing caches c, which is nil after a failure, and wakes those who wait.
func (e *endpoint) finishDialing(to route, c *connection) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if c != nil {
		c.route, e.cached[to] = to, c
	}
	close(e.dialing[to])
	delete(e.dialing, to)
}
