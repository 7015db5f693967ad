package supervisor

import (
	"slices"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// copies says which nodes have a blob, or a copy of one of the user's files.
type copies struct {
	workers  []*worker
	atMaster bool
	producer *task
	tree     []*worker // those that asked for it, in order: a binary heap of who fetches from whom
}

func (s *Supervisor) copiesOf(id blob.ID) *copies {
	c := s.copies[id]
	if c == nil {
		c = &copies{}
		s.copies[id] = c
	}
	return c
}

func (s *Supervisor) heldBy(w *worker, ids []blob.ID) {
	for _, id := range ids {
		if !w.blobs[id] {
			w.blobs[id] = true
			c := s.copiesOf(id)
			c.workers = append(c.workers, w)
			if w.draining {
				w.handedOver = false
			}
		}
	}
}

func eachBlob(sources []wire.Source, visit func(*wire.Source)) {
	for i := range sources {
		sources[i].Leaves(func(leaf *wire.Source) {
			if leaf.Kind == wire.Blob {
				visit(leaf)
			}
		})
	}
}

func (s *Supervisor) heldByMaster(outputs []wire.Source) {
	eachBlob(outputs, func(leaf *wire.Source) {
		c := s.copiesOf(leaf.ID)
		c.atMaster = true
		c.changed()
	})
}

// changed makes what was said of the blob's whereabouts be worked out again.
func (c *copies) changed() {
	if c.producer != nil {
		for _, d := range c.producer.outputs {
			unlocate(d)
		}
	}
}

func (c *copies) forget(id blob.ID, w *worker) {
	delete(w.blobs, id)
	c.workers = slices.DeleteFunc(c.workers, func(holder *worker) bool { return holder == w })
	c.changed()
}

func (s *Supervisor) allPresent(ids []blob.ID) bool {
	return !slices.ContainsFunc(ids, func(id blob.ID) bool { return !s.hasCopy(id) })
}

func (s *Supervisor) hasCopy(id blob.ID) bool {
	c := s.copies[id]
	return c != nil && (c.atMaster || len(c.workers) > 0)
}

func (s *Supervisor) isPresent(source *wire.Source) bool {
	all := true
	source.Leaves(func(leaf *wire.Source) { all = all && (leaf.Kind != wire.Blob || s.hasCopy(leaf.ID)) })
	return all
}

// mostHolders bounds the addresses in a message about a widely copied blob.
const mostHolders = 3

func (s *Supervisor) withHolders(source *wire.Source) wire.Source {
	located := *source
	located.Holders, located.Members = nil, nil
	for i := range source.Members {
		located.Members = append(located.Members, s.withHolders(&source.Members[i]))
	}
	if c := s.copies[source.ID]; c != nil && source.Kind == wire.Blob {
		for _, w := range c.workers[:min(len(c.workers), mostHolders)] {
			located.Holders = append(located.Holders, w.Addr)
		}
		if c.atMaster {
			located.Holders = append(located.Holders, s.config.Addr)
		}
	}
	return located
}

func (s *Supervisor) homeOf(source *wire.Source) (home *worker) {
	if len(s.workers) < 2 {
		return nil
	}
	held := map[*worker]int64{}
	source.Leaves(func(leaf *wire.Source) {
		if c := s.copies[leaf.ID]; c != nil && leaf.Kind == wire.Blob && len(c.workers) > 0 {
			w := c.workers[0]
			if held[w] += leaf.Size; held[w] > held[home] {
				home = w
			}
		}
	})
	return home
}

// Holders returns the workers that have all of a Data, without waiting for it.
func (s *Supervisor) Holders(id wire.DataID, member string) (names []string) {
	d := s.data[id-1]
	if d.content == nil && (d.producer != nil && d.producer.result == nil || s.demand(d, known, &gate{}) != nil || d.content == nil) {
		return nil
	}
	source, err := d.content.Member(member)
	if err != nil {
		return nil
	}
	for _, w := range s.workers {
		all := true
		// Small data rides in messages, so every worker has it as well as any other.
		source.Leaves(func(leaf *wire.Source) {
			all = all && (leaf.Kind == wire.Inline || w.blobs[leaf.ID] || leaf.Kind == wire.File && s.config.Closed)
		})
		if all {
			names = append(names, w.Name)
		}
	}
	return names
}

// Route returns the address from which a worker should fetch a blob that many
// may need, or "" for the original. Each worker passes it on to two others.
func (s *Supervisor) Route(id blob.ID, addr string) string {
	asker := s.workerAt(addr)
	if asker == nil {
		return ""
	}
	c := s.copiesOf(id)
	i := slices.Index(c.tree, asker)
	if i < 0 {
		i, c.tree = len(c.tree), append(c.tree, asker)
	}
	for i > 0 {
		if i = (i - 1) / 2; !c.tree[i].gone {
			return c.tree[i].Addr
		}
	}
	return ""
}

// Unreachable says that blobs could not be had from the nodes that were tried.
func (s *Supervisor) Unreachable(u *wire.Unavailable) {
	for _, id := range u.Blobs {
		c := s.copiesOf(id)
		for _, w := range slices.Clone(c.workers) {
			if slices.Contains(u.Tried, w.Addr) {
				c.forget(id, w)
			}
		}
		c.atMaster = c.atMaster && !slices.Contains(u.Tried, s.config.Addr)
		c.changed()
	}
}

func (s *Supervisor) freeIfDropped(d *datum) {
	if !d.dropped || d.users > 0 {
		return
	}
	if d.Source != nil {
		d.Source.Leaves(func(leaf *wire.Source) { s.free(leaf.ID) })
	}
	p := d.producer
	if p == nil || p.result == nil || p.phase != idle || p.result.Output(d.Output) == nil {
		return
	}
	d.freed = true
	kept := p.keptBlobs(func(o *datum) bool { return o.dropped && o.users == 0 })
	for _, id := range p.result.Blobs() {
		if !kept[id] {
			s.free(id)
		}
	}
}

// free deletes every copy of a blob.
func (s *Supervisor) free(id blob.ID) {
	c := s.copies[id]
	if c == nil {
		return
	}
	for _, w := range c.workers {
		delete(w.blobs, id)
		orders := s.ordersFor(w)
		orders.Drop = append(orders.Drop, id)
	}
	s.out.Drops = append(s.out.Drops, id) // the master may have read or relayed it
	c.workers, c.atMaster, c.tree = nil, false, nil
	c.changed()
}

// Spent returns the blobs that would be freed if a Data were dropped and its only user ended.
// That user has called both Hold and Locate.
func (s *Supervisor) Spent(id wire.DataID) []blob.ID { return s.data[id-1].spent(nil, 2) }

func (d *datum) spent(ids []blob.ID, users int) []blob.ID {
	if d.users != users {
		return ids
	}
	for i, member := range d.members {
		if d.Members[i].View == (wire.View{}) {
			ids = member.spent(ids, 1)
		}
	}
	p := d.producer
	if p == nil || p.result == nil || p.phase != idle || p.result.Output(d.Output) == nil {
		return ids
	}
	kept := p.keptBlobs(func(o *datum) bool { return o == d })
	p.result.Output(d.Output).Leaves(func(leaf *wire.Source) {
		if leaf.Kind == wire.Blob && !kept[leaf.ID] {
			ids = append(ids, leaf.ID)
		}
	})
	return ids
}

// keptBlobs returns the blobs of the outputs that stay. Two outputs with the same bytes are one blob.
func (t *task) keptBlobs(goes func(*datum) bool) map[blob.ID]bool {
	kept := map[blob.ID]bool{}
	for i := range t.result.Outputs {
		name := t.result.Outputs[i].Name
		if !slices.ContainsFunc(t.outputs, func(o *datum) bool { return o.Output == name && goes(o) }) {
			eachBlob(t.result.Outputs[i:i+1], func(leaf *wire.Source) { kept[leaf.ID] = true })
		}
	}
	return kept
}
