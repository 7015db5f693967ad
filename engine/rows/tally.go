package rows

import (
	"encoding/binary"
	"math"

	"github.com/tfengine/tfengine/engine/keymap"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/pages"
)

// A tallier aggregates rows by key. It measures each row at once, while an error can still name its line.
type tallier struct {
	key      Keyer
	measures []Measure
	sink     records.Sink
	room     int

	groups  *keymap.Map
	names   []byte  // the key of each group, as a cell
	totals  []tally // for each group, each measure's
	keys    *keymap.Batch
	waiting []tally // likewise for each of the keys
	touched float64 // keeps the early loads from being optimised away
}

// Tally aggregates rows by key, and adds the partial results to sink whenever memory is full and at the end.
func (r *Run) Tally(key Keyer, measures []Measure, sink records.Sink) Push {
	t := &tallier{key: key, measures: measures, sink: sink, room: r.Storage.Memory / 2, groups: r.newMap()}
	t.keys = t.groups.NewBatch()
	r.AtEnd(func() error {
		t.addWaiting()
		return t.flush()
	})
	return t.push
}

func (t *tallier) push(row *Row) error {
	key, err := t.key(row)
	if err != nil {
		return err
	}
	for _, measure := range t.measures {
		one, err := measure.of(row)
		if err != nil {
			return err
		}
		t.waiting = append(t.waiting, one)
	}
	if !t.keys.Add(key) {
		return nil
	}
	if t.addWaiting(); t.groups.Size()+len(t.names)+tallySize*len(t.totals) > t.room {
		return t.flush()
	}
	return nil
}

func (m Measure) of(row *Row) (tally, error) {
	if m.Column == nil {
		return tally{count: 1}, nil
	}
	if m.Function == Count {
		cell, err := m.Column.Of(row)
		if len(cell) == 0 || records.KindOf(cell) == records.String && len(records.StringOf(cell)) == 0 {
			return tally{}, err
		}
		return tally{count: 1}, nil
	}
	n, ok, err := m.Column.number(row)
	if !ok {
		return tally{}, err
	}
	return tally{1, n}, nil
}

func (t *tallier) addWaiting() {
	last := uint32(t.groups.Len())
	numbers, width, known := t.keys.Number(), len(t.measures), len(t.totals)
	for i := 0; int(last) < t.groups.Len(); i++ {
		if key := t.keys.Key(i); numbers[i] > last {
			t.names, last = appendCell(pages.Grown(t.names, binary.MaxVarintLen32+len(key)), key), numbers[i]
		}
	}
	totals := pages.Grown(t.totals, t.groups.Len()*width-known)[:t.groups.Len()*width]
	clear(totals[known:])
	for m, measure := range t.measures {
		var touched float64
		for _, number := range numbers {
			touched += totals[int(number-1)*width+m].count
		}
		for i, number := range numbers {
			totals[int(number-1)*width+m].add(measure.Function, t.waiting[i*width+m])
		}
		t.touched = touched
	}
	t.totals, t.waiting = totals, t.waiting[:0]
}

func (t *tallier) flush() error {
	var key, value []byte
	for names, totals := t.names, t.totals; len(names) > 0; totals = totals[len(t.measures):] {
		key, names = cutCell(names)
		value = value[:0]
		for _, total := range totals[:len(t.measures)] {
			value = binary.LittleEndian.AppendUint64(binary.AppendUvarint(value, uint64(total.count)), math.Float64bits(total.value))
		}
		if err := t.sink.Add(key, value); err != nil {
			return err
		}
	}
	t.groups.Clear()
	t.names, t.totals = t.names[:0], t.totals[:0]
	return nil
}
