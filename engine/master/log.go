package master

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/tfengine/tfengine/engine/history"
	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/store/journal"
)

// log commits records in groups: what arrives during one sync goes into the
// next. Notices pass through it so that none overtakes its record.
type log struct {
	dir     string
	journal *journal.Journal
	pending *queue.Queue[commit]
	notices *queue.Queue[supervisor.Notice]
	stop    func(error)

	warm    sync.Once
	ended   chan struct{} // closed when the writer is done, or stuck for good
	endOnce sync.Once
	err     error
}

type commit struct {
	records []byte
	notices []supervisor.Notice
	durable chan struct{}
	open    bool // records are coming, so open the journal now
}

func newLog(dir string, notices *queue.Queue[supervisor.Notice], stop func(error)) *log {
	return &log{dir: dir, pending: queue.New[commit](), notices: notices, stop: stop, ended: make(chan struct{})}
}

// start returns what earlier runs recorded. A new job's journal is made only when it is needed.
func (l *log) start(resumed bool, redo []string, warn func(string)) (*history.History, error) {
	past := history.New()
	if resumed {
		opened := make(chan error, 1)
		go func() { opened <- l.open(past.Replay) }()
		var err error
		select {
		case err = <-opened:
		case <-l.ended:
			err = errors.Unwrap(l.err)
		}
		if err != nil {
			return nil, fmt.Errorf("the journal in %s is damaged or cannot be opened: %w\nTo start afresh, use tfengine run", l.dir, err)
		}
	}
	for _, name := range redo {
		before, record := len(past.Done), history.AppendRedo(nil, name)
		if err := past.Replay(record); err != nil {
			return nil, err
		}
		if len(past.Done) == before {
			warn(fmt.Sprintf("--redo: no finished task is named %q", name))
		}
		l.commit(record, nil)
	}
	go l.write()
	return past, nil
}

func (l *log) open(replay func([]byte) error) (err error) {
	if l.journal != nil {
		return nil
	}
	if err = os.MkdirAll(l.dir, 0o700); err == nil {
		l.journal, err = journal.Open(journal.Options{Dir: l.dir, Fail: l.end}, replay)
	}
	return err
}

func (l *log) commit(records []byte, notices []supervisor.Notice) {
	if len(records)+len(notices) > 0 {
		l.pending.Put(commit{records: records, notices: notices})
	}
}

// prepare opens the journal while the first tasks run.
func (l *log) prepare() { l.warm.Do(func() { l.pending.Put(commit{open: true}) }) }

func (l *log) write() {
	// Pebble panics on some failed writes.
	defer func() {
		if cause := recover(); cause != nil {
			l.end(fmt.Errorf("%v", cause))
		}
	}()
	var group []byte
	for batch := l.pending.Take(nil); len(batch) > 0; batch = l.pending.Take(batch) {
		group = group[:0]
		for _, c := range batch {
			group = append(group, c.records...)
		}
		if err := l.append(group, slices.ContainsFunc(batch, func(c commit) bool { return c.open })); err != nil {
			l.end(err)
			return
		}
		for _, c := range batch {
			if l.notices.Put(c.notices...); c.durable != nil {
				close(c.durable)
			}
		}
	}
	if l.journal == nil {
		l.end(nil)
	} else {
		l.end(l.journal.Close())
	}
}

func (l *log) append(group []byte, open bool) error {
	if len(group) == 0 && !open {
		return nil
	}
	if err := l.open(func([]byte) error { return nil }); err != nil || len(group) == 0 {
		return err
	}
	return l.journal.Append(group)
}

func (l *log) end(err error) {
	l.endOnce.Do(func() {
		if err != nil {
			l.err = fmt.Errorf("cannot write the job's journal: %w", err)
			l.stop(l.err)
		}
		close(l.ended)
	})
}

func (l *log) close() error {
	l.pending.Close()
	<-l.ended
	return l.err
}
