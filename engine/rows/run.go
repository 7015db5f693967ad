package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
)

// ErrEnough stops a source whose further rows are not wanted. It is no failure.
var ErrEnough = errors.New("enough rows")

// A Run is one pass of rows from a source through steps. Build the steps from
// the last to the first, push the rows, then call Finish.
type Run struct {
	*Report
	Shapes Shapes
	// Skipped counts the bad records that were passed over.
	Skipped int64
	// Storage gives the memory and the spill folder of each step that holds rows.
	Storage records.Options
	// Progress is told now and then how many bytes of a piece have been read.
	Progress func(bytes int64)
	// TakesBlocks says that the first step makes the same of many lines in one item as of each alone.
	TakesBlocks bool

	flushes []func() error
	// at places an error at the row being pushed. It is nil while that is not the source's current row.
	at func(column string, err error) *formats.Error
}

// NewRun returns a run whose steps use storage.
func NewRun(storage records.Options) *Run {
	return &Run{Report: NewReport(), Storage: storage, Progress: func(int64) {}}
}

// AtEnd has flush called after the last row, once the steps before it have flushed.
func (r *Run) AtEnd(flush func() error) { r.flushes = append(r.flushes, flush) }

// Finish takes the source's result and flushes the steps.
func (r *Run) Finish(err error) error {
	r.at = nil
	for _, flush := range slices.Backward(r.flushes) {
		if err != nil && err != ErrEnough {
			return err
		}
		err = flush()
	}
	if err == ErrEnough {
		return nil
	}
	return err
}

// Place names the file and line of the row being pushed, or is "" if they are not known.
func (r *Run) Place() string {
	if r.at == nil {
		return ""
	}
	return r.at("", nil).Place()
}

// Reading says how to place errors from now on. A source calls it for each file.
func (r *Run) Reading(at func(column string, err error) *formats.Error) { r.at = at }

// fault returns an error about a column of the row being pushed. Its text starts with the cell.
func (r *Run) fault(column string, err error) error {
	if r.at != nil {
		return r.at(strconv.Quote(column), err)
	}
	return fmt.Errorf("%s%w", faultPrefix(column), err)
}

func faultPrefix(column string) string { return fmt.Sprintf("in column %q, ", column) }
