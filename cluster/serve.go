package cluster

import (
	"context"
	"net"
)

// Serve handles each stream of a lane in its own goroutine, until ctx ends or the node closes.
func (n *Node) Serve(ctx context.Context, lane Lane, handle func(net.Conn)) {
	for {
		conn, err := n.Accept(ctx, lane)
		if err != nil {
			return
		}
		go handle(conn)
	}
}
