package supervisor_test

import (
	"container/heap"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/tfengine/tfengine/engine/history"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

var (
	seeds     = flag.Int("seeds", 200, "how many seeds to simulate")
	firstSeed = flag.Int("seed", 0, "the first seed to simulate")
)

const (
	faultsEnd  = 40 * time.Second
	giveUp     = time.Hour
	masterAddr = "master"
)

// TestSimulation runs the real supervisor on simulated time, with simulated
// workers, links, journal and controller, under faults that stop after a while.
// A seed replays its run exactly.
func TestSimulation(t *testing.T) {
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		newWorld(t, seed, seen).run()
	}
	t.Log(seen)
	if !reflect.ValueOf(*supervisor.Untied).IsZero() {
		t.Errorf("a task wrote to the ties that all share: %+v", supervisor.Untied)
	}
	for _, event := range []string{"crash", "partition", "restart", "drain", "rebuild", "divergence", "reuse", "backup", "recall", "late report"} {
		if seen[event] == 0 && *seeds >= 100 {
			t.Errorf("no run had a %s, so the simulation does not test it", event)
		}
	}
}

type event struct {
	at     time.Duration
	serial int
	do     func()
}

type agenda []event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].serial < a[j].serial
}
func (a *agenda) Push(e any) { *a = append(*a, e.(event)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

type world struct {
	t      *testing.T
	seed   int
	rand   *rand.Rand
	seen   map[string]int
	now    time.Duration
	agenda agenda
	serial int

	machines []*machine
	byAddr   map[string]*machine
	plan     []*step
	lineage  map[blob.Hash]lineage

	journal []byte
	held    map[blob.ID]bool // on the master's disk
	epoch   *epoch
}

// epoch is one life of the master.
type epoch struct {
	*supervisor.Supervisor
	script
	links     map[supervisor.WorkerID]*connection
	began     time.Duration
	committed time.Duration
	flushing  bool
}

func newWorld(t *testing.T, seed int, seen map[string]int) *world {
	w := &world{
		t: t, seed: seed, seen: seen, rand: rand.New(rand.NewPCG(uint64(seed), 1)),
		byAddr: map[string]*machine{}, lineage: map[blob.Hash]lineage{}, held: map[blob.ID]bool{},
	}
	workers := 1 + w.rand.IntN(8)
	if seed%100 == 99 {
		workers = 1000
	} else if seed%10 == 9 {
		workers = 50
	}
	for i := range workers {
		w.addMachine(i)
	}
	w.makePlan(30 + w.rand.IntN(100) + 3*workers)
	for range w.rand.IntN(12 + workers/4) {
		w.after(w.upTo(faultsEnd), w.fault)
	}
	return w
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("at %v: %s\nreplay with: go test ./engine/supervisor -run Simulation -seed %d -seeds 1", w.now, fmt.Sprintf(format, args...), w.seed)
}

func (w *world) chance(percent int) bool { return w.rand.IntN(100) < percent }

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.rand.Int64N(int64(limit)))
}

// delay is a message's time on the way, which has a long tail while there are faults.
func (w *world) delay() time.Duration {
	if w.now < faultsEnd && w.chance(3) {
		return w.upTo(2 * time.Second)
	}
	return w.upTo(2 * time.Millisecond)
}

func (w *world) after(delay time.Duration, do func()) {
	w.serial++
	heap.Push(&w.agenda, event{w.now + delay, w.serial, do})
}

// inEpoch schedules an event of the present master, which is lost if that one dies.
func (w *world) inEpoch(delay time.Duration, do func()) {
	e := w.epoch
	w.after(delay, func() {
		if w.epoch != e {
			return
		}
		do()
		// Events that come close together share a batch.
		if !e.flushing {
			e.flushing = true
			w.after(w.upTo(200*time.Microsecond), func() {
				if e.flushing = false; w.epoch == e {
					w.perform(e.Flush())
				}
			})
		}
	})
}

