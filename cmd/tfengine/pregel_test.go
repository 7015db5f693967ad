package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type testEdge struct {
	from, to string
	weight   int
}

// vertexID gives ids of several shapes, some of which are equal as numbers.
func vertexID(n int) string {
	return []string{"0" + strconv.Itoa(n+1), strconv.Itoa(n), strconv.Itoa(n), strconv.Itoa(n + 5_000_000)}[n%4]
}

// randomGraph has repeated edges, loops, and vertices that no edge leaves.
func randomGraph(seed uint64, vertices, count int) (edges []testEdge) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		from, to := 1+random.IntN(vertices*4/5), 1+random.IntN(vertices)
		edges = append(edges, testEdge{vertexID(from), vertexID(to), 1 + random.IntN(9)})
	}
	return edges
}

// untidyEdgeList has a byte order mark, comments, blank lines, CRLF and no last newline.
func untidyEdgeList(edges []testEdge) string {
	lines := []string{"\uFEFF# a graph", ""}
	for i, e := range edges {
		line := fmt.Sprintf([]string{"%s\t%s\t%d", " %s  %s %d # note", "%s %s %d\r\n"}[i%3], e.from, e.to, e.weight)
		if e.weight == 1 {
			line = e.from + " " + e.to
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\r\n")
}

func bothWays(edges []testEdge) []testEdge {
	all := slices.Clone(edges)
	for _, e := range edges {
		if e.from != e.to {
			all = append(all, testEdge{e.to, e.from, e.weight})
		}
	}
	return all
}

func eachVertex[V any](edges []testEdge, value func(id string) V) map[string]V {
	values := map[string]V{}
	for _, e := range edges {
		values[e.from], values[e.to] = value(e.from), value(e.to)
	}
	return values
}

func plainPageRank(edges []testEdge, isolated []string, steps int) map[string]float64 {
	ranks, degrees := eachVertex(edges, func(string) float64 { return 0 }), map[string]float64{}
	for _, id := range isolated {
		ranks[id] = 0
	}
	n := float64(len(ranks))
	for id := range ranks {
		ranks[id] = 1 / n
	}
	for _, e := range edges {
		degrees[e.from]++
	}
	for range steps {
		next, dangling := map[string]float64{}, 0.0
		for id, rank := range ranks {
			if degrees[id] == 0 {
				dangling += rank
			}
		}
		for id := range ranks {
			next[id] = 0.15/n + 0.85*dangling/n
		}
		for _, e := range edges {
			next[e.to] += 0.85 * ranks[e.from] / degrees[e.from]
		}
		ranks = next
	}
	return ranks
}

func expectRanks(box *sandbox, got map[string]string, want map[string]float64) {
	box.t.Helper()
	if len(got) != len(want) {
		box.t.Fatalf("%d vertices, want %d", len(got), len(want))
	}
	for id, rank := range want {
		if n, err := strconv.ParseFloat(got[id], 64); err != nil || !(math.Abs(n/rank-1) < 1e-11) {
			box.t.Fatalf("vertex %s has %q, want %v", id, got[id], rank)
		}
	}
}

func TestPageRankExample(t *testing.T) {
	t.Parallel()
	box, edges := newSandbox(t), randomGraph(1, 3000, 14000)
	box.write("edges.txt", untidyEdgeList(edges))
	box.write("vertices.txt", "1\nalone\n\nlöne\n")
	box.ok("run", "--cpus", "3", "pagerank", "--edges", "edges.txt", "--vertices", "vertices.txt", "--steps", "7", "--output", "a")
	expectRanks(box, readParts(box, "a"), plainPageRank(edges, []string{"alone", "löne"}, 7))
	box.ok("run", "pagerank", "--edges", "edges.txt", "--undirected", "--steps", "2", "--output", "b")
	expectRanks(box, readParts(box, "b"), plainPageRank(bothWays(edges), nil, 2))

	printed, sample := map[string]string{}, []testEdge{}
	for line := range strings.Lines(box.ok("run", "pagerank")) {
		printed[strings.Fields(line)[0]] = strings.Fields(line)[1]
	}
	for _, line := range sampleLines(box, "ferries.tsv")[1:] {
		sample = append(sample, testEdge{strings.Fields(line)[0], strings.Fields(line)[1], 1})
	}
	expectRanks(box, printed, plainPageRank(sample, nil, 20))
}

const pathsAndComponents = `
local pregel = require "pregel"
local p = params { partitions = 1, split_size = 1e6 }
local function run(job)
  job.edges, job.partitions, job.split_size = "edges.txt", p.partitions, p.split_size
  return pregel(job)
end
local function start(id) return id == "1" and 0 or math.huge end
local function relax(v, d, step)
  if d < v.value or step == 0 and v.value == 0 then
    v.value = math.min(d, v.value)
    for target, weight in v:edges() do v:send(target, v.value + weight) end
  end
  v:halt()
end
send(self(), "mine")
run { output = "folded", init = start, combine = "min", compute = function(v, d, step) relax(v, d or math.huge, step) end }
run { output = "listed", init = start, compute = function(v, all, step) relax(v, math.min(math.huge, unpack(all or {})), step) end }
run {
  output = "components", undirected = true, combine = "min",
  compute = function(v, label, step)
    if step == 0 or label < v.value then v.value = label or v.id; v:send_all(v.value) end
    v:halt()
  end,
}
-- Each vertex asks its targets, which answer by name; tables travel and combine.
run {
  output = "replies", init = function() return 0 end,
  combine = function(a, b)
    for _, x in ipairs(b) do a[#a + 1] = x end
    return a
  end,
  compute = function(v, list, step)
    if step == 0 then v:send_all { v.id } end
    for _, x in ipairs(list or {}) do
      if step == 1 then v:send(x, { v.degree }) else v.value = v.value + x end
    end
    v:halt()
  end,
}
assert(receive(0) == "mine" and receive(0) == nil)
`

func TestPregelAtAnySplitSizeAndPartitionCount(t *testing.T) {
	t.Parallel()
	for seed, layout := range [][]string{{"1", "1000000"}, {"3", "8"}, {"7", "200"}} {
		box, edges := newSandbox(t), append(randomGraph(uint64(seed), 50, 70), testEdge{"1", "2", 3})
		box.write("edges.txt", untidyEdgeList(edges))
		box.write("job.lua", pathsAndComponents)
		box.ok("run", "job.lua", "--partitions", layout[0], "--split-size", layout[1])

		distances := eachVertex(edges, func(string) float64 { return math.Inf(1) })
		labels, replies := eachVertex(edges, func(id string) string { return id }), eachVertex(edges, func(string) int { return 0 })
		distances["1"] = 0
		for _, asking := range edges {
			for _, e := range edges {
				distances[e.to] = min(distances[e.to], distances[e.from]+float64(e.weight))
				least := min(labels[e.from], labels[e.to])
				labels[e.from], labels[e.to] = least, least
				if e.from == asking.to {
					replies[asking.from]++
				}
			}
		}
		written := eachVertex(edges, func(id string) string { return strings.Replace(fmt.Sprint(distances[id]), "+Inf", "inf", 1) })
		expectParts(box, "folded", written)
		expectParts(box, "listed", written)
		expectParts(box, "components", labels)
		expectParts(box, "replies", replies)
	}
}

// The job waits in the controller after step 54 until the file "go" exists. Each task logs its worker and step.
const seventySteps = `
local log = params { log = "" }.log
require "pregel" {
  edges = "edges.txt", output = "out", partitions = 3, combine = "sum", max_steps = 70,
  init = function(id) return tonumber(id) end,
  compute = function(v, sum, step)
    if not logged then
      rawset(_G, "logged", true)
      assert(io.open(log, "a")):write(task.worker .. " " .. step .. "\n")
    end
    v.value = (v.value + (sum or 0) + step) % 1000003
    v:send_all(v.value)
  end,
  stop = function(_, step)
    if step == 54 then
      io.stderr:write "paused\n"
      while not io.open "go" do sleep(0.01) end
    end
  end,
}
`

func startSeventySteps(box *sandbox, command ...string) (job *proc, want map[string]int) {
	edges := randomGraph(5, 3600, 4500) // large enough that states and messages stay on their workers
	box.write("edges.txt", untidyEdgeList(edges))
	box.write("job.lua", seventySteps)
	job = box.start(append(command, "job.lua", "--log", box.path("log"))...)
	want = eachVertex(edges, func(id string) int { n, _ := strconv.Atoi(id); return n })
	for step, sums := 0, map[string]int{}; step < 70; step++ {
		for id := range want {
			want[id] = (want[id] + sums[id] + step) % 1000003
		}
		clear(sums)
		for _, e := range edges {
			sums[e.to] += want[e.from]
		}
	}
	job.await("paused")
	return job, want
}

func earliestStep(box *sandbox) int {
	earliest := math.MaxInt
	for line := range strings.Lines(box.read("log")) {
		step, _ := strconv.Atoi(strings.Fields(line)[1])
		earliest = min(earliest, step)
	}
	return earliest
}

func TestPregelGoesBackOnlyToItsCheckpoint(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	workers := box.startWorkers(3)
	job, want := startSeventySteps(box, on("run", workers)...)
	victim := regexp.MustCompile(`(w\d) 54\n`).FindStringSubmatch(box.read("log"))[1]
	workers[slices.IndexFunc(workers, func(w *proc) bool { return w.name == victim })].kill()
	box.check(os.RemoveAll(box.path("state-" + victim)))
	box.write("log", "")
	box.write("go", "")
	job.expect(0)
	expectParts(box, "out", want)
	if step := earliestStep(box); step < 50 || step > 54 {
		t.Fatalf("after the loss it went on from step %d, not from between the checkpoint and the loss", step)
	}
}

func TestPregelResumesWhereItWas(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	job, want := startSeventySteps(box, "run")
	job.kill()
	box.write("log", "")
	box.write("go", "")
	box.ok("resume")
	expectParts(box, "out", want)
	if step := earliestStep(box); step < 50 {
		t.Fatalf("the resumed job ran step %d again", step)
	}
}
