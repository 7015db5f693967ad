package rowlib

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/recordlib"
)

// column reads a name, a position or a function. A function's list is a list key if asKey is set.
func (r *run) column(label string, from lua.LValue, asKey bool) *rows.Column {
	switch from := from.(type) {
	case lua.LString:
		return r.Column(label, string(from))
	case lua.LNumber:
		return r.Column(label, strconv.FormatFloat(float64(from), 'f', -1, 64))
	case *lua.LFunction:
		column := r.Column(label, "key")
		var cell []byte
		item := r.itemsFor(from, r.item)
		column.Compute = func(row *rows.Row) []byte {
			switch value := r.call(from, item(row)); {
			case value == lua.LNil || jsonlib.IsNull(value):
				return nil
			case asKey:
				cell = recordlib.AppendKey(r.L, cell[:0], value)
			default:
				cell = recordlib.AppendValue(r.L, cell[:0], value)
			}
			return cell
		}
		return column
	default:
		r.check(errors.New("a column is given by its name, its position or a function, not by a " + from.Type().String()))
		return nil
	}
}

// textColumn reads the field `column`, by default the item itself.
func (r *run) textColumn(given spec) *rows.Column {
	if !given.Has("column") {
		return r.Column(given.Text("label"), "value")
	}
	return r.column(given.Text("label"), given.Get("column"), false)
}

// columns reads a list whose items are columns, or tables { from = column, descending = true }.
func (r *run) columns(given spec, field string, asKey bool) (columns []*rows.Column) {
	for _, from := range given.List(field) {
		descending := false
		if from.Type() == lua.LTTable {
			item := recordlib.OptionsOf(r.L, from, "from", "descending")
			from, descending = item.Get("from"), item.Flag("descending")
		}
		column := r.column(given.Text("label"), from, asKey)
		column.Descending, columns = descending || given.Flag("descending"), append(columns, column)
	}
	return columns
}

const keyFields = "key order match descending "

// keyer reads the key of a step. It returns nil if there is none.
func (r *run) keyer(given spec) rows.Keyer {
	label := given.Text("label")
	switch {
	case !given.Has("key"):
		return nil
	case given.Get("key").Type() == lua.LTTable:
	case given.Choice("key", "whole", "identity") == "whole":
		return r.Whole(label, given.Flag("descending"))
	default:
		return rows.Identity(r.text)
	}
	key := r.Key(cmp.Or(given.Text("match"), label), r.columns(given, "key", true))
	if key.NilMatchesNothing = given.Has("match"); !given.Has("order") {
		return key.Of
	}
	return rows.Ordered(key.Of, r.Key(label+" order", r.columns(given, "order", true)).Of)
}

// keysByItem reports whether a step's key is the plain item as it is.
func keysByItem(given spec) bool {
	if given.Get("key").Type() != lua.LTTable || given.Has("order") || given.Flag("descending") {
		return false
	}
	return slices.Equal(given.List("key"), []lua.LValue{lua.LString("value")})
}

func (r *run) requiredKeyer(given spec) rows.Keyer {
	if !given.Has("key") {
		given.Refuse("key", "a list of columns")
	}
	return r.keyer(given)
}

// measures reads a list of { op = "sum", from = column }.
func (r *run) measures(given spec) (measures []rows.Measure) {
	for _, item := range given.List("measures") {
		o := recordlib.OptionsOf(r.L, item, "op", "from")
		m := rows.Measure{Function: rows.Function(slices.Index(rows.FunctionNames, o.Choice("op", rows.FunctionNames...)))}
		if o.Has("from") || m.Function != rows.Count {
			m.Column = r.column(given.Text("label"), o.Get("from"), false)
		}
		measures = append(measures, m)
	}
	return measures
}

func joinOf(given spec, next rows.Push, hows ...string) *rows.Join {
	how := given.Choice("how", hows...)
	return &rows.Join{KeepLeft: how != "inner", KeepRight: how == "outer", Shared: given.Texts("shared"), Next: next}
}

// columnNames reads the field `names`, which may hold none twice.
func columnNames(given spec) []string {
	names := given.Texts("names")
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		recordlib.Check(given.L, fmt.Errorf("the columns %q must have different names", names))
	}
	return names
}
