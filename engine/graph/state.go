package graph

import "io"

// State is a queue of each vertex's value, and whether it has halted.
type State struct{ halted, values []byte }

// NewState returns an empty state with room for a number at each vertex.
func (p *Partition) NewState() *State {
	const numberSize = 10
	return &State{make([]byte, 0, p.Len()), make([]byte, 0, numberSize*p.Len())}
}

// LoadState returns the state that Write stored. It keeps the bytes.
func (p *Partition) LoadState(stored []byte) (*State, error) {
	s := &State{}
	if readArrays(stored, stateMark, &s.halted, &s.values) != nil || len(s.halted) != p.Len() {
		return nil, errMismatch
	}
	return s, nil
}

// Write stores the state.
func (s *State) Write(w io.Writer) error { return writeArrays(w, stateMark, &s.halted, &s.values) }

// Push adds the next vertex.
func (s *State) Push(value []byte, halted bool) {
	var flag byte
	if halted {
		flag = 1
	}
	s.halted, s.values = append(s.halted, flag), appendSized(s.values, value)
}

// Pop removes the first vertex.
func (s *State) Pop() (value []byte, halted bool) {
	halted, s.halted = s.halted[0] == 1, s.halted[1:]
	value, s.values = cutSized(s.values)
	return value, halted
}
