// Package columnar reads and writes Parquet files as rows. Only the columns
// that are used are decoded, a page at a time. A value that a cell cannot hold
// exactly is an error, and so is a damaged file, never a panic.
package columnar

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/store/files"
)

const valuesPerRead = 1024

// Reading says what to take from a file.
type Reading struct {
	rows.Choice
	Texts []string // columns to give as text
	// The row groups are divided into Shares runs, of which Share, from 0, is read.
	Share, Shares int
}

// safely turns a panic of the library, which trusts its input, into an error.
func safely(call func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	return call()
}

type reader struct {
	name    string
	number  int64 // of the current row, from 1
	row     *rows.Row
	columns []*column
}

func (r *reader) at(column string, err error) *formats.Error {
	return &formats.Error{File: fmt.Sprintf("%s: row %d", r.name, r.number), Column: column, Err: err}
}

// Read pushes the rows of a file.
func Read(run *rows.Run, section files.Section, reading Reading, next rows.Push) error {
	content, err := section.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	r := &reader{name: section.Name}
	var file *parquet.File
	if err := safely(func() (err error) {
		file, err = parquet.OpenFile(content, section.Length, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	}); err != nil {
		return fmt.Errorf("%s: this is not a Parquet file, or it is damaged: %w", section.Name, err)
	}
	if err := r.choose(file.Root().Columns(), reading); err != nil {
		return fmt.Errorf("%s: %w", section.Name, err)
	}
	run.Reading(r.at)
	groups := file.RowGroups()
	for i, group := range groups {
		if i*reading.Shares/len(groups) != reading.Share {
			r.number += group.NumRows()
		} else if err := r.readGroup(group, next); err != nil {
			return err
		}
		run.Progress(section.Length * int64(i+1) / int64(len(groups)))
	}
	return nil
}

func (r *reader) choose(all []*parquet.Column, reading Reading) error {
	var names []string
	for _, c := range all {
		names = append(names, c.Name())
	}
	for _, name := range slices.Concat(reading.Columns, reading.Numbers, reading.Texts) {
		if !slices.Contains(names, name) {
			return rows.UnknownColumn(name, &rows.Shape{Names: names})
		}
	}
	shape, places := reading.Shape(names)
	r.row = rows.NewRow(shape)
	for _, place := range places {
		name := names[place]
		convert, err := converterOf(all[place], slices.Contains(reading.Texts, name))
		if err != nil {
			return fmt.Errorf("column %q: %w; name the others with columns = {...}", name, err)
		}
		if slices.Contains(reading.Numbers, name) {
			convert = asNumber(convert)
		}
		r.columns = append(r.columns, &column{index: all[place].Index(), convert: convert})
	}
	return nil
}

func asNumber(convert converter) converter {
	return func(dst []byte, v *parquet.Value) ([]byte, error) {
		cell, err := convert(dst, v)
		if err != nil || records.KindOf(cell) != records.String {
			return cell, err
		}
		n, ok, err := rows.ParseCell(records.StringOf(cell))
		if !ok {
			return cell[:0], err
		}
		return records.AppendNumber(cell[:0], n), nil
	}
}

func (r *reader) readGroup(group parquet.RowGroup, next rows.Push) error {
	for _, c := range r.columns {
		c.pages, c.unread, c.values = group.ColumnChunks()[c.index].Pages(), nil, nil
		defer c.pages.Close()
	}
	for range group.NumRows() {
		r.number++
		for i, c := range r.columns {
			var err error
			if r.row.Cells[i], err = c.next(r.row.Cells[i][:0]); err != nil {
				return r.at(strconv.Quote(r.row.Names[i]), err)
			}
		}
		if err := next(r.row); err != nil {
			return err
		}
	}
	return nil
}

// A column yields the cells of one column of a row group.
type column struct {
	index   int
	convert converter
	pages   parquet.Pages
	page    parquet.Page
	values  parquet.ValueReader
	buffer  [valuesPerRead]parquet.Value
	unread  []parquet.Value
}

func (c *column) next(dst []byte) ([]byte, error) {
	for len(c.unread) == 0 {
		if err := safely(c.read); err != nil {
			return nil, fmt.Errorf("the file is damaged: %w", err)
		}
	}
	v := &c.unread[0]
	if c.unread = c.unread[1:]; v.IsNull() {
		return dst, nil
	}
	return c.convert(dst, v)
}

func (c *column) read() (err error) {
	if c.values == nil {
		if c.page != nil {
			parquet.Release(c.page)
		}
		if c.page, err = c.pages.ReadPage(); err != nil {
			return err
		}
		c.values = c.page.Values()
	}
	n, err := c.values.ReadValues(c.buffer[:])
	if c.unread = c.buffer[:n]; errors.Is(err, io.EOF) || n == 0 && err == nil {
		c.values, err = nil, nil
	}
	return err
}
