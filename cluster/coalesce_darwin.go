package cluster

import "net"

func coalesce(socket *net.UDPConn) net.PacketConn { return socket }
