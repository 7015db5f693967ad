package master

import (
	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/engine/supervisor"
)

func newAccount(config Config) *activity.Writer {
	return activity.NewWriter(config.Job.Glimpse().Activity(), config.Job.Started, func(err error) {
		config.Warn("status, logs and the job page will miss the rest of this run: " + err.Error())
	})
}

// record adds a batch of effects to the run's account.
func (m *Master) record(effects *supervisor.Effects) {
	for _, failed := range effects.Reruns {
		var records activity.Records
		script := rerun.Write(failed.Task, m.depot.PathOf)
		records.Add(&activity.Record{Kind: activity.Rerun, Task: int(failed.ID), Setup: script.Setup, Env: script.Env, Command: script.Command})
		m.account.Append(records)
	}
	m.account.Append(effects.Activity)
}

func (m *Master) fetched(bytes int64) { m.events.Put(func() { m.supervisor.Fetched(0, bytes) }) }

// Waits says why tasks wait. It also makes the run's account readable up to now.
func (m *Master) Waits() ([]supervisor.Wait, error) {
	return ask(m, func(answer func([]supervisor.Wait, error)) {
		m.perform(m.supervisor.Flush()) // what this batch has queued may be able to start
		m.account.Flush()
		answer(m.supervisor.Waits(), nil)
	})
}
