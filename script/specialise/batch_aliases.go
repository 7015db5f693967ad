package specialise

import (
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
)

// findAliases lists the places that the turn takes to be different, but which may be one when it runs.
func (p *planner) findAliases() {
	others := p.read
	for at := range p.turn.values {
		if at.kind != inStoredValue {
			others = append(others, at)
		}
	}
	for _, at := range others[len(p.read):] {
		for _, other := range others {
			sameKey := at.key == other.key || other.key == nil // which is any key
			if at != other && at.owner != nil && sameKey && min(at.kind, inLength) == min(other.kind, inLength) {
				p.distinct = append(p.distinct, [2]place{at, other})
			}
		}
	}
	for r, known := range p.head.slots {
		if p.head.captured.has(r) && (known.kind != unknown || p.touched.has(r)) {
			p.inUse = p.inUse.with(fields(r))
		}
	}
	p.mayHaveAliases = len(p.distinct) > 0 || p.inUse != registerSet{}
}

func (b *batch) hasAliases(v *site) bool {
	for i := range b.distinct {
		if b.distinct[i][0].identity() == b.distinct[i][1].identity() {
			return true
		}
	}
	for i := 0; i < len(b.changes) && b.inUse != (registerSet{}); i++ {
		if at := &b.changes[i].place; at.kind == inUpvalue {
			upvalue := layout.OfUpvalue(at.upvalue())
			if r := upvalue.Index - v.frame.LocalBase; !upvalue.Closed && uint(r) < interp.Window && b.inUse.has(r) {
				return true
			}
		}
	}
	return false
}

func (at *place) identity() any {
	if at.kind == inUpvalue {
		return at.upvalue()
	}
	return layout.Identity(at.owner.object)
}
