// Package progress words a job's progress: a bar for each stage, or one plain
// line. The bars and their columns are mpb's. Putting them on the screen is left
// to the caller, who must be able to take them away before each thing that the
// script prints, without holding that back until the next refresh.
package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/tfengine/tfengine/engine/supervisor"
)

const (
	mostBars                = 10
	widestName              = 24
	narrowestBar, widestBar = 7, 32
	green, red, cyan, plain = "\x1b[32m", "\x1b[31m", "\x1b[36m", "\x1b[0m"
)

// Screen is where bars go.
type Screen struct {
	Width, Height int
	Color         bool
	Clean         func(name string) string // makes a stage's name safe to show on one line
}

func ended(stage supervisor.Stage) int { return stage.Done + stage.Failed }

func isOver(stage supervisor.Stage) bool { return ended(stage) == stage.Sent }

func comma(n int) string { return humanize.Comma(int64(n)) }

func headline(p supervisor.Progress) string {
	done, sent := 0, 0
	for _, stage := range p.Stages {
		done, sent = done+ended(stage), sent+stage.Sent
	}
	return fmt.Sprintf("%s: %s of %s tasks on %s", p.Now.Round(time.Second), comma(done), comma(sent), english.Plural(p.Workers, "worker", ""))
}

// Line is for a stream that is not a terminal.
func Line(p supervisor.Progress) string {
	line := headline(p)
	for _, stage := range p.Stages {
		if !isOver(stage) && len(line) < 120 {
			line += fmt.Sprintf(", %s %d/%d", stage.Name, ended(stage), stage.Sent)
		}
	}
	return line
}

// Bars returns lines that fit the screen.
func (s Screen) Bars(p supervisor.Progress) []string {
	stages := choose(p.Stages, max(min(mostBars, s.Height-2), 0))
	nameWidth, countWidth, noteWidth := 0, 0, 0
	names, counts, notes := make([]string, len(stages)), make([]string, len(stages)), make([]string, len(stages))
	for i, stage := range stages {
		names[i] = runewidth.Truncate(s.Clean(stage.Name), min(widestName, s.Width/4), "~")
		counts[i], notes[i] = comma(ended(stage))+"/"+comma(stage.Sent), note(stage, p.Now)
		nameWidth, countWidth, noteWidth = max(nameWidth, runewidth.StringWidth(names[i])), max(countWidth, len(counts[i])), max(noteWidth, len(notes[i]))
	}
	barWidth := min(max(s.Width-nameWidth-countWidth-noteWidth-5, narrowestBar), widestBar)
	var lines []string
	for i, stage := range stages {
		name, _ := decor.Name(names[i], decor.WC{W: nameWidth, C: decor.DindentRight}).Decor(decor.Statistics{})
		count, _ := decor.Name(counts[i], decor.WC{W: countWidth}).Decor(decor.Statistics{})
		rest := runewidth.Truncate(count+"  "+notes[i], max(s.Width-nameWidth-barWidth-3, 0), "")
		lines = append(lines, name+" "+s.bar(stage, barWidth)+" "+rest)
	}
	last := headline(p)
	if hidden := len(p.Stages) - len(stages); hidden > 0 {
		last += ", " + english.Plural(hidden, "more stage", "")
	}
	return append(lines, runewidth.Truncate(last, s.Width-1, ""))
}

// choose prefers the stages that are under way, and then the latest.
func choose(stages []supervisor.Stage, most int) []supervisor.Stage {
	spare := len(stages) - most
	stages = slices.DeleteFunc(slices.Clone(stages), func(stage supervisor.Stage) bool {
		drop := spare > 0 && isOver(stage)
		if drop {
			spare--
		}
		return drop
	})
	return stages[:min(len(stages), most)]
}

func (s Screen) bar(stage supervisor.Stage, width int) string {
	style, color := mpb.BarStyle(), cyan
	if stage.Failed > 0 {
		color = red
	} else if isOver(stage) {
		color = green
	}
	if s.Color {
		paint := func(text string) string { return color + text + plain }
		style = style.FillerMeta(paint).TipMeta(paint)
	}
	var bar strings.Builder
	state := decor.Statistics{AvailableWidth: width, Total: int64(stage.Sent), Current: int64(ended(stage)), Completed: isOver(stage)}
	_ = style.Build().Fill(&bar, state) // a Builder takes everything
	return bar.String()
}

// note gives the rate and the time left, which leave reused results out, and what went wrong.
func note(stage supervisor.Stage, now time.Duration) string {
	var parts []string
	if isOver(stage) {
		now = stage.Latest
	}
	if ran, took := ended(stage)-stage.Reused, now-stage.Began; ran > 0 && took > 0 && stage.Began > 0 {
		rate := float64(ran) / took.Seconds()
		if parts = append(parts, perTime(rate)); !isOver(stage) {
			left := time.Duration(float64(stage.Sent-ended(stage)) / rate * float64(time.Second))
			parts = append(parts, max(left.Round(time.Second), time.Second).String()+" left")
		}
	}
	if stage.Failed > 0 {
		parts = append(parts, comma(stage.Failed)+" failed")
	}
	if stage.Repeated > 0 {
		parts = append(parts, english.Plural(stage.Repeated, "retry", "retries"))
	}
	if stage.Reused > 0 {
		parts = append(parts, comma(stage.Reused)+" reused")
	}
	return strings.Join(parts, ", ")
}

func perTime(perSecond float64) string {
	switch {
	case perSecond >= 100:
		return comma(int(perSecond)) + "/s"
	case perSecond >= 1:
		return fmt.Sprintf("%.1f/s", perSecond)
	case perSecond*60 >= 1:
		return fmt.Sprintf("%.1f/min", perSecond*60)
	}
	return fmt.Sprintf("%.1f/h", perSecond*3600)
}
