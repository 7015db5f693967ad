package rows

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfengine/tfengine/engine/records"
)

// rightSuffix is added to the name of a right column that the left row has too.
const rightSuffix = "_right"

// Join makes one row of a left and a right one: the left columns, then the right ones.
type Join struct {
	// KeepLeft and KeepRight keep the rows of that side that match nothing.
	KeepLeft, KeepRight bool
	// Shared names the key columns that both sides have. Each appears once.
	Shared []string
	Next   Push

	left, right *Shape
	layout      *layout
	layouts     map[[2]*Shape]*layout
}

type layout struct {
	row    *Row
	places []int // of the right cells in row
}

func (j *Join) push(left, right *Row) error {
	if left.Shape != j.left || right.Shape != j.right {
		j.arrange(left.Shape, right.Shape)
	}
	cells := j.layout.row.Cells
	copy(cells, left.Cells)
	for i, place := range j.layout.places {
		if place >= len(left.Cells) || len(cells[place]) == 0 {
			cells[place] = right.Cells[i]
		}
	}
	return j.Next(j.layout.row)
}

func (j *Join) arrange(left, right *Shape) {
	if j.layouts == nil || len(j.layouts) == maxCachedShapes {
		j.layouts = map[[2]*Shape]*layout{}
	}
	if j.left, j.right, j.layout = left, right, j.layouts[[2]*Shape{left, right}]; j.layout != nil {
		return
	}
	form := max(Strict, joinedForm(left), joinedForm(right))
	shape := &Shape{Form: form, Names: slices.Clone(left.Names), Unread: slices.Concat(left.Unread, right.Unread)}
	j.layout = &layout{}
	for _, name := range right.Names {
		place := slices.Index(left.Names, name)
		if place < 0 || !slices.Contains(j.Shared, name) {
			for taken := place >= 0; taken; taken = slices.Contains(shape.Names, name) || slices.Contains(right.Names, name) {
				name += rightSuffix
			}
			place, shape.Names = len(shape.Names), append(shape.Names, name)
		}
		j.layout.places = append(j.layout.places, place)
	}
	j.layout.row, j.layouts[[2]*Shape{left, right}] = NewRow(shape), j.layout
}

func joinedForm(side *Shape) Form {
	if side.Form == List {
		return Loose
	}
	return side.Form
}

// absent returns the row of nils that stands for a missing match among r's rows.
func (r *Reader) absent() *Row {
	if r.first == nil {
		return NewRow(&Shape{Form: Padded})
	}
	return NewRow(r.first)
}

// A side is one sorted input of a join.
type side struct {
	*Reader
	groups *records.Groups
	live   bool
}

func newSide(r *Reader) *side {
	s := &side{Reader: r, groups: records.NewGroups(r)}
	s.advance()
	return s
}

func (s *side) advance() { _, s.live = s.groups.NextKey() }

// each visits the rows of the current key, and moves on.
func (s *side) each(wanted bool, visit Push) error {
	for value, ok := s.groups.NextValue(); ok && wanted; value, ok = s.groups.NextValue() {
		if err := visit(s.Row(s.groups.Key(), value)); err != nil {
			return err
		}
	}
	s.advance()
	return s.Err()
}

// Merge joins two inputs that are in key order. An empty key matches nothing.
func (r *Run) Merge(j *Join, leftRows, rightRows *Reader) (err error) {
	left, right := newSide(leftRows), newSide(rightRows)
	noLeft, noRight := left.absent(), right.absent()
	matches := &held{storage: r.Storage}
	defer matches.reset()
	for err == nil && (left.live || right.live) {
		order := bytes.Compare(left.groups.Key(), right.groups.Key())
		switch {
		case !right.live || left.live && (order < 0 || len(left.groups.Key()) == 0):
			err = left.each(j.KeepLeft, func(row *Row) error { return j.push(row, noRight) })
		case !left.live || order > 0:
			err = right.each(j.KeepRight, func(row *Row) error { return j.push(noLeft, row) })
		default:
			err = j.cross(left, right, matches)
		}
	}
	for _, failure := range []error{err, left.Err(), right.Err()} {
		if failure != nil {
			return failure
		}
	}
	return nil
}

// cross pairs each left row of the current key with each right one.
func (j *Join) cross(left, right *side, matches *held) error {
	matches.reset()
	for value, ok := right.groups.NextValue(); ok; value, ok = right.groups.NextValue() {
		if err := matches.add(value); err != nil {
			return err
		}
	}
	err := left.each(true, func(row *Row) error {
		return matches.each(func(value []byte) error { return j.push(row, right.Row(right.groups.Key(), value)) })
	})
	right.advance()
	return err
}

// held keeps values that are read many times, on disk if they are too many.
type held struct {
	storage records.Options
	values  []byte
	more    *records.Store
}

func (h *held) reset() {
	if h.more != nil {
		h.more.Close()
	}
	h.values, h.more = h.values[:0], nil
}

func (h *held) add(value []byte) error {
	const small = 1 << 20
	if len(h.values) < small {
		h.values = appendCell(h.values, value)
		return nil
	}
	if h.more == nil {
		h.more = records.NewStore(h.storage)
	}
	return h.more.Add(nil, value)
}

func (h *held) each(visit func(value []byte) error) error {
	for rest := h.values; len(rest) > 0; {
		var value []byte
		value, rest = cutCell(rest)
		if err := visit(value); err != nil {
			return err
		}
	}
	if h.more == nil {
		return nil
	}
	more, err := h.more.Part(0)
	if err != nil {
		return err
	}
	for _, value, ok := more.Next(); ok; _, value, ok = more.Next() {
		if err := visit(value); err != nil {
			return err
		}
	}
	return more.Err()
}

// BeforeJoin returns the names that a joined row's column may have had on its side, and the names that decide that.
func BeforeJoin(name string) []string {
	if before, ok := strings.CutSuffix(name, rightSuffix); ok {
		return append(BeforeJoin(before), name)
	}
	return []string{name}
}
