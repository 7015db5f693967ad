package worker

import (
	"sync"
	"time"

	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/engine/wire"
)

const feedEvery = 250 * time.Millisecond

// relay sends what a program prints to the master, now and then and when end is called.
func (f *focus) relay(feed *outcome.Feed) (end func()) {
	deliver := func(printed wire.Printed) { f.session.reportPrinted([]wire.Printed{printed}) }
	var mu sync.Mutex
	var timer *time.Timer // nil once it has ended
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(feedEvery, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			feed.Send(f.Attempt, false, deliver)
			timer.Reset(feedEvery)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
		feed.Send(f.Attempt, true, deliver)
	}
}

func (s *session) reportPrinted(printed []wire.Printed) {
	if len(printed) > 0 {
		s.link.SendSoon(&wire.Report{Printed: printed})
	}
}
