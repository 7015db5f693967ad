package master

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
)

// greet opens a link and returns the worker's first report.
func greet(l *link.ToWorker, hello *wire.MasterHello) (*wire.Report, error) {
	l.Send(&wire.Orders{Hello: hello})
	report, err := l.Receive()
	if err == nil && (report.Hello == nil || report.Hello.CPUs < 1) {
		err = errors.New("the worker did not say who it is")
	} else if err == nil && report.Refusal != "" {
		err = refusal(fmt.Sprintf("worker %s cannot take this job: %s", report.Hello.Name, report.Refusal))
	}
	return report, err
}

type refusal string

func (r refusal) Error() string { return string(r) }

// Attach makes the worker behind l part of the job, and returns a channel that is
// closed when the link has ended.
func (m *Master) Attach(l *link.ToWorker) (ended <-chan struct{}, err error) {
	job := m.config.Job
	first, err := greet(l, &wire.MasterHello{Job: job.ID, Epoch: job.Epoch, Addr: m.config.Addr, Specialise: m.config.Specialise})
	if err != nil {
		l.Close()
		return nil, err
	}
	done := make(chan struct{})
	_, err = ask(m, func(answer func(struct{}, error)) {
		m.lastWorker++
		id := m.lastWorker
		m.links[id] = l
		m.supervisor.Join(id, first.Hello, first.Holds)
		m.attached.Go(func() {
			defer close(done)
			m.listen(id, l, first.Hello.Name)
		})
		answer(struct{}{}, nil)
	})
	if err != nil {
		l.Close()
	}
	return done, err
}

func (m *Master) listen(id supervisor.WorkerID, l *link.ToWorker, name string) {
	draining := false
	for {
		report, err := l.Receive()
		if err != nil {
			l.Close()
			m.events.Put(func() {
				if delete(m.links, id); draining {
					m.config.Warn(fmt.Sprintf("worker %s has left", name))
				} else {
					m.config.Warn(fmt.Sprintf("lost worker %s: %v", name, err))
				}
				m.supervisor.Lose(id)
			})
			return
		}
		if draining = draining || report.Draining; report.Confirm {
			l.Send(&wire.Orders{Heard: report.Started})
		}
		m.events.Put(func() { m.supervisor.Report(id, report) })
	}
}

func dial(ctx context.Context, node *cluster.Node, addr string) (*link.ToWorker, error) {
	conn, err := node.Dial(ctx, addr, cluster.Control)
	if err != nil {
		return nil, err
	}
	return link.Over[wire.Orders, wire.Report](conn, link.MasterPatience), nil
}

const redialEvery = 500 * time.Millisecond

// Discover keeps a link to every worker that node knows, for the rest of the
// run, and serves the job's data. It returns once the present ones have answered,
// or have had a moment to.
func (m *Master) Discover(node *cluster.Node) {
	go node.Serve(m.ctx, cluster.Data, func(conn net.Conn) { depot.Serve(m.ctx, conn, m.findDepot) })
	var linked sync.Map // by address
	dialNew := func() *sync.WaitGroup {
		var answered sync.WaitGroup
		for _, member := range node.Members() {
			if !member.Worker {
				continue
			}
			if _, busy := linked.LoadOrStore(member.Addr, true); !busy {
				answered.Add(1)
				go func() {
					defer linked.Delete(member.Addr)
					m.keepLink(node, member.Addr, answered.Done)
				}()
			}
		}
		return &answered
	}
	waitAtMost(dialNew(), time.Second)
	go func() {
		for m.ctx.Err() == nil {
			select {
			case <-node.Changed():
			case <-time.After(redialEvery):
			}
			dialNew()
		}
	}()
}

func (m *Master) keepLink(node *cluster.Node, addr string, answered func()) {
	var ended <-chan struct{}
	l, err := dial(m.ctx, node, addr)
	if err == nil {
		ended, err = m.Attach(l)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		if _, told := m.refusals.LoadOrStore(refused, true); !told {
			m.config.Warn(refused.Error())
		}
	}
	// A worker that does not answer is tried again for as long as gossip lists it.
	if answered(); err == nil {
		<-ended
	}
}

func waitAtMost(group *sync.WaitGroup, limit time.Duration) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

// Survey returns the workers that node knows and that answer.
func Survey(ctx context.Context, node *cluster.Node) (workers []*wire.WorkerInfo) {
	ctx, cancel := context.WithTimeout(ctx, link.WorkerPatience)
	defer cancel()
	var mu sync.Mutex
	var asking sync.WaitGroup
	asked := map[string]bool{}
	for _, member := range node.Members() {
		if !member.Worker || asked[member.Addr] {
			continue
		}
		asked[member.Addr] = true
		asking.Go(func() {
			l, err := dial(ctx, node, member.Addr)
			if err != nil {
				return
			}
			defer l.Close()
			context.AfterFunc(ctx, l.Close)
			if report, err := greet(l, &wire.MasterHello{}); err == nil {
				mu.Lock()
				defer mu.Unlock()
				workers = append(workers, report.Hello)
			}
		})
	}
	asking.Wait()
	return workers
}
