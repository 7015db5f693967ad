package supervisor

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// level is how far a datum has come.
type level uint8

const (
	known   level = iota // its content has a hash, which is enough to reuse a result
	present              // and some node has the bytes
)

// datum is a given source, a task's output, or a group of other data. A group
// waits for its members on behalf of all its consumers, which keeps a shuffle
// of M producers and R consumers at M + R.
type datum struct {
	wire.Declaration
	key      blob.Hash // how it is made
	producer *task
	members  []*datum

	content *wire.Source              // set while it is known
	hash    blob.Hash                 // of content
	located *wire.Shared[wire.Source] // set while it is present
	home    *worker                   // has most of it

	consumers []*task
	groups    []*datum
	gathering [2]*[]*gate // by level: who waits for this group

	users                int // tasks and readers that need it now
	dropped, freed, read bool
	readBy               int  // the last stage whose edges from here were noted
	settled              bool // stable, for good
}

// gate opens when everything it waits for has arrived, or something has failed.
type gate struct {
	missing int
	open    func()
	failed  bool
}

func (g *gate) waitIn(waiters *[]*gate) {
	g.missing++
	*waiters = append(*waiters, g)
}

func (s *Supervisor) wake(waiters *[]*gate, failed bool) {
	for _, g := range *waiters {
		if g.missing--; g.open != nil && (g.missing == 0 || failed) {
			g.failed = failed
			s.woken.Push(g.open)
			g.open = nil
		}
	}
	*waiters = nil
}

// Declare adds a Data. IDs count up from 1.
func (s *Supervisor) Declare(declaration wire.Declaration) {
	d := &datum{Declaration: declaration}
	s.data = append(s.data, d)
	digest := taskkey.Digest{}.Text(d.Name)
	switch {
	case d.Source != nil:
		d.learn(d.Source)
		digest = digest.Hash(d.hash)
	case d.Task != 0:
		d.producer = s.tasks[d.Task-1]
		d.producer.own().outputs = append(d.producer.outputs, d)
		digest = digest.Hash(d.producer.key).Text(d.Output)
	default:
		for _, m := range d.Members {
			member := s.data[m.Data-1]
			d.members, member.groups = append(d.members, member), append(member.groups, d)
			digest = digest.Text(m.Name).View(m.View).Hash(member.key)
		}
	}
	d.key = digest.Sum()
}

func (d *datum) learn(content *wire.Source) { d.content, d.hash = content, taskkey.Stamped(content) }

// stable reports whether d can never change.
func (d *datum) stable() bool {
	if !d.settled {
		d.settled = (d.producer == nil || d.producer.final) && allStable(d.members)
	}
	return d.settled
}

func allStable(data []*datum) bool {
	return !slices.ContainsFunc(data, func(d *datum) bool { return !d.stable() })
}

// demand brings d to a level, rebuilding it if need be, and makes g wait if that takes time.
func (s *Supervisor) demand(d *datum, need level, g *gate) error {
	switch {
	case d.located != nil || need == known && d.content != nil:
		return nil
	case d.producer != nil:
		return s.demandOutput(d, need, g)
	case d.Source != nil:
		s.locate(d, *d.Source)
		return nil
	}
	return s.demandGroup(d, need, g)
}

func (s *Supervisor) demandOutput(d *datum, need level, g *gate) error {
	p := d.producer
	if p.result != nil {
		output := p.result.Output(d.Output)
		if output == nil {
			return fmt.Errorf("%s has no output %q", p, d.Output)
		}
		if d.learn(output); need == known {
			return nil
		}
		if s.isPresent(output) {
			s.locate(d, s.withHolders(output))
			return nil
		}
	}
	if err := s.revive(p, d); err != nil {
		return err
	}
	g.waitIn(&p.own().waiters)
	return nil
}

// revive makes sure that p is on its way to a result.
func (s *Supervisor) revive(p *task, wanted *datum) error {
	switch {
	case p.phase != idle:
		return nil
	case p.failure != nil && p.failure.Reason == wire.ReasonInput:
		return errors.New(p.failure.Message) // it names the root cause already
	case p.failure != nil:
		return fmt.Errorf("%s failed: %s%s", p, p.failure.Message, p.failure.StderrEnd())
	case p.rebuildable():
		p.own().retried, p.own().deaths, p.own().mishaps, p.killed = 0, 0, 0, false
		s.retry(p)
		return nil
	case wanted != nil && wanted.freed:
		return fmt.Errorf("%s of %s was dropped, and a task that is pinned or has effects is not run again", wanted.Name, p)
	case p.spec.Policy.Effects:
		return fmt.Errorf("the output of %s is gone, and a task with effects is not run again unasked; use resume --redo %q", p, p.stage.Name)
	}
	return fmt.Errorf("the output of %s was lost with its worker, and that task is pinned or has recover = false", p)
}

