// Package supervisor decides what runs where, and what to do when something is
// lost. It is a pure state machine: each exported method is an event, Flush
// returns the effects, and there is no clock, socket or disk inside.
//
// The caller owes it three things: make Effects.Records durable before showing
// Effects.Notices to the controller, answer every Save and Lookup, and call Tick.
//
// It keeps these invariants. Every task gets exactly one reply. A task runs only
// when all its inputs exist. Nothing that the controller sees mixes two
// executions of a task. No event costs more because more tasks are queued.
package supervisor

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/history"
	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// Config describes one run of a job.
type Config struct {
	Addr     string                      // where workers reach the master
	Closed   bool                        // no worker will join later
	Recorded map[blob.Hash]*history.Done // from earlier runs; the supervisor takes it over
	Held     []blob.ID                   // blobs that the master has
}

// Supervisor is the state of one run. It is for one goroutine.
type Supervisor struct {
	config  Config
	now     time.Duration
	out     Effects
	account account

	tasks       []*task           // by ID, from 1
	occurrences map[[8]byte]int32 // by the start of a hash: a collision only renumbers
	stages      []*Stage
	stageByName map[string]*Stage
	data        []*datum // by ID, from 1
	copies      map[blob.ID]*copies
	woken       queue.FIFO[func()]
	serial      uint64

	workers    []*worker
	workerByID map[WorkerID]*worker
	hungry     queue.FIFO[*worker]
	changed    []*worker // since the last dispatch
	ordered    []*worker // those with orders in this batch
	classes    []*class  // highest priority first
	classByKey map[classKey]*class
	backups    []*task

	reused   []Notice
	awaiting bool
	aborted  error
}

// Effects is what the caller must do after a batch of events.
type Effects struct {
	Orders   []Addressed
	Records  []byte // for the journal
	Notices  []Notice
	Saves    []Save
	Lookups  []Lookup
	Drops    []blob.ID // from the master's own store
	Warnings []string
	Activity activity.Records // valid until the next event
	Reruns   []Rerun
	Abort    error // the job cannot go on, but can be resumed
}

// Addressed is orders for one worker.
type Addressed struct {
	Worker WorkerID
	Orders *wire.Orders
}

// Notice is news for the controller: a task's reply or status, or a worker that came or went.
type Notice struct {
	Task wire.TaskID
	Reply
	Status       *wire.Status // with only Worker in the Reply
	Joined, Lost *wire.WorkerInfo

	order int
}

// Reply is how a task ended.
type Reply struct {
	Result   *wire.Result
	Failure  *wire.Failure
	Worker   string
	Attempts int32
	Reused   bool
	// Final says that Result will never be replaced. If it might be, the
	// controller reads it through Locate and ReadValue.
	Final bool
}

// Save asks for outputs to be brought to the master and, if Cache is set, stored in the cache.
type Save struct {
	Outputs []wire.Source
	Cache   *CacheKey
	Result  *wire.Result
	Done    func(error) // an event
}

// Lookup asks whether the cache has a task's result, and for its blobs to be
// given to Owner in the master's store.
type Lookup struct {
	CacheKey
	Owner uint64
	Done  func(*wire.Result) // an event; nil for a miss
}

// CacheKey is what a cached result depends on.
type CacheKey struct {
	Task   *wire.Task
	Inputs []*wire.Source
}

// New returns a supervisor with no tasks and no workers.
func New(config Config) *Supervisor {
	s := &Supervisor{
		config:      config,
		occurrences: map[[8]byte]int32{},
		stageByName: map[string]*Stage{},
		copies:      map[blob.ID]*copies{},
		workerByID:  map[WorkerID]*worker{},
		classByKey:  map[classKey]*class{},
		account:     account{edges: map[[2]int]bool{}},
	}
	for _, id := range config.Held {
		s.copiesOf(id).atMaster = true
	}
	return s
}

// Await says that the controller has sent all it will until it hears something.
// Recorded results are held back until then, so that they arrive in their order.
func (s *Supervisor) Await() { s.awaiting = true }

// Tick gives the time since the run began.
func (s *Supervisor) Tick(now time.Duration) {
	previous := s.now
	s.now = now
	for _, w := range s.workers {
		s.offer(w) // it may have sat out its time for a full disk
		s.revisit(w)
	}
	s.recallUnstarted(previous)
}

// Flush completes the events so far and returns their effects.
func (s *Supervisor) Flush() Effects {
	for again := true; again; again = s.woken.Len() > 0 {
		for s.woken.Len() > 0 {
			s.woken.Pop()()
		}
		s.dispatch()
	}
	if s.awaiting && len(s.reused) > 0 {
		slices.SortStableFunc(s.reused, func(a, b Notice) int { return cmp.Compare(a.order, b.order) })
		s.out.Notices, s.reused = append(s.reused, s.out.Notices...), nil
	}
	for _, w := range s.ordered {
		s.out.Orders = append(s.out.Orders, Addressed{w.id, w.orders})
		w.orders = nil
	}
	s.ordered = s.ordered[:0]
	effects := s.out
	effects.Activity, s.account.Records = s.account.Records, s.account.Records[:0]
	// Batches are much alike, so sizing these by the last one spares them their growth.
	s.out = Effects{Records: make([]byte, 0, len(effects.Records)), Notices: make([]Notice, 0, len(effects.Notices))}
	return effects
}

func (s *Supervisor) nextSerial() uint64 {
	s.serial++
	return s.serial
}

func (s *Supervisor) abort(err error) {
	if s.aborted == nil {
		s.aborted, s.out.Abort = err, err
	}
}

// Stage counts the tasks that share a name.
type Stage struct {
	Name                       string
	Sent, Done, Failed, Reused int
	Repeated                   int           // attempts after a task's first
	Began, Latest              time.Duration // about when its first attempt was assigned, if above 0, and its last task ended
	number                     int           // from 1; 0 for a copy
	typical                    time.Duration
	measured                   bool
}

// Progress is a snapshot of the run.
type Progress struct {
	Stages  []Stage
	Workers int
	Now     time.Duration
}

// Progress returns the counts so far.
func (s *Supervisor) Progress() Progress {
	progress := Progress{Workers: len(s.workers), Now: s.now}
	for _, stage := range s.stages {
		progress.Stages = append(progress.Stages, *stage)
	}
	return progress
}

func (s *Supervisor) stageOf(spec *wire.Task) *Stage {
	if isCopy(spec) {
		return &Stage{Name: spec.Name}
	}
	stage := s.stageByName[spec.Name]
	if stage == nil {
		stage = &Stage{Name: spec.Name}
		s.stages, s.stageByName[spec.Name] = append(s.stages, stage), stage
		s.noteStage(stage)
	}
	return stage
}

func (stage *Stage) measure(seconds float64) {
	took := time.Duration(seconds * float64(time.Second))
	if !stage.measured {
		stage.typical, stage.measured = took, true
	}
	stage.typical += (took - stage.typical) / 8
}
