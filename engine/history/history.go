// Package history defines what a job remembers: the records in its journal, and
// the results in the cache. Only successes are recorded. Losing the newest
// records makes tasks run again and never changes a result.
package history

import (
	"errors"
	"maps"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// Done is a task's success.
type Done struct {
	Key      blob.Hash
	Inputs   blob.Hash // of the content that it read
	Name     string
	Worker   string
	Attempts int
	Result   *wire.Result
	Order    int // its place in the journal
}

// History is what earlier runs of a job left.
type History struct {
	Done       map[blob.Hash]*Done
	Remembered map[string][]byte
	records    int
}

// New returns an empty history.
func New() *History {
	return &History{Done: map[blob.Hash]*Done{}, Remembered: map[string][]byte{}}
}

// Each record starts with its kind. New kinds may be added; these never change.
const (
	kindDone     = 1
	kindRemember = 2
	kindRedo     = 3
)

// AppendDone appends the record of a success.
func AppendDone(dst []byte, done *Done) []byte {
	dst = append(append(append(dst, kindDone), done.Key[:]...), done.Inputs[:]...)
	dst = appendInt(appendBytes(appendBytes(dst, done.Name), done.Worker), done.Attempts)
	return AppendResult(dst, done.Result)
}

// AppendRemember appends the record of a remembered value.
func AppendRemember(dst []byte, name string, value []byte) []byte {
	return appendBytes(appendBytes(append(dst, kindRemember), name), value)
}

// AppendRedo appends a record that voids the earlier results of tasks with this name.
func AppendRedo(dst []byte, name string) []byte { return appendBytes(append(dst, kindRedo), name) }

// ErrMalformed says that bytes are not records.
var ErrMalformed = errors.New("malformed record")

// Replay applies records, which it keeps.
func (h *History) Replay(records []byte) error {
	for r := (reader{rest: records}); len(r.rest) > 0; {
		switch r.take(1)[0] {
		case kindDone:
			h.records++
			done := &Done{Key: r.hash(), Inputs: r.hash(), Name: r.text(), Worker: r.text(), Attempts: r.int(), Result: r.result(), Order: h.records}
			if !r.failed {
				h.Done[done.Key] = done
			}
		case kindRemember:
			if name, value := r.text(), r.bytes(); !r.failed {
				h.Remembered[name] = value
			}
		case kindRedo:
			name := r.text()
			maps.DeleteFunc(h.Done, func(_ blob.Hash, done *Done) bool { return done.Name == name })
		default:
			r.failed = true
		}
		if r.failed {
			return ErrMalformed
		}
	}
	return nil
}
