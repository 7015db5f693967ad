package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// readParts returns the lines of an output directory by key, and checks that each part is sorted.
func readParts(box *sandbox, dir string) map[string]string {
	box.t.Helper()
	parts, _ := filepath.Glob(box.path(dir + "/part-*"))
	pairs := map[string]string{}
	for _, part := range parts {
		previous := ""
		for line := range strings.Lines(box.read(dir + "/" + filepath.Base(part))) {
			key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			if _, seen := pairs[key]; seen || key < previous {
				box.t.Fatalf("%s: the key %q is repeated or out of order", part, key)
			}
			pairs[key], previous = value, key
		}
	}
	return pairs
}

func expectParts[V any](box *sandbox, dir string, want map[string]V) {
	box.t.Helper()
	got := readParts(box, dir)
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if got[key] != fmt.Sprint(want[key]) {
			box.t.Fatalf("%s has %.200q for %.80q, want %.200q", dir, got[key], key, fmt.Sprint(want[key]))
		}
	}
	if len(got) != len(want) || !box.exists(dir+"/_SUCCESS") {
		box.t.Fatalf("%s has %d keys, want %d and _SUCCESS", dir, len(got), len(want))
	}
}

// writeBooks writes random text in files of several kinds, and returns the count of each word.
func writeBooks(box *sandbox, seed uint64, words int) map[string]int {
	r, counts := rand.New(rand.NewPCG(seed, 1)), map[string]int{}
	zipf := rand.NewZipf(r, 1.1, 1, 5000)
	book := func(words int, lineEnd string) string {
		var text strings.Builder
		for range words {
			n := zipf.Uint64()
			word := fmt.Sprintf("%s%x", []string{"w", "é", "\xffbad", "a-rather-long-word-"}[n%4], n)
			counts[word]++
			text.WriteString([]string{" ", " ", " ", "  ", lineEnd}[r.IntN(5)] + word)
		}
		return text.String()
	}
	box.write("books/plain.txt", book(words, "\n"))
	box.write("books/from windows.txt", "\ufeff"+book(words/4, "\r\n")+"\r\n")
	box.write("books/one line.txt", book(words/4, " "))
	box.write("books/empty.txt", "")
	for i := range 20 {
		box.write(fmt.Sprint("books/small/", i), book(10, "\n\n"))
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := zip.Write([]byte(book(words/4, "\n")))
	box.check(err)
	box.check(zip.Close())
	box.write("books/packed.txt.gz", packed.String())
	return counts
}

func TestMapReduceCountsAtAnySplitSize(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	want := writeBooks(box, 1, 4000)
	box.write("count.lua", `
		local function add(key, values, emit)
		  local n = 0
		  for value in values do n = n + value end
		  emit(key, n)
		end
		for name, job in pairs {
		  named = { reduce = "sum" },
		  tiny = { reduce = "count", split_size = 300, reducers = 3 },
		  combined = { combine = function(a, b) return a + b end, reduce = add, split_size = 5000, reducers = 3 },
		  plain = { reduce = add, split_size = 20000, reducers = 3 },
		} do
		  job.input, job.output = "books", name
		  job.map = function(line, emit) for word in line:gmatch "%S+" do emit(word, 1) end end
		  require "mapreduce" (job)
		end`)
	box.ok("run", "count.lua")
	for _, dir := range []string{"named", "tiny", "combined", "plain"} {
		expectParts(box, dir, want)
	}
	if box.read("tiny/part-00001") != box.read("plain/part-00001") {
		t.Error("a part depends on the split size")
	}
}

// stallOnW2 is shell code that holds the first reducer on w2 until the test has killed that worker.
const stallOnW2 = `if [ "$TF_WORKER" = w2 ]; then touch "$STALLED"; sleep 170; fi; until [ -e "$STALLED" ]; do sleep 0.05; done`

// runKillingW2 runs a job on three workers, and kills one after the map phase, with its outputs.
func runKillingW2(box *sandbox, args ...string) {
	box.t.Helper()
	box.env = []string{"STALLED=" + box.path("stalled"), "LC_ALL=C"}
	workers := box.startWorkers(3)
	job := box.start(append(on("run", workers), args...)...)
	box.eventually("a reducer on w2", func() bool { return box.exists("stalled") || job.hasEnded() })
	workers[1].kill()
	box.check(os.RemoveAll(box.path("state-w2")))
	job.expect(0, "w2")
}

func TestMapReduceOfCSVSurvivesALostWorker(t *testing.T) {
	t.Parallel()
	box, r := newSandbox(t), rand.New(rand.NewPCG(2, 2))
	var table strings.Builder
	rows, want := csv.NewWriter(&table), map[string]string{}
	box.check(rows.Write([]string{"note", "user", "id"}))
	for id := range 20000 {
		user, note := fmt.Sprint("user", r.IntN(300)), []string{"plain", "two\nlines", `"quoted", too`, ""}[r.IntN(4)]
		box.check(rows.Write([]string{note, user, fmt.Sprint(id)}))
		want[user] += fmt.Sprintf("%d:%d;", id, len(note))
	}
	rows.Flush()
	box.write("events.csv", table.String())
	box.write("history.lua", `
		local state = {}
		require "mapreduce" {
		  input = "events.csv", format = "csv", output = "out", split_size = 20000, reducers = 6,
		  map = function(row, emit) emit(row.user, row) end,
		  reduce = function(user, rows, emit)
		    if not state.waited then
		      state.waited = assert(os.execute [[`+stallOnW2+` ]] == 0)
		    end
		    local history = {}
		    for row in rows do history[#history + 1] = row.id .. ":" .. #row.note .. ";" end
		    emit(user, table.concat(history))
		  end,
		}`)
	runKillingW2(box, "history.lua")
	expectParts(box, "out", want)
}

func TestStreamingSurvivesALostWorker(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("awk"); err != nil {
		t.Skip("awk is missing")
	}
	box := newSandbox(t)
	want := writeBooks(box, 3, 40000)
	box.write("map.awk", `{ for (i = 1; i <= NF; i++) print $i "\t1" }`)
	box.write("sum.awk", `NR > 1 && $1 != key { print key "\t" n; n = 0 } { key = $1; n += $2 } END { print key "\t" n }`)
	runKillingW2(box, "streaming.lua", "--input", "books", "--output", "out", "--split-size", "30000", "--reducers", "6",
		"--mapper", "awk -f map.awk", "--combiner", "awk -f sum.awk", "--reducer", stallOnW2+"; awk -f sum.awk")
	expectParts(box, "out", want)
}

func TestOneKeyWithMoreValuesThanFitInMemory(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("hot.lua", `
		local padding = ("x"):rep(1000)
		local result = require "mapreduce" {
		  input = Text "one line",
		  map = function(_, emit) for i = 1, 300000 do emit("hot", i .. padding) end end,
		  reduce = function(key, values, emit)
		    local n = 0
		    for value in values do
		      n = n + 1
		      assert(value == n .. padding)
		    end
		    emit(key, n)
		  end,
		}
		print(result:pairs()())`)
	if got := box.startPlain("run", "--cpus", "1", "--memory", "128MB", "hot.lua").expect(0); got != "hot\t300000\n" {
		t.Errorf("got %q", got)
	}
}
