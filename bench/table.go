package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

type result struct {
	workload, program string
	count             int
	unit              string
	seconds           float64
	warm              bool
	memory            int // peak bytes; tfengine only
}

func (r result) rate() float64 { return float64(r.count) / r.seconds }

// printTable expects tfengine's result before those of its peers, and theirs before its variants'.
func printTable(w io.Writer, results []result) {
	fmt.Fprintln(w, "| Workload | Program | Size | Timed | Seconds | Per second | tfengine's speed-up | Peak memory |")
	fmt.Fprintln(w, "|---|---|--:|---|--:|--:|--:|--:|")
	var engine result
	fastestPeer := map[string]float64{}
	for _, r := range results {
		timed, speedUp, memory := "process", "", ""
		if r.warm {
			timed = "job alone"
		}
		if r.program == engineName {
			engine = r
		} else if r.program == clusterName {
			speedUp = fmt.Sprintf("(%.2fx the local time)", r.seconds/engine.seconds)
		} else if strings.HasPrefix(r.program, variantPrefix) {
			if rate := fastestPeer[r.workload]; rate > 0 {
				speedUp = fmt.Sprintf("%.2fx the fastest peer", r.rate()/rate)
			}
		} else if fastestPeer[r.workload] = max(fastestPeer[r.workload], r.rate()); engine.workload == r.workload {
			speedUp = fmt.Sprintf("%.2fx", engine.rate()/r.rate())
		}
		if r.memory > 0 {
			memory = humanize.Bytes(uint64(r.memory))
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %.3f | %s | %s | %s |\n", r.workload, r.program,
			amount(float64(r.count), r.unit), timed, r.seconds, amount(r.rate(), r.unit), speedUp, memory)
	}
}

func amount(count float64, unit string) string {
	switch {
	case unit == "bytes":
		return humanize.Bytes(uint64(count))
	case count < 10:
		return fmt.Sprintf("%.2g %s", count, unit)
	}
	return humanize.Comma(int64(math.Round(count))) + " " + unit
}
