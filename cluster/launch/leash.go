package launch

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/tfengine/tfengine/cluster"
)

// Leash is a launched worker's tie to its run.
type Leash struct {
	dismissed chan struct{} // closed when the run asks the worker to drain
	lost      chan struct{} // closed when the run has been silent for too long

	tug   tug
	drain func()
	heard time.Time
}

// Tie reports to the run at master, and goes on doing so.
func Tie(node *cluster.Node, master, ticket string, cpus int) *Leash {
	l := &Leash{
		dismissed: make(chan struct{}), lost: make(chan struct{}),
		tug: tug{Ticket: ticket, CPUs: cpus}, heard: time.Now(),
	}
	l.drain = sync.OnceFunc(func() { close(l.dismissed) })
	go func() {
		defer close(l.lost)
		for ; time.Since(l.heard) < 2*leashPatience; time.Sleep(tugEvery) {
			if conn, err := node.Dial(context.Background(), master, leashLane); err == nil {
				l.hold(conn)
			}
		}
	}()
	return l
}

func (l *Leash) hold(conn net.Conn) {
	defer conn.Close()
	for in, out := json.NewDecoder(conn), json.NewEncoder(conn); ; {
		var a answer
		if conn.SetDeadline(time.Now().Add(leashPatience)) != nil || out.Encode(l.tug) != nil || in.Decode(&a) != nil {
			return
		}
		if l.heard = time.Now(); a.Drain {
			l.drain()
		}
		time.Sleep(tugEvery)
	}
}

// Follow returns when the worker is to stop: at once if tether ends or the run is lost,
// and after drain if terminated ends or the run asks for that.
func (l *Leash) Follow(tether, terminated context.Context, drain func()) error {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		select {
		case <-terminated.Done():
		case <-l.dismissed:
		}
		drain()
	}()
	select {
	case <-l.lost:
		return errors.New("the run has not answered for a minute")
	case <-tether.Done():
	case <-drained:
	}
	return nil
}
