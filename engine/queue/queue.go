// Package queue holds the unbounded queue that joins the engine's goroutines.
// A producer never blocks, and the consumer takes everything at once, so work
// batches itself under load and is not delayed when there is little.
package queue

import (
	"sync"
	"time"
)

// Queue has any number of producers and one consumer.
type Queue[T any] struct {
	mu     sync.Mutex
	items  []T
	closed bool
	told   bool // the consumer knows of the items
	ready  chan struct{}
}

// New returns an empty queue.
func New[T any]() *Queue[T] { return &Queue[T]{ready: make(chan struct{}, 1)} }

// Put adds items, unless the queue is closed.
func (q *Queue[T]) Put(items ...T) {
	q.mu.Lock()
	told := q.told
	if q.told = true; !q.closed {
		q.items = append(q.items, items...)
	}
	q.mu.Unlock()
	if !told {
		q.signal()
	}
}

// PutWithin is like Put, but may let the consumer sleep for up to delay, so that it wakes to more.
func (q *Queue[T]) PutWithin(delay time.Duration, item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	if q.items = append(q.items, item); len(q.items) == 1 {
		time.AfterFunc(delay, q.signal)
	}
}

// Close refuses new items; those already put can still be taken.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.signal()
}

func (q *Queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// Ready is signalled when Poll may have something new to say.
func (q *Queue[T]) Ready() <-chan struct{} { return q.ready }

// Poll takes what is there, and reports whether more may come. It reuses spent,
// the previous batch.
func (q *Queue[T]) Poll(spent []T) (items []T, open bool) {
	clear(spent)
	q.mu.Lock()
	defer q.mu.Unlock()
	items, q.items, q.told = q.items, spent[:0], false
	return items, !q.closed
}

// Take waits for at least one item, and returns none once the queue is closed
// and empty. It reuses spent, the previous batch.
func (q *Queue[T]) Take(spent []T) []T {
	for {
		items, open := q.Poll(spent)
		if len(items) > 0 || !open {
			return items
		}
		spent = items
		<-q.ready
	}
}
