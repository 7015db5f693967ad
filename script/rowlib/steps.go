package rowlib

import (
	"errors"
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/lua51/pattern"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/store/files"
)

const maxCount = 1 << 53

// A step returns what takes its rows, given what takes its results.
type step = func(r *run, given spec, next rows.Push) rows.Push

var steps = map[string]operation[step]{
	"map":            {"fn", (*run).mapEach},
	"filter":         {"fn", (*run).filter},
	"flat_map":       {"fn", (*run).flatMap},
	"map_partitions": {"fn", (*run).mapAll},
	"match":          {"column pattern", (*run).match},
	"select":         {"names columns", (*run).selectColumns},
	"lookup":         {keyFields + "other other_is_left how shared", (*run).lookup},
	"words": {"column", func(r *run, given spec, next rows.Push) rows.Push {
		r.TakesBlocks = r.counts != nil && !given.Has("column") && r.followsSource
		return rows.Words(r.textColumn(given), next, r.counts)
	}},
	"limit": {"count", func(r *run, given spec, next rows.Push) rows.Push {
		return r.Limit(given.Whole("count", 0, maxCount), next)
	}},
	"unseen": {keyFields, func(r *run, given spec, next rows.Push) rows.Push {
		return r.Unseen(r.requiredKeyer(given), next)
	}},
	"leading": {keyFields + "count", func(r *run, given spec, next rows.Push) rows.Push {
		return r.Leading(given.Whole("count", 0, maxCount), r.requiredKeyer(given), next)
	}},
	"pipe":   {"program", (*run).pipe},
	"reduce": {"fn", (*run).reduce},
}

func (r *run) mapEach(given spec, next rows.Push) rows.Push {
	fn, e := function(given), r.newEncoder(next)
	item := r.itemsFor(fn, e.itemOf)
	return func(row *rows.Row) error {
		result := r.call(fn, item(row))
		if result == lua.LNil {
			r.check(errors.New("map's function returned nil; to drop items use filter or flat_map"))
		}
		return e.push(result)
	}
}

func (r *run) filter(given spec, next rows.Push) rows.Push {
	fn := function(given)
	item := r.itemsFor(fn, r.item)
	return func(row *rows.Row) error {
		if lua.LVIsFalse(r.call(fn, item(row))) {
			return nil
		}
		return next(row)
	}
}

func (r *run) flatMap(given spec, next rows.Push) rows.Push {
	fn, e := function(given), r.newEmitter(next)
	item := r.itemsFor(fn, e.itemOf)
	return func(row *rows.Row) error { return e.call(fn, item(row)) }
}

// mapAll holds the rows, on disk if need be, so that the function can pull them at its own pace.
func (r *run) mapAll(given spec, next rows.Push) rows.Push {
	fn, store := function(given), records.NewStore(r.Storage)
	r.cleanups = append(r.cleanups, store.Close)
	r.AtEnd(func() error {
		held, err := store.Part(0)
		if err != nil {
			return err
		}
		reader := rows.NewReader(held)
		iterator, stop := r.iterator(func() *rows.Row {
			if key, value, ok := reader.Next(); ok {
				return reader.Row(key, value)
			}
			r.check(reader.Err())
			return nil
		})
		defer stop()
		return r.newEmitter(next).call(fn, iterator)
	})
	return rows.NewWriter(store, nil).Push
}

func (r *run) selectColumns(given spec, next rows.Push) rows.Push {
	names, columns := columnNames(given), r.columns(given, "columns", false)
	if len(names) != len(columns) {
		given.Refuse("names", "a name for each of the columns")
	}
	return rows.Select(names, columns, next)
}

// indexes spares the tasks of a stage that run in one executor from each building the same index.
var indexes files.Recall[*rows.Index]

func (r *run) lookup(given spec, next rows.Push) rows.Push {
	join, isLeft := joinOf(given, next, "inner", "left"), given.Flag("other_is_left")
	if isLeft && join.KeepLeft {
		given.Refuse("how", `"inner" if the other side is the left`)
	}
	other := r.sections(given.Get("other"))
	index, err := indexes.Get(other, int64(r.Storage.Memory/4), func() (*rows.Index, error) {
		return rows.NewIndex(rows.NewReader(inTurn(other)), files.Size(other))
	})
	r.check(err)
	return r.Lookup(join, r.requiredKeyer(given), index, isLeft)
}

// pipe writes the items to a program as lines, and at the end pushes the lines that it printed.
func (r *run) pipe(given spec, next rows.Push) rows.Push {
	stdin, wait := recordlib.NewProgram(r.L, given.Get("program")).Start()
	r.AtEnd(func() error {
		defer r.Reading(nil)
		return r.EachLine(wait(), next)
	})
	aligned, write := r.Aligned(given.Text("label")+" pipe"), r.writeLines(stdin, rows.Tabbed(r.text))
	return func(row *rows.Row) error {
		if err := aligned(row); err != nil {
			return err
		}
		return write(row)
	}
}

// reduce pushes one item at the end, if it got any.
func (r *run) reduce(given spec, next rows.Push) rows.Push {
	fn := function(given)
	var total lua.LValue
	r.AtEnd(func() error {
		if total == nil {
			return nil
		}
		return r.newEncoder(next).push(total)
	})
	return func(row *rows.Row) error {
		if total == nil {
			total = r.item(row)
		} else if total = r.call(fn, total, r.item(row)); total == lua.LNil {
			r.check(errors.New("reduce's function returned nil; it must return the combined item"))
		}
		return nil
	}
}

// match pushes what string.gmatch would give, with several captures as a list.
func (r *run) match(given spec, next rows.Push) rows.Push {
	p := pattern.Compile(given.Text("pattern"))
	if p.Unfinished != 0 {
		given.Refuse("pattern", "a pattern whose captures are all closed")
	}
	out := rows.NewRow(rows.Value)
	if p.Captures > 1 {
		out = rows.NewRow(r.Shapes.List(p.Captures))
	}
	var captures pattern.Captures
	scratch := make([][]byte, len(out.Cells))
	return rows.EachText(r.textColumn(given), func(text []byte) error {
		view := unsafe.String(unsafe.SliceData(text), len(text))
		for from := 0; from <= len(text); {
			start, end, err := p.Find(view, from, &captures)
			if start < 0 || err != nil {
				return err
			}
			if p.Captures == 0 {
				captures[0] = pattern.Span{Start: start, End: end}
			}
			for i := range out.Cells {
				out.Cells[i] = captured(&scratch[i], text, captures[i])
			}
			if err := next(out); err != nil || p.Anchored {
				return err
			}
			from = max(end, start+1)
		}
		return nil
	})
}

func captured(scratch *[]byte, text []byte, span pattern.Span) []byte {
	if span.End != pattern.Position {
		return records.EncodeString(scratch, text[span.Start:span.End])
	}
	*scratch = records.AppendNumber((*scratch)[:0], float64(span.Start+1))
	return *scratch
}
