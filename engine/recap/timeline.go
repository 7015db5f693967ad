package recap

import (
	"iter"
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/store/jobs"
)

const (
	mostRows    = 96
	mostColumns = 1000
	// A straggler takes stragglerFactor times the mean of its stage's other tasks, and stragglerMargin more.
	stragglerFactor = 3
	stragglerMargin = 250 * time.Millisecond
)

// Mark is what a timeline points out about an attempt. Where attempts share a cell, the highest shows.
type Mark uint8

// The marks.
const (
	Plain Mark = iota
	Running
	Dropped
	Retry
	Straggler
	Failed
)

// MarshalText implements encoding.TextMarshaler.
func (m Mark) MarshalText() ([]byte, error) {
	return []byte([...]string{"done", "running", "dropped", "retry", "straggler", "failed"}[m]), nil
}

// Timeline is a period of a run, drawn on a grid.
type Timeline struct {
	From    float64 `json:"from"`
	To      float64 `json:"to"`
	Columns int     `json:"columns"`
	Rows    []Row   `json:"rows"`
}

// Row is one or more lanes, the first of which belongs to Worker.
type Row struct {
	Worker string `json:"worker"`
	Bars   []Bar  `json:"bars"`
}

// Bar is one attempt, or Count short ones by the example of one.
type Bar struct {
	Column  int     `json:"column"`
	Width   int     `json:"width"`
	Count   int     `json:"count"`
	Mark    Mark    `json:"mark"`
	Stage   int     `json:"stage"` // from 0
	Task    int     `json:"task"`
	Number  int     `json:"attempt"`
	Seconds float64 `json:"seconds"`
}

// allSpans gives the attempts that have ended, and then the others as they stand.
func (r *Run) allSpans() iter.Seq[*span] {
	return func(yield func(*span) bool) {
		for i := range r.spans {
			if !yield(&r.spans[i]) {
				return
			}
		}
		now := r.elapsed()
		for _, open := range r.open {
			if open.end = max(now, open.start); !yield(&open.span) {
				return
			}
		}
	}
}

func (r *Run) mark(s *span) Mark {
	switch outcome := activity.Outcome(s.outcome); {
	case outcome == activity.Failed || outcome == activity.Lost:
		return Failed
	case r.straggles(s):
		return Straggler
	case outcome == activity.Dropped || outcome == activity.Unfinished && r.job.State != jobs.Running:
		return Dropped
	case s.number > 1:
		return Retry
	case outcome == activity.Unfinished:
		return Running
	}
	return Plain
}

func (r *Run) straggles(s *span) bool {
	if s.end-s.start < stragglerMargin {
		return false
	}
	stage, took := r.stage(int(s.task)), (s.end - s.start).Seconds()
	seconds, others := stage.Seconds, stage.timed
	if activity.Outcome(s.outcome) == activity.Done {
		seconds, others = seconds-took, others-1
	}
	return others >= 2 && took > stragglerFactor*seconds/float64(others)+stragglerMargin.Seconds()
}

type cell struct {
	span   *span
	starts int32
	mark   Mark
}

// Timeline draws what has been read of a period. If that is empty, it draws the whole run.
func (r *Run) Timeline(from, to time.Duration, columns int) *Timeline {
	if from < 0 || to <= from {
		from, to = 0, max(r.elapsed(), time.Millisecond)
	}
	columns = min(max(columns, 1), mostColumns)
	timeline := &Timeline{From: from.Seconds(), To: to.Seconds(), Columns: columns}
	rowOf := r.layRows(timeline)
	cells, scale := make([]cell, len(timeline.Rows)*columns), float64(columns)/float64(to-from)
	column := func(at time.Duration) int { return min(int(float64(max(at-from, 0))*scale), columns-1) }
	for s := range r.allSpans() {
		if s.end < from || s.start > to {
			continue
		}
		row, mark := cells[rowOf[s.worker][s.lane]*columns:], r.mark(s)
		first := column(s.start)
		row[first].starts++
		for i := range row[first:max(column(s.end), first+1)] {
			if c := &row[first+i]; c.span == nil || mark > c.mark || mark == c.mark && s.end-s.start > c.span.end-c.span.start {
				c.span, c.mark = s, mark
			}
		}
	}
	for i := range timeline.Rows {
		timeline.Rows[i].Bars = r.bars(cells[i*columns:(i+1)*columns], time.Duration(2/scale))
	}
	return timeline
}

// layRows adds the rows, and returns the row of each worker's lanes. Where there are many, lanes share a row.
func (r *Run) layRows(timeline *Timeline) (rowOf [][]int) {
	lanes, seen := 0, 0
	for _, w := range r.workers {
		lanes += max(len(w.lanes), 1)
	}
	timeline.Rows, rowOf = []Row{}, make([][]int, len(r.workers))
	for _, w := range r.workersByName() {
		rows := make([]int, max(len(w.lanes), 1))
		for lane := range rows {
			if rows[lane], seen = seen*min(lanes, mostRows)/lanes, seen+1; rows[lane] == len(timeline.Rows) {
				timeline.Rows = append(timeline.Rows, Row{Worker: w.Name})
			}
		}
		rowOf[w.place] = rows
	}
	return rowOf
}

// bars joins the cells of one attempt, and those of like attempts that are too short to tell apart.
func (r *Run) bars(cells []cell, short time.Duration) []Bar {
	bars := []Bar{}
	isShort := func(s *span) bool { return s.end-s.start < short }
	var previous cell
	for i, c := range cells {
		if s := c.span; s != nil {
			stage, count := int(r.stageOf[s.task]-1), 1
			if isShort(s) {
				count = int(c.starts)
			}
			switch last := len(bars) - 1; {
			case s == previous.span:
				bars[last].Width++
			case previous.span != nil && isShort(s) && isShort(previous.span) && c.mark == previous.mark && bars[last].Stage == stage:
				bars[last].Width, bars[last].Count = bars[last].Width+1, bars[last].Count+count
			default:
				bars = append(bars, Bar{i, 1, max(count, 1), c.mark, stage, int(s.task), int(s.number), (s.end - s.start).Seconds()})
			}
		}
		previous = c
	}
	return bars
}
