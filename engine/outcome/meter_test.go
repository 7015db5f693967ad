package outcome

import (
	"fmt"
	"strings"
	"testing"
)

func TestStatusLines(t *testing.T) {
	var m Meter
	for line := range strings.Lines("progress 0.4 some  text\r\ncount rows 3\n count rows\nmetric loss 0.5\nmetric loss .25\ncount bad x\nprogress soon\n") {
		m.Obey(line)
	}
	if got := fmt.Sprint(m.Status(), m.Counters()); got != "{0 0 0.4 some  text [{loss 0.25}]} [{rows 4}]" {
		t.Error(got)
	}
}

func FuzzStatusLine(f *testing.F) {
	f.Add("progress 0.4 text")
	f.Add("progress nan")
	f.Fuzz(func(t *testing.T, line string) {
		var m Meter
		if m.Obey(line); !(m.Status().Progress >= 0 && m.Status().Progress <= 1) {
			t.Errorf("progress %v", m.Status().Progress)
		}
	})
}
