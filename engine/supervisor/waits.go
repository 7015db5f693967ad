package supervisor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tfengine/tfengine/engine/wire"
)

const (
	mostWaits = 100
	// inputExamples is how many of a stage's tasks say which input they lack; the last stands for the rest.
	inputExamples = 3
)

// Wait says why Count tasks of a stage are not running, by the example of the first.
type Wait struct {
	Stage  string      `json:"stage"`
	Task   wire.TaskID `json:"task"`
	Count  int         `json:"count"`
	Reason string      `json:"reason"`
}

func (w Wait) String() string {
	text := fmt.Sprintf("task %d (%s) %s", w.Task, w.Stage, w.Reason)
	if w.Count > 1 {
		text += fmt.Sprintf(" (and %s more like it)", humanize.Comma(int64(w.Count-1)))
	}
	return text
}

// waitKey is what tasks that wait for the same reason share.
type waitKey struct {
	stage *Stage
	phase phase
	class *class
}

// Waits explains the tasks that are neither running nor ended. It changes
// nothing, and unlike an event it looks at every task.
func (s *Supervisor) Waits() (waits []Wait) {
	type group struct{ last, examples int }
	groups := map[waitKey]*group{}
	var key waitKey
	var g *group
	for _, t := range s.tasks {
		if t == nil || t.phase == idle || slices.ContainsFunc(t.live, func(a *attempt) bool { return a.started }) {
			continue
		}
		if next := (waitKey{t.stage, t.phase, t.class}); next != key {
			key, g = next, groups[next]
		}
		if len(waits) < mostWaits && (g == nil || t.phase == waiting && g.examples < inputExamples) {
			if g == nil {
				g = &group{}
				groups[key] = g
			}
			g.last, g.examples = len(waits), g.examples+1
			waits = append(waits, Wait{Stage: t.stage.Name, Task: t.id, Reason: s.whyWaiting(t)})
		}
		if g != nil {
			waits[g.last].Count++
		}
	}
	// What lacks a resource is the cause, and what lacks an input only follows from it.
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(s.tasks[b.Task-1].phase, s.tasks[a.Task-1].phase) })
	return waits
}

func (s *Supervisor) whyWaiting(t *task) string {
	switch t.phase {
	case lookingUp:
		return "waits for the cache, which reads its inputs to compare them"
	case saving:
		return "has run, and waits for its outputs to reach the master"
	case running:
		return t.live[0].whyHeld()
	case queued:
		return s.whyQueued(t.class)
	}
	d := firstMissing(t.inputs)
	if d == nil {
		return "is about to be queued"
	}
	state := "is waiting itself"
	if p := d.producer; p.replied {
		state = "is being run again because its output is gone"
	} else if p.phase == running || p.phase == saving {
		state = "is running"
	}
	return fmt.Sprintf("waits for an input: %s, which %s", d.describe(), state)
}

// whyHeld names all that the attempt needs, since only its worker knows which of it is short.
func (a *attempt) whyHeld() string {
	needs := []string{fmt.Sprint("cpus = ", a.needs.CPUs)}
	if a.needs.Memory > 0 {
		needs = append(needs, "memory = "+humanize.Bytes(uint64(a.needs.Memory)))
	}
	if a.needs.GPUs > 0 {
		needs = append(needs, fmt.Sprint("gpus = ", a.needs.GPUs))
	}
	return fmt.Sprintf("waits for %s on worker %s, behind tasks of this job or another", english.WordSeries(needs, "and"), a.worker.Name)
}

func firstMissing(data []*datum) *datum {
	for _, d := range data {
		if d.located != nil {
			continue
		}
		if d.producer != nil && d.producer.phase != idle {
			return d
		}
		if member := firstMissing(d.members); member != nil {
			return member
		}
	}
	return nil
}

func (s *Supervisor) whyQueued(c *class) string {
	fitting := slices.DeleteFunc(slices.Clone(s.workers), func(w *worker) bool { return !c.fits(w) })
	switch {
	case len(s.workers) == 0:
		return "waits for a worker: there is none"
	case len(fitting) == 0:
		return "waits for another worker: " + s.misfit(c)
	}
	// A worker that could take work says most about what is scarce.
	w := fitting[max(slices.IndexFunc(fitting, s.usable), 0)]
	reason := s.shortage(w, c.needsOn(w))
	if len(fitting) > 1 {
		reason += "; it would also fit " + english.Plural(len(fitting)-1, "other worker", "")
	}
	return reason
}

func (s *Supervisor) shortage(w *worker, needs wire.Resources) string {
	free := w.Plus(-1, w.load)
	lack := func(resource string, needed, free, total any) string {
		return fmt.Sprintf("waits for %s: it needs %v, and worker %s has %v of %v free", resource, needed, w.Name, free, total)
	}
	size := func(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
	switch {
	case w.draining:
		return "waits for another worker: " + w.Name + " is leaving"
	case !s.usable(w):
		return "waits for disk space on worker " + w.Name
	case needs.GPUs > free.GPUs:
		return lack("gpus", needs.GPUs, free.GPUs, w.GPUs)
	case needs.Memory > free.Memory:
		return lack("memory", size(needs.Memory), size(free.Memory), size(w.Memory))
	}
	return lack("cpus", needs.CPUs, max(free.CPUs, 0), w.CPUs)
}
