package supervisor_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// machine is a simulated worker. Its blobs outlive a link, and may outlive a crash.
type machine struct {
	*world
	info             wire.WorkerInfo
	slowness         int
	blobs            map[blob.ID]bool
	link             *connection
	awayUntil        time.Duration
	unreachableUntil time.Duration
}

// connection is one link, with the attempts that came over it. Each direction keeps its order.
type connection struct {
	*machine
	id               supervisor.WorkerID
	epoch            *epoch
	broken, draining bool
	lastOrder        time.Duration
	lastReport       time.Duration
	queue, running   []*wire.Assignment
}

func (w *world) addMachine(i int) {
	name := fmt.Sprint("w", i)
	m := &machine{world: w, blobs: map[blob.ID]bool{}, slowness: 1}
	m.info = wire.WorkerInfo{Name: name, Addr: name, CPUs: 1 + w.rand.IntN(4), Memory: int64(1 + w.rand.IntN(8))}
	if i == 0 || w.chance(20) { // some worker fits every task
		m.info.Resources, m.info.Tags = wire.Resources{CPUs: 4, Memory: 8, GPUs: 2}, []string{"big"}
	}
	if w.chance(10) {
		m.slowness = 10
	}
	w.machines, w.byAddr[name] = append(w.machines, m), m
}

func (m *machine) connect() {
	if m.link != nil {
		m.link.broken = true
	}
	m.link = nil
	m.inEpoch(max(m.awayUntil-m.now, 0)+m.delay(), func() {
		if m.link != nil {
			return
		}
		if m.now < m.awayUntil {
			m.connect()
			return
		}
		m.serial++
		m.link = &connection{machine: m, id: supervisor.WorkerID(m.serial), epoch: m.epoch}
		m.epoch.links[m.link.id] = m.link
		info := m.info
		m.epoch.Join(m.link.id, &info, m.blobList())
	})
}

func (m *machine) blobList() []blob.ID {
	return slices.SortedFunc(maps.Keys(m.blobs), func(a, b blob.ID) int { return strings.Compare(a.String(), b.String()) })
}

// cutOff ends the link in silence. The master notices later, unless the machine is back before.
func (m *machine) cutOff(away time.Duration) {
	m.awayUntil = max(m.awayUntil, m.now+away)
	if c := m.link; c != nil {
		c.noteDeaths()
		m.inEpoch(link.MasterPatience, func() { c.epoch.Lose(c.id) })
		// A frozen worker that wakes may still send what it had finished.
		for _, a := range c.running {
			late := &wire.Report{Results: []wire.Result{{Attempt: a.Attempt, Value: []byte("late")}}}
			m.inEpoch(link.MasterPatience+time.Second, func() {
				m.seen["late report"]++
				c.epoch.Report(c.id, late)
			})
		}
	}
	m.connect()
}

func (m *machine) crash() {
	m.cutOff(m.upTo(20 * time.Second))
	if m.chance(70) {
		clear(m.blobs)
	}
}

func (m *machine) damage() {
	if ids := m.blobList(); len(ids) > 0 {
		delete(m.blobs, ids[m.rand.IntN(len(ids))])
	}
}

func (m *machine) drain() {
	if c := m.link; c != nil {
		c.draining = true
		c.report(&wire.Report{Draining: true})
		c.schedule()
	}
}

// noteDeaths records which steps the supervisor may fairly charge for this link's end.
func (c *connection) noteDeaths() {
	for _, a := range c.running {
		c.stepOf(a).deaths++
	}
}

func (c *connection) report(report *wire.Report) {
	c.lastReport = max(c.lastReport, c.now+c.delay())
	c.inEpoch(c.lastReport-c.now, func() {
		if !c.broken {
			c.epoch.Report(c.id, report)
		} else {
			for _, result := range report.Results {
				c.epoch.unreported(result.Attempt)
			}
		}
	})
}

func (c *connection) order(orders *wire.Orders) {
	c.lastOrder = max(c.lastOrder, c.now+c.delay())
	c.after(c.lastOrder-c.now, func() {
		if !c.broken {
			c.obey(orders)
		}
	})
}

