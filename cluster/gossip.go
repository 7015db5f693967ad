package cluster

import (
	"context"
	"io"
	"log"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// QUIC forbids fragmentation on the shared socket, so gossip stays within its smallest packet.
	gossipPacketSize = 1200
	// Gossip starts with this byte, which starts no QUIC packet.
	gossipMark = 0
)

func startGossip(config Config, e *endpoint, r *roster, advertised netip.AddrPort) (*memberlist.Memberlist, error) {
	secret := config.Key.derive("gossip " + config.Build) // gossip packets bypass TLS
	settings := memberlist.DefaultLANConfig()
	settings.Name = r.self.ID
	settings.SecretKey = secret[:]
	settings.Transport = newGossipTransport(e, advertised)
	settings.Delegate, settings.Events = r, r
	settings.Logger = log.New(io.Discard, "", 0)
	settings.UDPBufferSize = gossipPacketSize - 1
	settings.EnableCompression = false // the packets are tiny, and each would allocate a compressor
	settings.TCPTimeout = dialTimeout
	settings.GossipInterval = 100 * time.Millisecond
	settings.PushPullInterval = 5 * time.Second
	// After a partition a node doubts its own health; it should not then be slow to notice a crash.
	settings.AwarenessMaxMultiplier, settings.SuspicionMaxTimeoutMult = 2, 2
	return memberlist.Create(settings)
}

// gossipTransport runs memberlist over an endpoint: its packets beside QUIC's, its streams inside.
type gossipTransport struct {
	endpoint   *endpoint
	advertised netip.AddrPort
	packets    chan *memberlist.Packet
}

var _ memberlist.NodeAwareTransport = (*gossipTransport)(nil)

func newGossipTransport(e *endpoint, advertised netip.AddrPort) *gossipTransport {
	t := &gossipTransport{e, advertised, make(chan *memberlist.Packet, 256)}
	go t.readPackets()
	return t
}

func (t *gossipTransport) readPackets() {
	for {
		buffer := make([]byte, 1500) // memberlist keeps it
		n, from, err := t.endpoint.transport.ReadNonQUICPacket(t.endpoint.life, buffer)
		if err != nil {
			return
		}
		if n < 2 || buffer[0] != gossipMark {
			continue
		}
		select {
		case t.packets <- &memberlist.Packet{Buf: buffer[1:n], From: from, Timestamp: time.Now()}:
		default: // gossip tolerates loss
		}
	}
}

// WriteTo treats a failed send as a lost packet: given an error, memberlist would not suspect the peer.
func (t *gossipTransport) WriteTo(packet []byte, address string) (time.Time, error) {
	if to, err := netip.ParseAddrPort(address); err == nil {
		_, _ = t.endpoint.transport.WriteTo(append([]byte{gossipMark}, packet...), net.UDPAddrFromAddrPort(to))
	}
	return time.Now(), nil
}

func (t *gossipTransport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(t.endpoint.life, timeout)
	defer cancel()
	s, err := t.endpoint.dial(ctx, route{to, gossipLane})
	if err != nil {
		return nil, err
	}
	return s, s.SetDeadline(time.Now().Add(timeout))
}

func (t *gossipTransport) WriteToAddress(packet []byte, to memberlist.Address) (time.Time, error) {
	return t.WriteTo(packet, to.Addr)
}

func (t *gossipTransport) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	return t.DialTimeout(to.Addr, timeout)
}

func (t *gossipTransport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return t.advertised.Addr().AsSlice(), int(t.advertised.Port()), nil
}

func (t *gossipTransport) PacketCh() <-chan *memberlist.Packet { return t.packets }
func (t *gossipTransport) StreamCh() <-chan net.Conn           { return t.endpoint.arrivals[gossipLane] }

// Shutdown leaves the endpoint to its node.
func (t *gossipTransport) Shutdown() error { return nil }
