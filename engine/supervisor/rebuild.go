package supervisor

import (
	"bytes"
	"fmt"

	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// adopt makes result the one execution of t that counts. If it replaces one with
// other bytes, whatever was made from those is undone.
func (s *Supervisor) adopt(t *task, result *wire.Result) {
	old := t.result
	if t.result = result; t.failure != nil {
		t.own().failure = nil
	}
	for _, id := range result.Blobs() {
		s.copiesOf(id).producer = t
	}
	if old != nil {
		s.replace(t, old)
	}
	if len(t.outputs) > 0 {
		s.woken.Push(func() {
			for _, d := range t.outputs {
				s.freeIfDropped(d)
			}
		})
	}
}

func (s *Supervisor) replace(t *task, old *wire.Result) {
	differs := false
	for _, d := range t.outputs {
		if !sameContent(old.Output(d.Output), t.result.Output(d.Output)) {
			differs = true
			s.undo(d, t)
		}
	}
	for i := range old.Outputs {
		differs = differs || !sameContent(&old.Outputs[i], t.result.Output(old.Outputs[i].Name))
	}
	if !differs {
		// The old value describes these bytes as well, and may have been read.
		kept := *t.result
		kept.Value = old.Value
		t.result = &kept
	} else if t.valueRead && !bytes.Equal(old.Value, t.result.Value) {
		s.diverged(t, "its value")
	}
	s.discard(t, old)
}

func sameContent(a, b *wire.Source) bool {
	if a == nil || b == nil {
		return a == b
	}
	return taskkey.Stamped(a) == taskkey.Stamped(b)
}

// discard frees the blobs of a result that does not count, except those that t's own shares.
func (s *Supervisor) discard(t *task, result *wire.Result) {
	kept := map[blob.ID]bool{}
	if t.result != nil {
		eachBlob(t.result.Outputs, func(leaf *wire.Source) { kept[leaf.ID] = true })
	}
	for _, id := range result.Blobs() {
		if !kept[id] {
			s.free(id)
		}
	}
}

// undo forgets d's content and all that was made from it, because culprit gave
// other bytes when it ran again. What is still needed is then made afresh.
func (s *Supervisor) undo(d *datum, culprit *task) {
	if d.content == nil {
		return
	}
	if d.read {
		s.diverged(culprit, d.describe())
	}
	d.content, d.located = nil, nil
	for _, group := range d.groups {
		s.undo(group, culprit)
	}
	for _, t := range d.consumers {
		s.undoTask(t, culprit)
	}
}

func (s *Supervisor) undoTask(t, culprit *task) {
	if t.spec == nil || isCopy(t.spec) && t.phase == idle {
		return
	}
	begun := t.result != nil || t.phase == running || t.phase == saving
	switch {
	case begun && t.spec.Policy.Effects:
		s.diverged(culprit, fmt.Sprintf("the effects of %s", t))
	case t.valueRead:
		s.diverged(culprit, fmt.Sprintf("the value of %s", t))
	}
	t.missedCache = false
	if t.phase != idle {
		s.abandonAttempts(t)
		s.again(t, "")
	}
	if old := t.result; old != nil {
		t.result = nil
		s.discard(t, old)
		for _, d := range t.outputs {
			s.undo(d, culprit)
		}
	}
}

func (d *datum) describe() string {
	if d.producer == nil {
		return d.Name
	}
	return fmt.Sprintf("%s of %s", d.Name, d.producer)
}

func (s *Supervisor) diverged(culprit *task, what string) {
	s.abort(fmt.Errorf("%s ran again because its output was lost or had been freed, and gave a different output; "+
		"the controller has already used %s, which came from the first one", culprit, what))
}
