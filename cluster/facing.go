package cluster

import (
	"context"
	"net/netip"
	"slices"
	"sync"
)

// Facing fills in Listen and Advertise for a node that joins nobody and expects nodes from hosts.
func (c Config) Facing(ctx context.Context, hosts []string) Config {
	ips := make([]netip.Addr, len(hosts)) // a name that only a jump host knows stays the zero Addr
	var resolving sync.WaitGroup
	for i, host := range hosts {
		resolving.Go(func() {
			if found, err := resolvePeer(ctx, host); err == nil {
				ips[i] = found[0].Addr()
			}
		})
	}
	resolving.Wait()
	remote := slices.DeleteFunc(slices.Clone(ips), netip.Addr.IsLoopback)
	if c.Listen == "" && len(ips) > 0 && len(remote) == 0 {
		c.Listen = loopbackLike(ips[0]).String()
	}
	if bind, err := resolve(ctx, c.Listen, 0); err == nil && bind[0].Addr().IsUnspecified() && c.Advertise == "" {
		c.Advertise = outwardAddress(remote).String()
	}
	return c
}
