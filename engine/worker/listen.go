package worker

import (
	"context"
	"net"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/wire"
)

// Listen serves masters, and other workers' requests for data, until ctx ends.
func (w *Worker) Listen(ctx context.Context, node *cluster.Node) {
	go node.Serve(ctx, cluster.Data, func(conn net.Conn) { depot.Serve(ctx, conn, w.FindDepot) })
	node.Serve(ctx, cluster.Control, func(conn net.Conn) {
		w.Serve(link.Over[wire.Report, wire.Orders](conn, link.WorkerPatience))
	})
}
