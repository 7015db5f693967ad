// Package master drives a job's supervisor. One loop applies events in batches
// and carries out their effects: orders to workers, records to the journal, and
// notices to the controller once those records are on the disk. All methods are
// safe for concurrent use, and those that wait end when the job stops.
package master

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/cache"
	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/jobs"
)

const tickEvery = 50 * time.Millisecond

// Config describes one run of a job.
type Config struct {
	Job     *jobs.Job
	State   jobs.Root
	Redo    []string // names of tasks whose stored results do not count
	Explain bool     // say why each cached task is not reused
	Shared  []string // folders that every worker sees, by absolute paths
	Warn    func(string)
	// Specialise is passed on to the executors: how they run hot functions.
	Specialise string

	// On a cluster: this node's address, and how to open a data stream to another.
	Addr string
	Dial func(ctx context.Context, addr string) (net.Conn, error)
}

// Master is one run of a job.
type Master struct {
	// Notices is the controller's to take from.
	Notices *queue.Queue[supervisor.Notice]

	config  Config
	ctx     context.Context
	stop    context.CancelCauseFunc
	depot   *depot.Depot
	cache   *cache.Cache
	log     *log
	events  *queue.Queue[func()]
	stopped chan struct{}

	chores     chan struct{} // bounds saves, lookups and moves
	contents   sync.Map      // a file's blob.ID → func() (blob.Hash, error)
	refusals   sync.Map      // those that the user has been told of
	remembered map[string][]byte
	attached   sync.WaitGroup

	// These belong to the loop.
	supervisor *supervisor.Supervisor
	links      map[supervisor.WorkerID]*link.ToWorker
	lastWorker supervisor.WorkerID
	account    *activity.Writer
}

// Start begins a run, which stops when ctx ends, it cannot go on, or Close is called.
func Start(ctx context.Context, config Config) (*Master, error) {
	m := &Master{
		Notices: queue.New[supervisor.Notice](),
		config:  config,
		account: newAccount(config),
		cache:   cache.At(config.State.Cache()),
		events:  queue.New[func()](),
		stopped: make(chan struct{}),
		chores:  make(chan struct{}, 16),
		links:   map[supervisor.WorkerID]*link.ToWorker{},
	}
	m.ctx, m.stop = context.WithCancelCause(ctx)
	blobs := blob.At(config.Job.Blobs())
	m.depot = depot.New(depot.Config{
		Job: config.Job.ID, Blobs: blobs, Scratch: config.Job.Scratch(),
		Shared: config.Shared, Self: config.Addr, Master: config.Addr, Dial: config.Dial, Route: m.route, Fetched: m.fetched,
	})
	m.log = newLog(config.Job.Journal(), m.Notices, m.stop)
	past, err := m.log.start(config.Job.Epoch > 1, config.Redo, config.Warn)
	if err != nil {
		m.stop(err)
		return nil, err
	}
	m.remembered = past.Remembered
	m.supervisor = supervisor.New(supervisor.Config{Addr: config.Addr, Closed: config.Dial == nil, Recorded: past.Done, Held: blobs.List()})
	go m.loop()
	return m, nil
}

// Context ends when the job stops; its cause says why.
func (m *Master) Context() context.Context { return m.ctx }

// Depot is the master's data, which a local worker shares.
func (m *Master) Depot() *depot.Depot { return m.depot }

func (m *Master) loop() {
	defer close(m.stopped)
	defer m.account.Close()
	ticker, began := time.NewTicker(tickEvery), time.Now()
	defer ticker.Stop()
	var batch []func()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
			m.account.Flush()
			m.supervisor.Tick(time.Since(began))
		case <-m.events.Ready():
			batch, _ = m.events.Poll(batch)
			for _, event := range batch {
				event()
			}
		}
		m.perform(m.supervisor.Flush())
	}
}

func (m *Master) perform(effects supervisor.Effects) {
	m.record(&effects)
	if effects.Abort != nil {
		m.log.commit(effects.Records, nil)
		m.stop(effects.Abort)
		return
	}
	// Before the orders, which may have a local worker make the same blob again.
	m.depot.DropAll(effects.Drops)
	for _, addressed := range effects.Orders {
		if l := m.links[addressed.Worker]; l != nil {
			l.Send(addressed.Orders)
		}
	}
	m.log.commit(effects.Records, effects.Notices)
	for _, save := range effects.Saves {
		chore(m, func() error { return m.save(save) }, save.Done)
	}
	for _, lookup := range effects.Lookups {
		chore(m, func() *wire.Result { return m.lookUp(lookup) }, lookup.Done)
	}
	for _, warning := range effects.Warnings {
		m.config.Warn(warning)
	}
}

// chore does slow work outside the loop and brings its outcome back as an event.
func chore[T any](m *Master, work func() T, event func(T)) {
	go func() {
		m.chores <- struct{}{}
		outcome := work()
		<-m.chores
		m.events.Put(func() { event(outcome) })
	}()
}

// ask runs question in the loop and waits for it to answer, then or later.
func ask[T any](m *Master, question func(answer func(T, error))) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	answered := make(chan outcome, 1)
	m.events.Put(func() { question(func(value T, err error) { answered <- outcome{value, err} }) })
	select {
	case o := <-answered:
		return o.value, o.err
	case <-m.ctx.Done():
		var zero T
		return zero, context.Cause(m.ctx)
	}
}

// Progress returns the counts so far, or the final ones.
func (m *Master) Progress() supervisor.Progress {
	progress, err := ask(m, func(answer func(supervisor.Progress, error)) { answer(m.supervisor.Progress(), nil) })
	if err != nil {
		<-m.stopped
		return m.supervisor.Progress()
	}
	return progress
}

var errClosed = errors.New("the job has ended")

// Close stops the job's tasks and closes the journal. If the job succeeded,
// workers free its data.
func (m *Master) Close(succeeded bool) error {
	m.stop(errClosed)
	<-m.stopped
	for _, l := range m.links {
		l.Send(&wire.Orders{Bye: &wire.Bye{Forget: succeeded}})
	}
	err := m.log.close()
	// A worker answers by closing the link. One that does not will notice the silence.
	waitAtMost(&m.attached, time.Second)
	for _, l := range m.links {
		l.Close()
	}
	return err
}
