package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"
)

const (
	joinTimeout = 4500 * time.Millisecond
	// QUIC resends ever more slowly, so short attempts find a peer that has just come up sooner.
	attemptTimeout = 1500 * time.Millisecond
)

var errOwnAddress = errors.New("that is this node's own address")

// joinFirst returns once the node is part of a cluster.
func (n *Node) joinFirst(ctx context.Context) error {
	deadline := time.Now().Add(joinTimeout)
	for attempt := 0; ; attempt++ {
		next := time.After(attemptTimeout)
		err := firstSuccess(n.config.Join, func(seed string) error { return n.joinSeed(ctx, seed, n.exchange) })
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil || isRefusal(err):
			return err
		case n.config.Worker && errors.Is(err, errOwnAddress):
			return nil // the seeds found the cluster, and this is one
		case n.config.Patient && len(n.Members()) > 0:
			return nil // another node came here instead
		case !n.config.Patient && time.Until(deadline) < attemptTimeout/2:
			return err
		case n.config.Patient && attempt == 0:
			n.config.Warn(fmt.Sprintf("%v; listening on %s and trying again", err, n.Addr()))
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// firstSuccess tries all items at once. It returns nil as soon as one does, or else all the errors.
func firstSuccess[T any](items []T, try func(T) error) error {
	results := make(chan error, len(items))
	for _, item := range items {
		go func() { results <- try(item) }()
	}
	var failures []error
	for range items {
		err := <-results
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// joinSeed calls meet for the nodes at a seed. It looks the name up each time, since that may move.
func (n *Node) joinSeed(ctx context.Context, seed string, meet func(id string, at netip.AddrPort) error) error {
	addresses, err := resolvePeer(ctx, seed)
	if err == nil {
		err = firstSuccess(addresses, func(address netip.AddrPort) error {
			id, err := n.identify(ctx, address)
			if err != nil {
				return err
			}
			return meet(id, address)
		})
	}
	if errors.Is(err, errSilent) && !isRefusal(err) && !errors.Is(err, errOwnAddress) {
		return fmt.Errorf("cannot reach %s: no answer; check that `tfengine worker` runs there "+
			"and that no firewall blocks UDP port %d", seed, addresses[0].Port())
	} else if err != nil {
		return fmt.Errorf("cannot join %s: %w", seed, err)
	}
	return nil
}

// identify returns the ID of the node that answers at address.
func (n *Node) identify(ctx context.Context, address netip.AddrPort) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, attemptTimeout, errSilent)
	defer cancel()
	s, err := n.endpoint.dial(ctx, route{address, gossipLane})
	if err != nil {
		return "", err
	}
	return s.conn.peer, s.Close()
}

// exchange trades member lists with a node.
func (n *Node) exchange(id string, address netip.AddrPort) error {
	if id == n.roster.self.ID {
		return errOwnAddress
	}
	_, err := n.gossip.Join([]string{address.String()})
	return err
}
