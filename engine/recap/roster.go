package recap

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/activity"
)

// roster is the names behind an account's numbers.
type roster struct {
	now     time.Duration
	stages  []*Stage
	stageOf []int32 // by task; 0 for none
	workers []*Worker
	byLink  map[int]*Worker
}

// learn reports whether the record can be used: all that it refers to is known.
func (r *roster) learn(record *activity.Record) bool {
	switch record.Kind {
	case activity.Clock:
		r.now = record.Time
	case activity.Stage:
		r.stages = append(r.stages, &Stage{Name: record.Name, After: []int{}})
	case activity.Sent:
		if record.Task < len(r.stageOf) || !r.isStage(record.Stage) {
			return false
		}
		r.stageOf = append(append(r.stageOf, make([]int32, record.Task-len(r.stageOf))...), int32(record.Stage))
	case activity.Edge:
		return r.isStage(record.From) && r.isStage(record.Stage)
	case activity.Joined:
		r.join(record)
	case activity.Left:
		return r.byLink[record.Worker] != nil
	case activity.Started, activity.Ended:
		return r.stage(record.Task) != nil && r.byLink[record.Worker] != nil
	case activity.Printed, activity.Replied:
		return r.stage(record.Task) != nil
	}
	return true
}

func (r *roster) isStage(number int) bool { return number >= 1 && number <= len(r.stages) }

func (r *roster) stage(task int) *Stage {
	if task < 0 || task >= len(r.stageOf) || r.stageOf[task] == 0 {
		return nil
	}
	return r.stages[r.stageOf[task]-1]
}

// workersByName returns a new list.
func (r *roster) workersByName() []*Worker {
	return slices.SortedStableFunc(slices.Values(r.workers), func(a, b *Worker) int { return cmp.Compare(a.Name, b.Name) })
}

// join counts a worker that comes back as the one that it was.
func (r *roster) join(record *activity.Record) {
	i := slices.IndexFunc(r.workers, func(w *Worker) bool { return w.Gone && w.Name == record.Name })
	if i < 0 {
		i, r.workers = len(r.workers), append(r.workers, &Worker{Name: record.Name, place: len(r.workers)})
	}
	if r.byLink == nil {
		r.byLink = map[int]*Worker{}
	}
	r.workers[i].CPUs, r.workers[i].Gone, r.byLink[record.Worker] = record.CPUs, false, r.workers[i]
}
