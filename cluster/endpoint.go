package cluster

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
)

// Lane separates kinds of traffic. Each has its own connection to a peer, so none waits for another.
type Lane uint8

// The lanes.
const (
	Control Lane = iota
	Data
	gossipLane
	laneCount
)

// A connection's lane is its TLS application protocol.
var laneProtocols = [laneCount]string{"tfengine/control", "tfengine/data", "tfengine/gossip"}

var quicConfig = &quic.Config{
	HandshakeIdleTimeout:       2 * dialTimeout,
	MaxIdleTimeout:             20 * time.Second,
	InitialStreamReceiveWindow: 2 << 20,
	MaxStreamReceiveWindow:     16 << 20,
	// Only streams are limited: unread ones would use up a shared window and freeze the rest.
	InitialConnectionReceiveWindow: 1 << 50,
	MaxConnectionReceiveWindow:     1 << 50,
	MaxIncomingStreams:             1 << 20,
	MaxIncomingUniStreams:          -1,
	InitialPacketSize:              1200, // fits tunnels with an MTU of 1,280
	EnableDatagrams:                true, // for heartbeats
}

// An endpoint is the QUIC side of a node's port: it dials and accepts streams.
type endpoint struct {
	socket    net.PacketConn
	transport *quic.Transport
	identity  *identity
	arrivals  [laneCount]chan net.Conn
	life      context.Context
	end       context.CancelFunc

	mutex       sync.Mutex
	connections map[*connection]struct{} // nil once closed
	cached      map[route]*connection
	dialing     map[route]chan struct{} // closed when the handshake ends
}

// newEndpoint takes over socket.
func newEndpoint(socket net.PacketConn, advertised netip.AddrPort, key Key, identity *identity) (*endpoint, error) {
	// This is the only switch for quic-go's complaint about small socket buffers.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	// A node restarted at the same address has the same reset key, so it can end its predecessor's connections.
	resetKey := quic.StatelessResetKey(key.derive("reset " + advertised.String()))
	e := &endpoint{
		socket:      socket,
		transport:   &quic.Transport{Conn: socket, StatelessResetKey: &resetKey},
		identity:    identity,
		connections: map[*connection]struct{}{},
		cached:      map[route]*connection{},
		dialing:     map[route]chan struct{}{},
	}
	e.life, e.end = context.WithCancel(context.Background())
	for lane := range e.arrivals {
		e.arrivals[lane] = make(chan net.Conn)
	}
	listener, err := e.transport.Listen(identity.config(laneProtocols[:]...), quicConfig)
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	go e.acceptConnections(listener)
	return e, nil
}

func (e *endpoint) acceptConnections(listener *quic.Listener) {
	for {
		conn, err := listener.Accept(e.life)
		if err != nil {
			return
		}
		// QUIC completes no handshake without one of the offered protocols.
		lane := slices.Index(laneProtocols[:], conn.ConnectionState().TLS.NegotiatedProtocol)
		go e.adopt(conn).acceptStreams(e.arrivals[lane])
	}
}

// adopt keeps conn alive while it is in use, and ends it with the endpoint.
func (e *endpoint) adopt(conn *quic.Conn) *connection {
	c := &connection{Conn: conn, peer: peerID(conn.ConnectionState().TLS)}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.connections == nil {
		go c.close()
		return c
	}
	e.connections[c] = struct{}{}
	go func() {
		c.beatUntilClosed()
		e.retire(c)
		e.mutex.Lock()
		defer e.mutex.Unlock()
		delete(e.connections, c)
	}()
	return c
}

func (e *endpoint) accept(ctx context.Context, lane Lane) (net.Conn, error) {
	select {
	case conn := <-e.arrivals[lane]:
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-e.life.Done():
		return nil, net.ErrClosed
	}
}

// close ends each connection by itself first, because closing the transport tells no peer.
func (e *endpoint) close() error {
	e.end()
	e.mutex.Lock()
	connections := e.connections
	e.connections = nil
	e.mutex.Unlock()
	var closing sync.WaitGroup
	for c := range connections {
		closing.Go(c.close)
	}
	closing.Wait()
	return errors.Join(e.transport.Close(), e.socket.Close())
}
