package files

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// keptFor is how long a Recall outlasts its last use: enough to reach the next task of a stage.
const keptFor = 500 * time.Millisecond

var recalls sync.Map // has each Recall that has been used as a key

// ForgetRecalled empties every Recall.
func ForgetRecalled() {
	for r := range recalls.Range {
		r.(interface{ forget() }).forget()
	}
}

// Recall keeps what was last made of some files, for the tasks that follow in the same process.
// A file that has been touched since is read again. The zero value is ready.
type Recall[T any] struct {
	mu     sync.Mutex
	kept   []recalled[T] // the latest last
	expiry *time.Timer
}

type recalled[T any] struct {
	stamps string
	size   int64
	value  T
}

// Get returns what load makes of the sections. It keeps values whose sections have up to room bytes in all.
func (r *Recall[T]) Get(sections []Section, room int64, load func() (T, error)) (value T, err error) {
	const mostKept = 64
	wanted := recalled[T]{size: Size(sections)}
	if wanted.stamps, err = stampsOf(sections); err != nil {
		return value, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.kept, func(k recalled[T]) bool { return k.stamps == wanted.stamps })
	if i >= 0 {
		wanted = r.kept[i]
		r.kept = slices.Delete(r.kept, i, i+1)
	}
	for len(r.kept) > 0 && (r.size()+wanted.size > room || len(r.kept) == mostKept) {
		r.kept = slices.Delete(r.kept, 0, 1)
	}
	if i < 0 {
		wanted.value, err = load()
	}
	if err == nil && wanted.size <= room {
		r.kept = append(r.kept, wanted)
	}
	if r.expiry == nil {
		recalls.Store(r, nil)
		r.expiry = time.AfterFunc(keptFor, r.forget)
	}
	r.expiry.Reset(keptFor)
	return wanted.value, err
}

func (r *Recall[T]) size() (bytes int64) {
	for _, k := range r.kept {
		bytes += k.size
	}
	return bytes
}

func (r *Recall[T]) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = nil
}

func stampsOf(sections []Section) (string, error) {
	var stamps []byte
	for _, s := range sections {
		var info Info
		if s.Path != "" {
			var err error
			if info, err = Stat(s.Path); err != nil {
				return "", err
			}
		}
		stamps = fmt.Appendf(stamps, "%q %d %d %v %s\n", s.Path, s.Offset, s.Length, info.Stamp, s.Bytes)
	}
	return string(stamps), nil
}