func (s *Supervisor) demandGroup(d *datum, need level, g *gate) error {
	if d.gathering[need] == nil {
		members := &gate{}
		for _, member := range d.members {
			if err := s.demand(member, need, members); err != nil {
				return err
			}
		}
		if members.missing == 0 {
			return s.assemble(d, need)
		}
		waiters := new([]*gate)
		d.gathering[need] = waiters
		members.open = func() {
			d.gathering[need] = nil
			s.wake(waiters, members.failed)
		}
	}
	g.waitIn(d.gathering[need])
	return nil
}

func (s *Supervisor) assemble(d *datum, need level) error {
	members := make([]wire.Source, len(d.members))
	for i, member := range d.members {
		declared, whole := d.Members[i], member.content
		if need == present {
			whole = &member.located.Value
		}
		source, err := whole.Member(declared.View.Member)
		if err != nil {
			return err
		}
		members[i] = *source
		members[i].Name, members[i].View = declared.Name, declared.View
		members[i].View.Member = ""
		members[i].Size = declared.View.Clip(source.Size)
	}
	group := wire.Group(d.Kind, d.Name, members)
	if d.learn(&group); need == present {
		s.locate(d, group)
	}
	return nil
}

func (s *Supervisor) locate(d *datum, source wire.Source) {
	var id blob.Hash
	binary.BigEndian.PutUint64(id[:], s.nextSerial())
	source.Name = d.Name
	d.located, d.home = wire.Share(id, source), s.homeOf(&source)
}

// unlocate makes d, and the groups that hold it, be looked for again.
func unlocate(d *datum) {
	if d.located != nil {
		d.located = nil
		for _, group := range d.groups {
			unlocate(group)
		}
	}
}

// Locate answers with where a Data is, once it exists, or with only what it
// holds if fetch is false. The Data then counts as read by the controller.
// Each call is followed by Release.
func (s *Supervisor) Locate(id wire.DataID, fetch bool, answer func(*wire.Source, error)) {
	d, need := s.data[id-1], known
	if fetch {
		need = present
	}
	s.use(d, true)
	var try func()
	try = func() {
		g := &gate{}
		switch err := s.demand(d, need, g); {
		case err != nil || s.aborted != nil:
			answer(nil, cmp.Or(s.aborted, err))
		case g.missing > 0:
			g.open = try
		case fetch:
			d.markRead()
			answer(&d.located.Value, nil)
		default:
			d.markRead()
			answer(d.content, nil)
		}
	}
	try()
}

func (d *datum) markRead() {
	d.read = true
	for _, member := range d.members {
		member.markRead()
	}
}

// Hold keeps a Data from being freed until Release.
func (s *Supervisor) Hold(id wire.DataID) { s.use(s.data[id-1], true) }

// Keep undoes Drop, for a Data that the controller wants to read after all.
func (s *Supervisor) Keep(id wire.DataID) {
	d := s.data[id-1]
	d.dropped = false
	for _, member := range d.Members {
		s.Keep(member.Data)
	}
}

// Release ends a Locate or a Hold.
func (s *Supervisor) Release(id wire.DataID) { s.use(s.data[id-1], false) }

// ReadValue answers with the value of a task that has replied, which then counts as read.
func (s *Supervisor) ReadValue(id wire.TaskID, answer func([]byte, error)) {
	t := s.tasks[id-1]
	if s.aborted != nil {
		answer(nil, s.aborted)
	} else if t.result != nil {
		t.valueRead = true
		answer(t.result.Value, nil)
	} else if err := s.revive(t, nil); err != nil {
		answer(nil, err)
	} else {
		(&gate{open: func() { s.ReadValue(id, answer) }}).waitIn(&t.own().waiters)
	}
}

// Drop frees a Data as soon as nothing that was sent needs it. Its recipe stays.
func (s *Supervisor) Drop(id wire.DataID) {
	d := s.data[id-1]
	d.dropped = true
	for _, member := range d.Members {
		if member.View == (wire.View{}) {
			s.Drop(member.Data)
		}
	}
	s.freeIfDropped(d)
}

func (s *Supervisor) use(d *datum, begin bool) {
	before := d.users
	if begin {
		d.users++
	} else {
		d.users--
	}
	if before == 0 || d.users == 0 {
		for _, member := range d.members {
			s.use(member, begin)
		}
		s.freeIfDropped(d)
	}
}