func (c *connection) obey(orders *wire.Orders) {
	for _, id := range orders.Drop {
		delete(c.blobs, id)
	}
	if orders.Bye != nil {
		c.inEpoch(c.delay(), func() { c.epoch.Lose(c.id) })
		c.crash()
		return
	}
	for i := range orders.Assign {
		c.checkRoom(&orders.Assign[i])
		c.queue = append(c.queue, &orders.Assign[i])
		c.epoch.steps[orders.Assign[i].Attempt] = c.stepOf(&orders.Assign[i])
	}
	for _, a := range slices.Clone(c.running) {
		if slices.Contains(orders.Kill, a.Attempt) && c.chance(80) { // else it finishes first
			c.end(a, wire.Result{Failure: &wire.Failure{Reason: wire.ReasonKilled}})
		}
	}
	c.giveBack(func(a *wire.Assignment) bool { return slices.Contains(orders.Kill, a.Attempt) })
	c.schedule()
	left := orders.Recall
	c.giveBack(func(a *wire.Assignment) bool {
		if left--; left >= 0 {
			c.seen["recall"]++
		}
		return left >= 0 && a.Task.Policy.Worker == ""
	})
}

func load(assignments []*wire.Assignment) (total wire.Resources) {
	for _, a := range assignments {
		total = total.Plus(1, wire.Resources{CPUs: a.CPUs, Memory: a.Task.Needs.Memory, GPUs: a.Task.Needs.GPUs})
	}
	return total
}

// checkRoom fails if the worker is oversubscribed: only short tasks may be sent
// when no cpu is free, and memory and GPUs are never promised twice.
func (c *connection) checkRoom(a *wire.Assignment) {
	held, policy := load(slices.Concat(c.queue, c.running)), a.Task.Policy
	switch {
	case !c.info.Covers(load([]*wire.Assignment{a})) || len(policy.Tags.List()) > len(c.info.Tags) || policy.Worker != "" && policy.Worker != c.info.Name:
		c.failf("%s got %s, which it cannot run", c.info.Name, c.stepOf(a))
	case held.Memory+a.Task.Needs.Memory > c.info.Memory || held.GPUs+a.Task.Needs.GPUs > c.info.GPUs:
		c.failf("%s is promised more memory or GPUs than it has", c.info.Name)
	case held.CPUs >= c.info.CPUs && a.Task.Name == "long":
		c.failf("%s got a long task while all its cpus were taken", c.info.Name)
	}
}

func (c *connection) giveBack(chosen func(*wire.Assignment) bool) {
	var report wire.Report
	c.queue = slices.DeleteFunc(c.queue, func(a *wire.Assignment) bool {
		back := chosen(a)
		if back {
			report.Returned = append(report.Returned, a.Attempt)
		}
		return back
	})
	if report.Returned != nil {
		c.report(&report)
	}
}

func (c *connection) schedule() {
	if c.draining {
		c.giveBack(func(*wire.Assignment) bool { return true })
	}
	for len(c.queue) > 0 && c.info.Covers(load(c.running).Plus(1, load(c.queue[:1]))) {
		a := c.queue[0]
		c.queue, c.running = c.queue[1:], append(c.running, a)
		c.report(&wire.Report{Started: []wire.AttemptID{a.Attempt}})
		if a.Task.Policy.Status {
			c.report(&wire.Report{Statuses: []wire.Status{{Attempt: a.Attempt}}})
		}
		took := c.stepOf(a).takes * time.Duration(c.slowness)
		c.after(took, func() {
			if !c.broken && slices.Contains(c.running, a) {
				result := c.execute(a)
				result.Seconds = took.Seconds()
				c.end(a, result)
			}
		})
	}
}

func (c *connection) end(a *wire.Assignment, result wire.Result) {
	c.running = slices.DeleteFunc(c.running, func(other *wire.Assignment) bool { return other == a })
	result.Attempt = a.Attempt
	c.report(&wire.Report{Results: []wire.Result{result}})
	c.schedule()
}

func (c *connection) execute(a *wire.Assignment) wire.Result {
	s, made := c.stepOf(a), lineage{}
	for _, input := range a.Inputs {
		if unavailable := c.fetch(c.machine, &input.Value); unavailable != nil {
			return wire.Result{Failure: &wire.Failure{Unavailable: unavailable}}
		}
		c.merge(made, &input.Value, s.String())
	}
	if s.fails || a.Task.Policy.Retries > 0 && a.Number == 1 {
		return wire.Result{Failure: &wire.Failure{Reason: wire.ReasonExit}}
	}
	if s.erratic {
		c.serial++
		made[s.index] = c.serial
	}
	if s.replied == c.epoch {
		c.seen["rebuild"]++
	}
	content := fmt.Appendf(nil, "%d %v", s.index, made)
	output := wire.InlineSource("out", content)
	c.lineage[output.ID.Hash] = made
	if s.large {
		output = wire.Source{Kind: wire.Blob, Name: "out", Size: 1 << 20, ID: blob.ID{Hash: output.ID.Hash, Owner: a.Seed}}
		c.blobs[output.ID] = true
	}
	return wire.Result{Value: content, Outputs: []wire.Source{output}}
}
