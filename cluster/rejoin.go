package cluster

import (
	"net/netip"
	"sync"
	"time"
)

// memberlist never heals a partition by itself, so a node keeps visiting its seeds and the workers it has lost.
const rejoinInterval = time.Second

// repeat calls visit, with a pause before each call, until the node closes.
func (n *Node) repeat(visit func()) {
	for {
		select {
		case <-time.After(rejoinInterval):
			visit()
		case <-n.endpoint.life.Done():
			return
		}
	}
}

func (n *Node) watchSeed(seed string) {
	wasRefused := false
	n.repeat(func() {
		err := n.joinSeed(n.endpoint.life, seed, n.exchangeIfApart)
		if isRefusal(err) && !wasRefused {
			n.config.Warn(err.Error())
		}
		wasRefused = isRefusal(err)
	})
}

func (n *Node) seekLostWorkers() {
	var seeking sync.WaitGroup
	for _, lost := range n.roster.lostWorkers() {
		seeking.Go(func() { n.seek(lost.Member) })
	}
	seeking.Wait()
}

// seek joins only the very node that was lost: its port may have passed to a separate cluster.
func (n *Node) seek(lost Member) {
	address, err := netip.ParseAddrPort(lost.Addr)
	if err != nil {
		return
	}
	switch id, err := n.identify(n.endpoint.life, address); {
	case id == lost.ID:
		_ = n.exchangeIfApart(id, address) // the next visit tries again
	case err == nil || isRefusal(err):
		n.roster.forget(lost.Addr)
	}
}

func (n *Node) exchangeIfApart(id string, address netip.AddrPort) error {
	if n.roster.isLive(id) {
		return nil
	}
	return n.exchange(id, address)
}
