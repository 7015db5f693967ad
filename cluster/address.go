package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// DefaultPort is where a cluster's first worker listens, and the port of a seed that names none.
const DefaultPort = 7946

// splitAddress parses HOST, HOST:PORT or :PORT.
func splitAddress(address string, defaultPort uint16) (host string, port uint16, err error) {
	address = strings.TrimSpace(address)
	if ip, err := netip.ParseAddr(strings.Trim(address, "[]")); err == nil {
		return ip.String(), defaultPort, nil
	}
	if !strings.Contains(address, ":") {
		return address, defaultPort, nil
	}
	host, digits, splitErr := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if splitErr != nil || portErr != nil {
		return "", 0, fmt.Errorf("%q is not an address; write HOST or HOST:PORT", address)
	}
	return host, uint16(number), nil
}

// resolve returns at least one address: the IPv4 ones of a host that has both kinds.
// An empty host gives the unspecified address.
func resolve(ctx context.Context, address string, defaultPort uint16) ([]netip.AddrPort, error) {
	host, port, err := splitAddress(address, defaultPort)
	if err != nil {
		return nil, err
	}
	if host == "" {
		return []netip.AddrPort{netip.AddrPortFrom(netip.IPv4Unspecified(), port)}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, fmt.Errorf("cannot find the host %q; check its spelling or give an IP address (%w)", host, err)
	}
	var v4, v6 []netip.AddrPort
	for _, ip := range ips {
		if ip = ip.Unmap(); ip.Is4() {
			v4 = append(v4, netip.AddrPortFrom(ip, port))
		} else {
			v6 = append(v6, netip.AddrPortFrom(ip, port))
		}
	}
	if len(v4) > 0 {
		return v4, nil
	}
	return v6, nil
}

// resolvePeer is resolve for an address to send to, where no host means this machine.
func resolvePeer(ctx context.Context, address string) ([]netip.AddrPort, error) {
	found, err := resolve(ctx, address, DefaultPort)
	for i, peer := range found {
		if peer.Addr().IsUnspecified() {
			found[i] = netip.AddrPortFrom(loopbackLike(peer.Addr()), peer.Port())
		}
	}
	return found, err
}

func loopbackLike(ip netip.Addr) netip.Addr {
	if ip.Is6() {
		return netip.IPv6Loopback()
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// seedHosts returns the IP address of each seed. A name that does not resolve yet gives the zero Addr.
func seedHosts(ctx context.Context, config Config) ([]netip.Addr, error) {
	hosts := make([]netip.Addr, len(config.Join))
	for i, seed := range config.Join {
		if _, _, err := splitAddress(seed, DefaultPort); err != nil {
			return nil, err
		}
		if found, err := resolvePeer(ctx, seed); err == nil {
			hosts[i] = found[0].Addr()
		} else if !config.Patient && len(config.Join) == 1 {
			return nil, fmt.Errorf("cannot join %s: %w", seed, err)
		}
	}
	return hosts, nil
}

func bindAddress(ctx context.Context, config Config, seeds []netip.Addr) (netip.AddrPort, error) {
	var port uint16
	if config.Worker && len(seeds) == 0 {
		port = DefaultPort
	}
	isRemote := func(seed netip.Addr) bool { return !seed.IsLoopback() }
	if config.Listen == "" && len(seeds) > 0 && !slices.ContainsFunc(seeds, isRemote) {
		return netip.AddrPortFrom(loopbackLike(seeds[0]), port), nil
	}
	found, err := resolve(ctx, config.Listen, port)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return found[0], nil
}

// advertisedAddress is where the others reach a socket that is bound to bound.
func advertisedAddress(ctx context.Context, config Config, bound netip.AddrPort, seeds []netip.Addr) (netip.AddrPort, error) {
	found, err := resolve(ctx, config.Advertise, bound.Port())
	if err != nil {
		return netip.AddrPort{}, err
	}
	ip := found[0].Addr()
	if ip.IsUnspecified() {
		ip = bound.Addr().Unmap()
	}
	if ip.IsUnspecified() {
		ip = outwardAddress(seeds)
	}
	return netip.AddrPortFrom(ip, found[0].Port()), nil
}

// openSocket binds the node's port and returns it with the address to advertise.
func openSocket(ctx context.Context, config Config) (*net.UDPConn, netip.AddrPort, error) {
	seeds, err := seedHosts(ctx, config)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	bind, err := bindAddress(ctx, config, seeds)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(bind))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, netip.AddrPort{}, fmt.Errorf("cannot listen on %s: the port is in use; "+
			"if a worker has it, add --join with its address, or else choose another with --listen", bind)
	} else if err != nil {
		return nil, netip.AddrPort{}, fmt.Errorf("cannot listen on %s; check --listen (%w)", bind, err)
	}
	advertised, err := advertisedAddress(ctx, config, socket.LocalAddr().(*net.UDPAddr).AddrPort(), seeds)
	if err != nil {
		socket.Close()
		return nil, netip.AddrPort{}, err
	}
	return socket, advertised, nil
}
