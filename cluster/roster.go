package cluster

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// One answer mends a partition, so only the latest losses are remembered.
	maxLost  = 32
	lostTime = 24 * time.Hour

	workerMeta = "worker"
)

// Member is a live node.
type Member struct {
	ID     string // unique to one start of a process
	Addr   string
	Worker bool
}

// newID returns an ID that sorts after the earlier ones of this machine.
func newID() string {
	return fmt.Sprintf("%016x-%s", time.Now().UnixNano(), rand.Text()[:8])
}

type lostMember struct {
	Member
	since time.Time
}

// A roster is a node's own copy of the membership. memberlist calls it while holding
// its lock and changes its nodes in place, so the roster copies and never calls back.
type roster struct {
	self    Member
	changed chan struct{}

	mutex sync.Mutex
	live  map[string]Member // by ID
	lost  []lostMember      // workers only, oldest first
}

func newRoster(self Member) *roster {
	return &roster{self: self, changed: make(chan struct{}, 1), live: map[string]Member{}}
}

// members returns the others by address. Of several at one address, all but the latest have crashed.
func (r *roster) members() []Member {
	r.mutex.Lock()
	members := slices.Collect(maps.Values(r.live))
	r.mutex.Unlock()
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Addr, b.Addr), cmp.Compare(b.ID, a.ID)) })
	return slices.CompactFunc(members, func(a, b Member) bool { return a.Addr == b.Addr })
}

func (r *roster) isLive(id string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, live := r.live[id]
	return live
}

func (r *roster) lostWorkers() []lostMember {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lost = slices.DeleteFunc(r.lost, func(m lostMember) bool { return time.Since(m.since) > lostTime })
	return slices.Clone(r.lost)
}

// forget stops looking for the lost workers at an address.
func (r *roster) forget(address string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lost = slices.DeleteFunc(r.lost, func(m lostMember) bool { return m.Addr == address })
}

func (r *roster) NotifyJoin(node *memberlist.Node) {
	member := Member{node.Name, node.Address(), string(node.Meta) == workerMeta}
	if member.Addr == r.self.Addr {
		return // this node, or a predecessor that the others still list
	}
	r.forget(member.Addr)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.live[member.ID] = member
	r.signal()
}

func (r *roster) NotifyLeave(node *memberlist.Node) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	member, known := r.live[node.Name]
	if !known {
		return
	}
	delete(r.live, node.Name)
	if member.Worker { // any other node is short-lived, and looks for the workers itself
		r.addLost(member)
	}
	r.signal()
}

func (r *roster) signal() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *roster) NodeMeta(int) []byte {
	if r.self.Worker {
		return []byte(workerMeta)
	}
	return nil
}

// A member never changes, and gossip carries nothing but membership.

func (*roster) NotifyUpdate(*memberlist.Node)   {}
func (*roster) NotifyMsg([]byte)                {}
func (*roster) GetBroadcasts(int, int) [][]byte { return nil }

// LocalState tells of the workers that this one has lost, since a run may be able to reach them.
func (r *roster) LocalState(bool) []byte {
	if !r.self.Worker {
		return nil
	}
	state, _ := json.Marshal(r.lostWorkers()) // strings and a flag always encode
	return state
}

// MergeRemoteState has a run look for the workers that another node has lost.
func (r *roster) MergeRemoteState(state []byte, _ bool) {
	var rumoured []Member
	if r.self.Worker || json.Unmarshal(state, &rumoured) != nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, member := range rumoured {
		if _, live := r.live[member.ID]; !live && !slices.ContainsFunc(r.lost, func(m lostMember) bool { return m.ID == member.ID }) {
			r.addLost(member)
		}
	}
}

func (r *roster) addLost(member Member) {
	r.lost = append(r.lost, lostMember{member, time.Now()})
	r.lost = r.lost[max(0, len(r.lost)-maxLost):]
}
