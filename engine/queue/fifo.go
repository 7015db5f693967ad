package queue

// FIFO is a first-in, first-out list for one goroutine. Its zero value is empty.
type FIFO[T any] struct {
	items []T
	head  int
}

// Len is the number of items.
func (f *FIFO[T]) Len() int { return len(f.items) - f.head }

// Items returns the items, oldest first, until the next change.
func (f *FIFO[T]) Items() []T { return f.items[f.head:] }

// Push adds an item at the back.
func (f *FIFO[T]) Push(item T) {
	if f.head > 0 && f.head >= f.Len() && len(f.items) == cap(f.items) {
		n := copy(f.items, f.Items())
		clear(f.items[n:])
		f.items, f.head = f.items[:n], 0
	}
	f.items = append(f.items, item)
}

// PushFront adds an item at the front.
func (f *FIFO[T]) PushFront(item T) {
	if f.head == 0 {
		f.head = f.Len()/4 + 4
		f.items = append(make([]T, f.head, f.head+len(f.items)), f.items...)
	}
	f.head--
	f.items[f.head] = item
}

// Front returns the oldest item of a list that is not empty.
func (f *FIFO[T]) Front() T { return f.items[f.head] }

// Pop removes and returns the oldest item of a list that is not empty.
func (f *FIFO[T]) Pop() T {
	var zero T
	item := f.items[f.head]
	f.items[f.head] = zero
	f.head++
	return item
}

// PopBack removes and returns the newest item of a list that is not empty.
func (f *FIFO[T]) PopBack() T {
	var zero T
	last := len(f.items) - 1
	item := f.items[last]
	f.items[last] = zero
	f.items = f.items[:last]
	return item
}
