package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func writeSequences(box *sandbox, name string, seed uint64, count int) (sequences []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		sequence := make([]byte, 12)
		for i := range sequence {
			sequence[i] = "ACGT"[random.IntN(4)]
		}
		sequences = append(sequences, string(sequence))
	}
	box.write(name, "\uFEFF"+strings.Replace(strings.Join(sequences, "\r\n"), "\r\n", "\r\n\r\n", 2))
	return sequences
}

func mismatches(x, y string) (count int) {
	for i := range x {
		if x[i] != y[i] {
			count++
		}
	}
	return count
}

type scoredCell struct{ column, score int }

// plainMatrix writes a full matrix or, if keep is given, the cells that it returns of each row.
func plainMatrix(a, b []string, score func(x, y string) int, keep func(row int, cells []scoredCell) []scoredCell) string {
	var text strings.Builder
	for i, x := range a {
		var cells []scoredCell
		var fields []string
		for j, y := range b {
			cells, fields = append(cells, scoredCell{j + 1, score(x, y)}), append(fields, fmt.Sprint(score(x, y)))
		}
		if keep == nil {
			text.WriteString(strings.Join(fields, "\t") + "\n")
			continue
		}
		for _, cell := range keep(i+1, cells) {
			fmt.Fprintf(&text, "%d\t%d\t%d\n", i+1, cell.column, cell.score)
		}
	}
	return text.String()
}

func topCells(k, sign int, diagonal bool) func(int, []scoredCell) []scoredCell {
	return func(row int, cells []scoredCell) []scoredCell {
		cells = slices.DeleteFunc(cells, func(c scoredCell) bool { return c.column == row && !diagonal })
		slices.SortStableFunc(cells, func(x, y scoredCell) int { return sign * (y.score - x.score) })
		return cells[:k]
	}
}

func cellsFrom3To6(_ int, cells []scoredCell) []scoredCell {
	return slices.DeleteFunc(cells, func(c scoredCell) bool { return c.score < 3 || c.score > 6 })
}

func expectLines(box *sandbox, what, got, want string) {
	box.t.Helper()
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			box.t.Fatalf("%s, line %d: %.200q, want %.200q", what, i+1, gotLines[i], wantLines[i])
		}
	}
}

// The script sets the height of the blocks, which otherwise depends on timing.
const everyKindOfMatrix = `
local allpairs, height = require "allpairs", params { height = 1 }.height
remember = function() return { height = height, width = height } end
local function hamming(x, y)
  local d = 0
  for i = 1, #x do d = d + (x:byte(i) == y:byte(i) and 0 or 1) end
  return d
end
local full = allpairs { a = "a.txt", compare = "hamming", output = "measure" }
allpairs { a = "a.txt", compare = hamming, symmetric = true, output = "symmetric" }
allpairs { a = "a.txt", b = "b.txt", compare = function(x, y) return x:byte(1) - 2 * y:byte(2) end, output = "oblong" }
local near = allpairs { a = "a.txt", compare = "hamming", top = 4, diagonal = false, output = "nearest" }
allpairs { a = "a.txt", compare = hamming, symmetric = true, top = 3, output = "farthest" }
allpairs { a = "b.txt", b = "a.txt", compare = "hamming", top = 2, best = "highest", output = "oblong-top" }
allpairs { a = "a.txt", compare = "hamming", min = 3, max = 6, output = "between" }
for line in io.lines "nearest" do
  local i, j, score = line:match "(%d+)\t(%d+)\t(%d+)"
  assert(near:get(i, j) == score + 0 and full:get(i, j) == score + 0 and near:get(i, i) == nil)
end
`

func TestAllPairsAtAnyBlockSize(t *testing.T) {
	t.Parallel()
	for seed, height := range []string{"1000", "16", "47"} {
		box := newSandbox(t)
		a, b := writeSequences(box, "a.txt", uint64(seed), 49), writeSequences(box, "b.txt", 9, 21)
		box.write("job.lua", everyKindOfMatrix)
		box.ok("run", "job.lua", "--height", height)
		for name, want := range map[string]string{
			"measure":    plainMatrix(a, a, mismatches, nil),
			"symmetric":  plainMatrix(a, a, mismatches, nil),
			"oblong":     plainMatrix(a, b, func(x, y string) int { return int(x[0]) - 2*int(y[1]) }, nil),
			"nearest":    plainMatrix(a, a, mismatches, topCells(4, -1, false)),
			"farthest":   plainMatrix(a, a, mismatches, topCells(3, 1, true)),
			"oblong-top": plainMatrix(b, a, mismatches, topCells(2, 1, true)),
			"between":    plainMatrix(a, a, mismatches, cellsFrom3To6),
		} {
			expectLines(box, name+" in blocks of "+height, box.read(name), want)
		}
	}
}

func TestAllPairsExample(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	a, b := writeSequences(box, "a.txt", 1, 260), writeSequences(box, "b.txt", 2, 90)
	box.ok("run", "allpairs", "--a", "a.txt", "--b", "b.txt", "--compare", "hamming", "--output", "m.tsv")
	expectLines(box, "m.tsv", box.read("m.tsv"), plainMatrix(a, b, mismatches, nil))
	printed := box.ok("run", "allpairs", "--a", "a.txt", "--compare", "hamming", "--top", "3")
	expectLines(box, "the top", printed, plainMatrix(a, a, mismatches, topCells(3, -1, true)))
	expectLines(box, "the sample", box.ok("run", "allpairs"), "0\t3\t5\t6\t7\n3\t0\t6\t7\t7\n5\t6\t0\t4\t5\n6\t7\t4\t0\t4\n7\t7\t5\t4\t0\n")
}

// w2 stalls in its first comparison, and the others wait for that.
const stallingMatrix = `
local stalled = params { stalled = "" }.stalled
local function compare(x, y)
  if task.worker == "w2" then io.open(stalled, "w"):close(); sleep(170) end
  while not os.rename(stalled, stalled) do sleep(0.01) end
  local d = 0
  for i = 1, #x do d = d + (x:byte(i) == y:byte(i) and 0 or 1) end
  return d
end
require "allpairs" { a = "a.txt", compare = compare, symmetric = true, output = "m.tsv" }
`

func TestAllPairsSurvivesALostWorker(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	a, workers := writeSequences(box, "a.txt", 3, 31), box.startWorkers(3)
	box.write("job.lua", stallingMatrix)
	job := box.start(append(on("run", workers), "job.lua", "--stalled", box.path("stalled"))...)
	box.eventually("w2 to stall", func() bool { return box.exists("stalled") || job.hasEnded() })
	workers[1].kill()
	job.expect(0)
	expectLines(box, "m.tsv", box.read("m.tsv"), plainMatrix(a, a, mismatches, nil))
}
