package cluster

import (
	"encoding/binary"
	"net"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

// A coalescing socket takes a burst of one sender's packets from the kernel in one piece, and
// hands them to quic-go singly. quic-go sends in bursts, but would receive each packet by itself.
type coalescing struct {
	*net.UDPConn
	buffer        [1 << 16]byte
	controlBuffer [256]byte

	burst, control []byte
	packetSize     int
	sender         *net.UDPAddr
}

// coalesce returns socket as it is if the kernel is too old.
func coalesce(socket *net.UDPConn) net.PacketConn {
	var refusal error
	raw, err := socket.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { refusal = unix.SetsockoptInt(int(fd), unix.SOL_UDP, unix.UDP_GRO, 1) })
	}
	if err != nil || refusal != nil {
		return socket
	}
	return &coalescing{UDPConn: socket}
}

// ReadBatch is how quic-go reads a socket that has it.
func (c *coalescing) ReadBatch(packets []ipv4.Message, _ int) (n int, err error) {
	for len(c.burst) == 0 {
		if err := c.receive(); err != nil {
			return 0, err
		}
	}
	for ; n < len(packets) && len(c.burst) > 0; n++ {
		packet, size := &packets[n], min(c.packetSize, len(c.burst))
		packet.N, packet.NN, packet.Addr = copy(packet.Buffers[0], c.burst[:size]), copy(packet.OOB, c.control), c.sender
		c.burst = c.burst[size:]
	}
	return n, nil
}

func (c *coalescing) receive() error {
	size, controlSize, _, sender, err := c.ReadMsgUDP(c.buffer[:], c.controlBuffer[:])
	if err != nil {
		return err
	}
	c.burst, c.control, c.packetSize, c.sender = c.buffer[:size], c.controlBuffer[:controlSize], size, sender
	for rest := c.control; len(rest) > 0 && err == nil; {
		var header unix.Cmsghdr
		var body []byte
		header, body, rest, err = unix.ParseOneSocketControlMessage(rest)
		if header.Level == unix.SOL_UDP && header.Type == unix.UDP_GRO {
			c.packetSize = int(binary.NativeEndian.Uint32(body))
		}
	}
	return err
}
