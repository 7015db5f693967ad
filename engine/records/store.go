package records

import (
	"math"
	"os"
)

// DefaultMemory is the most that one Store needs to run at full speed.
const DefaultMemory = 128 << 20

// Options says how a Store arranges its records.
type Options struct {
	Partitions int         // at least 1 is used
	Partition  Partitioner // by default, by hash
	Sort       bool        // implied by Fold and Combine
	Fold       Fold        // keep one number a key
	Combine    Combiner    // keep one value a key; not together with Fold

	Memory  int                    // bytes to hold before spilling; by default DefaultMemory
	TempDir func() (string, error) // asked at the first spill; by default the system's
}

// Store is a Sink that takes any number of records within a fixed memory and
// gives them back partitioned and, if asked, sorted and combined. Add
// everything, then read or write the partitions, then Close.
type Store struct {
	Options
	totals    *totals
	bypassing bool // the totals met few keys twice, and rest until the next spill
	buckets   []bucket
	chunkSize int
	used      int // bytes in chunks
	longest   int // the most records in a bucket; buckets are sorted one at a time
	ordering  ordering
	spills    *spills
	number    []byte
}

// NewStore returns an empty Store.
func NewStore(o Options) *Store {
	o.Partitions = max(o.Partitions, 1)
	if o.Partition == nil {
		o.Partition = ByHash(o.Partitions)
	}
	if o.Memory <= 0 {
		o.Memory = DefaultMemory
	}
	if o.TempDir == nil {
		o.TempDir = func() (string, error) { return os.TempDir(), nil }
	}
	s := &Store{Options: o, buckets: make([]bucket, o.Partitions), chunkSize: chunkSizeFor(o.Memory, o.Partitions)}
	if o.Fold != 0 {
		s.totals = &totals{Table: NewTable(), fold: o.Fold}
		s.Combine = o.Fold.partial().Combine
	}
	s.Sort = s.Sort || s.Combine != nil
	return s
}

// Add implements Sink.
func (s *Store) Add(key, value []byte) error {
	if s.totals == nil {
		return s.put(key, value)
	}
	n, err := s.Fold.operand(value)
	if err != nil {
		return err
	}
	return s.AddNumber(key, n)
}

// AddNumber is Add for a number that is not encoded. Under Count, n is how many to count.
func (s *Store) AddNumber(key []byte, n float64) error {
	if !s.tallies() {
		return s.putNumber(key, n)
	}
	if !s.totals.add(key, n) {
		return nil
	}
	return s.boundTotals()
}

// CountEach adds 1 to the keys text[bounds[0]:bounds[1]], text[bounds[2]:bounds[3]] and so on. The Store must have a Fold.
func (s *Store) CountEach(text []byte, bounds []int) error {
	for ; s.bypassing && len(bounds) >= 2; bounds = bounds[2:] {
		if err := s.putNumber(text[bounds[0]:bounds[1]], 1); err != nil {
			return err
		}
	}
	s.totals.addEach(text, bounds, 1)
	return s.boundTotals()
}

// tallies reports whether numbers go through the totals, so that the buckets get each key once.
func (s *Store) tallies() bool { return s.totals != nil && !s.bypassing }

func (s *Store) boundTotals() error {
	// The table's slots may be up to twice its Size, and the buckets need room to take its keys.
	size, room := s.totals.Size(), s.Memory/3
	if size <= room/8 {
		return nil
	}
	// Repeats grow at most in step with the table. Unless a quarter of the keys would be repeats when it is full, sorting alone is faster.
	futile := s.totals.repeats() < float64(size)/float64(room)/4
	if size <= room && !futile {
		return nil
	}
	if err := s.drain(); err != nil {
		return err
	}
	if futile {
		s.bypassing, s.totals.Table = true, NewTable()
		return nil
	}
	return s.spill()
}

func (s *Store) putNumber(key []byte, n float64) error {
	s.number = AppendNumber(s.number[:0], n)
	return s.put(key, s.number)
}

func (s *Store) put(key, value []byte) (err error) {
	if len(key)+len(value) > MaxRecord {
		return errTooLarge
	}
	i := 0
	if len(s.buckets) > 1 {
		if i, err = s.Partition(Unranked(key)); err != nil {
			return err
		}
	}
	s.used += s.buckets[i].add(key, value, s.chunkSize)
	if s.Sort {
		s.longest = max(s.longest, s.buckets[i].count)
	}
	// While there are totals, they decide when to spill.
	if s.used+entryOverhead*s.longest > s.Memory+len(s.buckets)*minChunk && !s.tallies() {
		return s.spill()
	}
	return nil
}

// drain moves the totals into the buckets.
func (s *Store) drain() error {
	if s.totals == nil {
		return nil
	}
	if s.totals.flush(); s.totals.Len() == 0 {
		return nil
	}
	for key, total := range s.totals.All() {
		if err := s.putNumber(key, math.Float64frombits(total)); err != nil {
			return err
		}
	}
	s.totals.Clear()
	s.totals.folded = 0
	return nil
}

// Part returns the records of partition i. They must be read before another Part is asked for.
func (s *Store) Part(i int) (Source, error) {
	if err := s.drain(); err != nil {
		return nil, err
	}
	if s.spills == nil {
		return s.held(i), nil
	}
	runs, err := s.spilled(i)
	if err != nil {
		return nil, err
	}
	runs = append(runs, s.held(i))
	switch {
	case s.Combine != nil:
		return Combine(Merge(runs), s.Combine), nil
	case s.Sort:
		return Merge(runs), nil
	default:
		return Concat(len(runs), func(run int) (Source, error) { return runs[run], nil }), nil
	}
}

// held returns the records of partition i that are in memory.
func (s *Store) held(i int) Source {
	if !s.Sort {
		return &arrivals{chunks: s.buckets[i].chunks}
	}
	s.ordering.arrange(&s.buckets[i])
	if s.Combine != nil && !s.tallies() {
		return Combine(&s.ordering, s.Combine)
	}
	return &s.ordering
}

// writeBucket writes the records of partition i that are in memory.
func (s *Store) writeBucket(dst Sink, i int) error {
	held := s.held(i)
	file, isFile := dst.(*FileEncoder)
	if sorted, ok := held.(*ordering); ok && isFile {
		return sorted.writeTo(file)
	}
	if s.Sort || !isFile {
		return Copy(dst, held)
	}
	for _, chunk := range s.buckets[i].chunks {
		if err := file.addEncoded(chunk); err != nil {
			return err
		}
	}
	return nil
}

// WritePart adds the records of partition i to dst.
func (s *Store) WritePart(dst Sink, i int) error {
	if err := s.drain(); err != nil {
		return err
	}
	if s.spills == nil {
		return s.writeBucket(dst, i)
	}
	src, err := s.Part(i)
	if err != nil {
		return err
	}
	return Copy(dst, src)
}

// Close frees the memory and the disk. No Source of the Store may be used afterwards.
func (s *Store) Close() {
	for i := range s.buckets {
		s.buckets[i].release(s.chunkSize)
	}
	if s.spills != nil {
		_ = s.spills.file.Close() // nothing in it is needed any more
	}
	s.totals, s.spills, s.ordering = nil, nil, ordering{}
}
