// Package cluster knows who is there and how to reach them. A node has one UDP
// port, shared by memberlist's gossip and by QUIC streams.
//
// Every stream and gossip packet needs the cluster key and the same build.
// Membership is only a hint: a node that is listed may be dead and one that is not
// may still be running, so callers judge a peer by their own stream to it.
// The package writes nothing to stderr.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// Config describes a node. An address is HOST or HOST:PORT.
type Config struct {
	// Listen defaults to loopback if all of Join is, else to all interfaces; and to
	// DefaultPort for a worker with no Join, else to any free port.
	Listen string
	// Advertise defaults to the local address that routes to the seeds.
	Advertise string
	// Join lists the seeds: any nodes of the cluster.
	Join   []string
	Key    Key
	Build  string
	Worker bool
	// Patient makes Start warn of unreachable seeds and wait, until one answers or another node joins this one.
	Patient bool
	// Warn may be nil, and is called from any goroutine.
	Warn func(string)
}

// Node is this process's place in a cluster. Any goroutine may call its methods.
type Node struct {
	config   Config
	endpoint *endpoint
	roster   *roster
	gossip   *memberlist.Memberlist
	close    func() error
}

// Start returns a node that has joined a seed and knows its members. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Node, error) {
	if config.Key == (Key{}) {
		return nil, errors.New("a node needs a cluster key")
	}
	socket, advertised, err := openSocket(ctx, config)
	if err != nil {
		return nil, err
	}
	return startOn(ctx, config, coalesce(socket), advertised)
}

func startOn(ctx context.Context, config Config, socket net.PacketConn, advertised netip.AddrPort) (*Node, error) {
	if config.Warn == nil {
		config.Warn = func(string) {}
	}
	n, err := newNode(config, socket, advertised)
	if err != nil {
		socket.Close()
		return nil, err
	}
	if err := n.joinFirst(ctx); err != nil {
		n.Close()
		return nil, err
	}
	n.warnIfCutOff()
	for _, seed := range config.Join {
		go n.watchSeed(seed)
	}
	go n.repeat(n.seekLostWorkers)
	return n, nil
}

func newNode(config Config, socket net.PacketConn, advertised netip.AddrPort) (*Node, error) {
	n := &Node{config: config, roster: newRoster(Member{newID(), advertised.String(), config.Worker})}
	identity, err := newIdentity(config.Key, n.roster.self.ID, config.Build)
	if err != nil {
		return nil, err
	}
	if n.endpoint, err = newEndpoint(socket, advertised, config.Key, identity); err != nil {
		return nil, err
	}
	if n.gossip, err = startGossip(config, n.endpoint, n.roster, advertised); err != nil {
		return nil, errors.Join(err, n.endpoint.close())
	}
	n.close = sync.OnceValue(func() error {
		n.sayGoodbye()
		return errors.Join(n.gossip.Shutdown(), n.endpoint.close())
	})
	return n, nil
}

// warnIfCutOff explains why a node that joined through loopback will not see other machines.
func (n *Node) warnIfCutOff() {
	if !netip.MustParseAddrPort(n.Addr()).Addr().IsLoopback() {
		return
	}
	for _, member := range n.Members() {
		if address, err := netip.ParseAddrPort(member.Addr); err == nil && !isThisMachine(address.Addr()) {
			n.config.Warn(fmt.Sprintf("this node is on loopback and cannot reach %s; "+
				"use this machine's network address in --join and --listen", member.Addr))
			return
		}
	}
}

// Addr is where the others reach this node.
func (n *Node) Addr() string { return n.roster.self.Addr }

// Members returns the other live nodes, at most one for each address.
func (n *Node) Members() []Member { return n.roster.members() }

// Changed receives a value after Members has changed, one for any number of changes. It serves one reader.
func (n *Node) Changed() <-chan struct{} { return n.roster.changed }

// Dial opens a stream to a node, which has answered by the time it returns. Closing
// the stream ends both directions; what was written still arrives while this node lives.
func (n *Node) Dial(ctx context.Context, addr string, lane Lane) (net.Conn, error) {
	addresses, err := resolvePeer(ctx, addr)
	if err != nil {
		return nil, err
	}
	s, err := n.endpoint.dial(ctx, route{addresses[0], lane})
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", addr, err)
	}
	return s, nil
}

// Accept waits for the next stream of a lane. After Close it returns net.ErrClosed.
func (n *Node) Accept(ctx context.Context, lane Lane) (net.Conn, error) {
	return n.endpoint.accept(ctx, lane)
}

// Close tells the cluster that this node leaves and ends its streams at once, unread data included.
func (n *Node) Close() error { return n.close() }

const (
	goodbyePeers   = 3
	goodbyeTimeout = 25 * time.Millisecond
)

// sayGoodbye takes one round trip. Leave alone would wait for several rounds of gossip;
// here it only queues the news, which rides on a few pings, and those peers pass it on.
func (n *Node) sayGoodbye() {
	members := n.Members()
	_ = n.gossip.Leave(time.Nanosecond)
	rand.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		_ = firstSuccess(members[:min(len(members), goodbyePeers)], func(member Member) error {
			address, err := netip.ParseAddrPort(member.Addr)
			if err == nil {
				_, err = n.gossip.Ping(member.ID, net.UDPAddrFromAddrPort(address))
			}
			return err
		})
	}()
	select {
	case <-heard:
	case <-time.After(goodbyeTimeout):
	}
}
