package cluster

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

// outwardAddress picks the one of this machine's addresses that peers most likely reach.
func outwardAddress(seeds []netip.Addr) netip.Addr {
	var best netip.Addr
	for _, seed := range seeds {
		if source := sourceFor(seed); source.IsValid() && (!best.IsValid() || best.IsLoopback()) {
			best = source
		}
	}
	if best.IsValid() {
		return best
	}
	return bestAddress(interfaceAddresses())
}

// sourceFor asks the routing table for the local address towards ip. Connecting a UDP socket sends nothing.
func sourceFor(ip netip.Addr) netip.Addr {
	if !ip.IsValid() {
		return netip.Addr{}
	}
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, DefaultPort)))
	if err != nil {
		return netip.Addr{}
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
}

type interfaceAddress struct {
	name string
	ip   netip.Addr
}

// interfaceAddresses lists the routable addresses of the interfaces that are up, as far as they can be read.
func interfaceAddresses() []interfaceAddress {
	var found []interfaceAddress
	interfaces, _ := net.Interfaces()
	for _, device := range interfaces {
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if err == nil && device.Flags&net.FlagUp != 0 && prefix.Addr().IsGlobalUnicast() {
				found = append(found, interfaceAddress{device.Name, prefix.Addr()})
			}
		}
	}
	return found
}

// Other machines cannot reach the bridges of containers and virtual machines.
var bridgePrefixes = []string{"docker", "br-", "virbr", "cni", "lxc", "lxd", "podman", "vmnet", "bridge"}

func bestAddress(candidates []interfaceAddress) netip.Addr {
	if len(candidates) == 0 {
		return loopbackLike(netip.IPv4Unspecified())
	}
	return slices.MinFunc(candidates, func(a, b interfaceAddress) int { return a.drawbacks() - b.drawbacks() }).ip
}

func (a interfaceAddress) drawbacks() int {
	count := 0
	if slices.ContainsFunc(bridgePrefixes, func(prefix string) bool { return strings.HasPrefix(a.name, prefix) }) {
		count += 2
	}
	if a.ip.Is6() {
		count++
	}
	return count
}

func isThisMachine(ip netip.Addr) bool {
	return ip.IsLoopback() || slices.ContainsFunc(interfaceAddresses(), func(a interfaceAddress) bool { return a.ip == ip })
}
