package launch

import (
	"context"
	"encoding/json"
	"net"
	"sync"
	"time"

	"github.com/tfengine/tfengine/cluster"
)

// tug is what a worker sends along its leash, every tugEvery.
type tug struct {
	Ticket string // by which its launcher knows it
	CPUs   int
}

// answer is the run's reply to each tug.
type answer struct{ Drain bool }

const (
	tugEvery = time.Second
	// leashPatience is how long either end waits for the other.
	leashPatience = 30 * time.Second
)

// Fleet is the run's end of its workers' leashes. Any goroutine may call its methods.
type Fleet struct {
	cpus, draining sync.Map // by ticket
}

// NewFleet answers workers until ctx ends.
func NewFleet(ctx context.Context, node *cluster.Node) *Fleet {
	f := &Fleet{}
	go node.Serve(ctx, leashLane, func(conn net.Conn) {
		defer conn.Close()
		for in, out := json.NewDecoder(conn), json.NewEncoder(conn); ; {
			var t tug
			if conn.SetDeadline(time.Now().Add(leashPatience)) != nil || in.Decode(&t) != nil {
				return
			}
			f.cpus.Store(t.Ticket, t.CPUs)
			_, drain := f.draining.Load(t.Ticket)
			if out.Encode(answer{drain}) != nil {
				return
			}
		}
	})
	return f
}

// Joined says whether a worker has ever reached the run, and with how many cpus.
func (f *Fleet) Joined(ticket string) (cpus int, joined bool) {
	value, joined := f.cpus.Load(ticket)
	cpus, _ = value.(int)
	return cpus, joined
}

// Drain tells a worker to finish its tasks, hand over its data and leave.
func (f *Fleet) Drain(ticket string) { f.draining.Store(ticket, true) }
