package outcome

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/engine/wire"
)

// mostMeasures bounds the names of counters, and of metrics, in one task.
const mostMeasures = 10_000

// Meter holds a task's progress, metrics and counters. It is safe for concurrent use.
type Meter struct {
	mu       sync.Mutex
	progress float64
	text     string
	metrics  measures
	counters measures
}

type measures struct {
	list  []wire.Measure
	index map[string]int
}

func (m *measures) at(name string) *float64 {
	i, ok := m.index[name]
	if !ok {
		if m.index == nil {
			m.index = map[string]int{}
		}
		if len(m.list) >= mostMeasures && name != "other" {
			return m.at("other")
		}
		name = strings.Clone(name)
		i, m.index[name], m.list = len(m.list), len(m.list), append(m.list, wire.Measure{Name: name})
	}
	return &m.list[i].Value
}

// Progress records how far the task has come. A negative fraction changes only the text.
func (m *Meter) Progress(fraction float64, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.text = text; fraction >= 0 {
		m.progress = min(fraction, 1)
	}
}

// Count adds to a counter.
func (m *Meter) Count(name string, n float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*m.counters.at(name) += n
}

// Metric sets a metric.
func (m *Meter) Metric(name string, value float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*m.metrics.at(name) = value
}

// Obey applies a line from the status pipe, and ignores one that it does not understand.
func (m *Meter) Obey(line string) {
	verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	first, rest, _ := strings.Cut(strings.TrimSpace(rest), " ")
	rest = strings.TrimSpace(rest)
	if fraction, err := strconv.ParseFloat(first, 64); err == nil && verb == "progress" {
		m.Progress(fraction, rest)
	}
	if verb == "count" && rest == "" {
		rest = "1"
	}
	switch value, err := strconv.ParseFloat(rest, 64); {
	case err != nil || first == "":
	case verb == "count":
		m.Count(first, value)
	case verb == "metric":
		m.Metric(first, value)
	}
}

// Status returns the progress and metrics so far.
func (m *Meter) Status() wire.Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return wire.Status{Progress: m.progress, Text: m.text, Metrics: slices.Clone(m.metrics.list)}
}

// Counters returns the counters so far.
func (m *Meter) Counters() []wire.Measure {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.counters.list)
}

const tailSize = 4 << 10

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(len(p)-tailSize-1, 0):]...)
	if extra := len(t.kept) - tailSize; extra > 0 {
		t.kept, t.cut = t.kept[:copy(t.kept, t.kept[extra:])], true
	}
	return len(p), nil
}

// String returns the end, from the start of a line if it holds one.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, rest, ok := bytes.Cut(t.kept, []byte("\n")); t.cut && ok && len(rest) > 0 {
		return string(rest)
	}
	return string(t.kept)
}
