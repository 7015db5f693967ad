// Package link carries messages between a master and a worker, in memory or over
// a network connection. A link delivers in order or ends; it decides whether the
// other side is alive. Sending never blocks.
package link

import (
	"bufio"
	"io"
	"net"
	"time"

	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/wire"
)

// A worker stops a silent master's tasks well before the master gives them to
// another worker, so that the two do not run at once.
const (
	WorkerPatience = 4 * time.Second
	MasterPatience = 2 * WorkerPatience
)

// gatherFor is well below the work that a worker is given ahead.
const gatherFor = 5 * time.Millisecond

// Link is one end of a link. Any goroutine may send; one receives.
type Link[Out, In any] struct {
	outbox  *queue.Queue[*Out]
	receive func() (*In, error)
	abort   func()
}

// The two ends.
type (
	ToWorker = Link[wire.Orders, wire.Report]
	ToMaster = Link[wire.Report, wire.Orders]
)

// Send queues a message, which the caller must not change afterwards.
func (l *Link[Out, In]) Send(message *Out) { l.outbox.Put(message) }

// SendSoon is like Send, but lets the message wait a few milliseconds for others.
func (l *Link[Out, In]) SendSoon(message *Out) { l.outbox.PutWithin(gatherFor, message) }

// Receive waits for the next message. After an error the link is dead.
func (l *Link[Out, In]) Receive() (*In, error) { return l.receive() }

// Close ends the link at once; messages on their way may be lost.
func (l *Link[Out, In]) Close() {
	l.outbox.Close()
	l.abort()
}

// Pipe returns the ends of a link within one process.
func Pipe() (*ToWorker, *ToMaster) {
	orders, reports := queue.New[*wire.Orders](), queue.New[*wire.Report]()
	return &ToWorker{orders, oneByOne(reports), reports.Close}, &ToMaster{reports, oneByOne(orders), orders.Close}
}

func oneByOne[T any](q *queue.Queue[*T]) func() (*T, error) {
	var batch []*T
	next := 0
	return func() (*T, error) {
		if next == len(batch) {
			if batch, next = q.Take(batch), 0; len(batch) == 0 {
				return nil, io.EOF
			}
		}
		next++
		return batch[next-1], nil
	}
}

// Over returns a link over conn that ends when the peer is silent for patience.
func Over[Out, In any](conn net.Conn, patience time.Duration) *Link[Out, In] {
	frames := NewFrames(conn, patience)
	out := bufio.NewWriterSize(frames, 32<<10)
	codec := NewCodec[Out, In](frames, out)
	l := &Link[Out, In]{queue.New[*Out](), codec.Receive, func() { frames.Close() }}
	go func() {
		for batch := l.outbox.Take(nil); len(batch) > 0; batch = l.outbox.Take(batch) {
			for i, message := range batch {
				if codec.Send(message) != nil || i == len(batch)-1 && out.Flush() != nil {
					l.Close()
					return
				}
			}
		}
	}()
	return l
}
