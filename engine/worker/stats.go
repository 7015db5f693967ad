package worker

import "github.com/tfengine/tfengine/engine/wire"

// Stats is what a worker is doing, and has done since it started.
type Stats struct {
	Offered, Used wire.Resources
	Jobs, Queued  int
	Done, Failed  int     // attempts
	Seconds       float64 // that those ran for
	Fetched       int64   // bytes
}

// Stats returns the present figures.
func (w *Worker) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	stats := w.totals
	stats.Offered, stats.Used, stats.Jobs = w.config.Info.Resources, w.config.Info.Plus(-1, w.free), len(w.sessions)
	for _, s := range w.sessions {
		stats.Queued += s.queue.Len()
	}
	return stats
}

func (s *Stats) count(result *wire.Result) {
	if s.Seconds += result.Seconds; result.Failure == nil {
		s.Done++
	} else {
		s.Failed++
	}
}

// reportCopies passes on what the session's depot has fetched.
func (s *session) reportCopies(report wire.Report) {
	s.worker.mu.Lock()
	s.worker.totals.Fetched += report.Fetched
	s.worker.mu.Unlock()
	s.link.Send(&report)
}
