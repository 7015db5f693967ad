package master

import (
	"context"

	"github.com/tfengine/tfengine/engine/history"
	"github.com/tfengine/tfengine/engine/wire"
)

// Submit adds a task; its reply comes as a notice.
func (m *Master) Submit(id wire.TaskID, task *wire.Task) {
	m.log.prepare()
	m.events.Put(func() { m.supervisor.Submit(id, task) })
}

// Declare adds the next Data.
func (m *Master) Declare(declaration wire.Declaration) {
	m.events.Put(func() { m.supervisor.Declare(declaration) })
}

// Kill ends a task.
func (m *Master) Kill(id wire.TaskID) { m.events.Put(func() { m.supervisor.Kill(id) }) }

// Backup starts a second attempt at a task.
func (m *Master) Backup(id wire.TaskID) { m.events.Put(func() { m.supervisor.Backup(id) }) }

// Drop frees a Data.
func (m *Master) Drop(id wire.DataID) { m.events.Put(func() { m.supervisor.Drop(id) }) }

// Await says that the controller is about to look for notices.
func (m *Master) Await() {
	if m.config.Job.Epoch > 1 {
		m.events.Put(m.supervisor.Await)
	}
}

// ReadValue returns the value of a task whose reply was not final.
func (m *Master) ReadValue(id wire.TaskID) ([]byte, error) {
	return ask(m, func(answer func([]byte, error)) { m.supervisor.ReadValue(id, answer) })
}

// Holders returns the names of the workers that have a Data.
func (m *Master) Holders(id wire.DataID, member string) ([]string, error) {
	return ask(m, func(answer func([]string, error)) { answer(m.supervisor.Holders(id, member), nil) })
}

// Remembered returns what an earlier run stored under name.
func (m *Master) Remembered(name string) ([]byte, bool) {
	value, ok := m.remembered[name]
	return value, ok
}

// Remember returns once a value is in the journal.
func (m *Master) Remember(name string, value []byte) error {
	return m.commit(history.AppendRemember(nil, name, value))
}

// Settle returns once the notices of all events so far can be taken.
func (m *Master) Settle() error {
	// The second question is asked after the batch of the first has been flushed.
	m.Progress()
	m.Progress()
	return m.commit(nil)
}

func (m *Master) commit(records []byte) error {
	durable := make(chan struct{})
	m.log.pending.Put(commit{records: records, durable: durable})
	select {
	case <-durable:
		return nil
	case <-m.ctx.Done():
		return context.Cause(m.ctx)
	}
}
