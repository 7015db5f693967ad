package cluster

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func awaitMembers(t *testing.T, count int, nodes ...*Node) {
	t.Helper()
	for _, n := range nodes {
		eventually(t, "the expected members", func() bool { return len(n.Members()) == count })
	}
}

func startNode(t testing.TB, config Config) *Node {
	t.Helper()
	if config.Listen == "" && len(config.Join) == 0 {
		config.Listen = "127.0.0.1:0"
	}
	n := must(Start(t.Context(), config))
	t.Cleanup(func() { n.Close() })
	return n
}

// A cable is a loopback socket that can be unplugged.
type cable struct {
	net.PacketConn
	unplugged atomic.Bool
}

func newCable(t *testing.T) *cable {
	c := &cable{PacketConn: must(net.ListenPacket("udp", "127.0.0.1:0"))}
	t.Cleanup(func() { c.Close() })
	return c
}

func (c *cable) WriteTo(p []byte, to net.Addr) (int, error) {
	if c.unplugged.Load() {
		return len(p), nil
	}
	return c.PacketConn.WriteTo(p, to)
}

func (c *cable) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, from, err := c.PacketConn.ReadFrom(p)
		if err != nil || !c.unplugged.Load() {
			return n, from, err
		}
	}
}

func (c *cable) start(t *testing.T, config Config) *Node {
	n := must(startOn(t.Context(), config, c, c.LocalAddr().(*net.UDPAddr).AddrPort()))
	t.Cleanup(func() { n.Close() })
	return n
}

// serve handles each stream of a lane, then closes it.
func serve(n *Node, lane Lane, handle func(net.Conn)) {
	go func() {
		for {
			conn, err := n.Accept(context.Background(), lane)
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func wantEcho(t *testing.T, conn net.Conn) {
	t.Helper()
	must(io.WriteString(conn, "ping"))
	reply := make([]byte, 4)
	if _, err := io.ReadFull(conn, reply); err != nil || string(reply) != "ping" {
		t.Errorf("the echo was %q, %v", reply, err)
	}
}