func (w *world) run() {
	w.startMaster()
	for !w.epoch.finished(w) {
		next := heap.Pop(&w.agenda).(event)
		if w.now = next.at; w.now > giveUp {
			w.failf("the job does not finish, although faults stopped: %s", w.epoch.outstanding())
		}
		next.do()
	}
}

func (w *world) startMaster() {
	past := history.New()
	if err := past.Replay(w.journal); err != nil {
		w.failf("%v", err)
	}
	config := supervisor.Config{Addr: masterAddr, Recorded: past.Done}
	for id := range w.held {
		config.Held = append(config.Held, id)
	}
	w.epoch = &epoch{Supervisor: supervisor.New(config), links: map[supervisor.WorkerID]*connection{}, began: w.now}
	for _, m := range w.machines {
		m.connect()
	}
	w.tick()
	w.startScript()
}

func (w *world) tick() {
	w.inEpoch(250*time.Millisecond, func() {
		w.epoch.Tick(w.now - w.epoch.began)
		w.tick()
	})
}

func (w *world) perform(effects supervisor.Effects) {
	e := w.epoch
	if effects.Abort != nil {
		w.checkAbort(effects.Abort)
		w.journal = append(w.journal, effects.Records...)
		w.startMaster()
		return
	}
	for _, id := range effects.Drops {
		delete(w.held, id)
	}
	for _, addressed := range effects.Orders {
		if c := e.links[addressed.Worker]; c != nil {
			c.order(addressed.Orders)
		}
	}
	if len(effects.Records)+len(effects.Notices) > 0 {
		e.committed = max(e.committed, w.now+w.delay())
		w.inEpoch(e.committed-w.now, func() {
			w.journal = append(w.journal, effects.Records...)
			for i := range effects.Notices {
				w.notice(&effects.Notices[i])
			}
			w.proceed()
		})
	}
	for _, save := range effects.Saves {
		w.inEpoch(w.delay(), func() {
			if unavailable := w.fetch(nil, &wire.Source{Kind: wire.Bundle, Members: save.Outputs}); unavailable != nil {
				save.Done(unavailable)
			} else {
				save.Done(nil)
			}
		})
	}
	for _, lookup := range effects.Lookups {
		w.inEpoch(w.delay(), func() { lookup.Done(nil) })
	}
}

func (w *world) fault() {
	m := w.machines[w.rand.IntN(len(w.machines))]
	switch n := w.rand.IntN(100); {
	case n < 35:
		w.seen["crash"]++
		m.crash()
	case n < 55:
		w.seen["partition"]++
		m.cutOff(w.upTo(30 * time.Second))
	case n < 65:
		m.unreachableUntil = w.now + w.upTo(20*time.Second) // for other workers only
	case n < 75:
		m.damage()
	case n < 85:
		w.seen["drain"]++
		m.drain()
	default:
		w.seen["restart"]++
		w.startMaster()
	}
}

// fetch gives a machine, or the master if to is nil, the blobs of source.
func (w *world) fetch(to *machine, source *wire.Source) (unavailable *wire.Unavailable) {
	store := w.held
	if to != nil {
		store = to.blobs
	}
	var got []blob.ID
	source.Leaves(func(leaf *wire.Source) {
		if leaf.Kind != wire.Blob || store[leaf.ID] || unavailable != nil {
			return
		}
		available := w.held[leaf.ID]
		for _, addr := range leaf.Holders {
			// The master relays for a holder that other workers cannot reach.
			if m := w.byAddr[addr]; m != nil && m.link != nil && !m.link.broken && m.blobs[leaf.ID] {
				if available = true; w.now < m.unreachableUntil {
					w.held[leaf.ID] = true
				}
			}
		}
		if !available {
			unavailable = &wire.Unavailable{Blobs: []blob.ID{leaf.ID}, Tried: leaf.Holders}
		} else if to == nil || w.chance(30) { // a worker keeps what it reads whole
			store[leaf.ID], got = true, append(got, leaf.ID)
		}
	})
	if to != nil && got != nil {
		to.link.report(&wire.Report{Holds: got})
	}
	return unavailable
}
