package main

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type sale struct {
	id             int
	customer, note string
	amount         int
}

type customer struct {
	Customer *string `json:"customer"`
	Segment  string  `json:"segment"`
}

// writeShop writes sales as CSV files whose columns differ in order, and customers, some repeated, as JSON Lines.
func writeShop(box *sandbox, seed uint64, n int) (sales []sale, customers []customer) {
	r := rand.New(rand.NewPCG(seed, 5))
	name := func() string {
		i := r.IntN(n / 4)
		return fmt.Sprintf("%s%d", []string{"", "0", "é\x00", "a rather long name, with \"marks\" "}[i%4], i)
	}
	for _, file := range []string{"a", "b"} {
		var text strings.Builder
		w := csv.NewWriter(&text)
		write := func(fields ...string) {
			if file == "b" {
				slices.Reverse(fields)
			}
			box.check(w.Write(fields))
		}
		write("id", "customer", "note", "amount")
		for range n / 2 {
			s := sale{len(sales), name(), []string{"plain", "two\nlines", `"quoted", too`, ""}[r.IntN(4)], r.IntN(200) - 50}
			sales = append(sales, s)
			write(strconv.Itoa(s.id), s.customer, s.note, strconv.Itoa(s.amount))
		}
		w.Flush()
		box.write("sales/"+file+".csv", text.String())
	}
	var lines strings.Builder
	for i := range n / 4 {
		c := customer{new(name()), fmt.Sprint("segment", r.IntN(7))}
		if i%50 == 0 {
			c.Customer = nil
		}
		customers = append(customers, c)
		box.check(json.NewEncoder(&lines).Encode(c))
	}
	box.write("customers.jsonl", lines.String())
	return sales, customers
}

// shopScript passes the joined rows through `stall`, which is Lua that may hold a task up.
func shopScript(stall string) string {
	return `
		local flow, size = require "dataflow", params({ size = 0 }).size
		local sales = flow.csv("sales", { split_size = size, types = { id = "number" } })
		local customers = flow.jsonl("customers.jsonl", { split_size = size })
		local state = {}
		local function stall() ` + stall + ` return true end
		for name, options in pairs {
		  outer = { how = "outer", partitions = 6 }, inner = {}, left = { how = "left" }, merged = { partitions = 3 },
		} do
		  sales:join(customers, "customer", options):filter(stall):group_by("segment", { partitions = 2 }):aggregate {
		    rows = flow.count(), total = flow.sum "amount", least = flow.min "id", most = flow.max "amount",
		  }:sort("segment"):save(name .. ".tsv")
		end
		local function amount(row) return tonumber(row.amount) end
		sales:sort(flow.desc(amount), "note", { partitions = 4 }):select("id", "customer", "note"):save "sorted.csv"
		sales:top(25, amount):select("id"):save "top.txt"
		sales:distinct("customer", { partitions = 3 }):sort("id"):select("id"):save "first.txt"
		sales:group_by("customer", { partitions = 3 }):map_groups(function(_, rows, emit)
		  local ids = {}
		  for row in rows do ids[#ids + 1] = row.id end
		  emit(table.concat(ids, " "))
		end, { order = amount }):sort():save "histories.txt"`
}

// segmentTotals is the script's join and aggregate, by nested loops.
func segmentTotals(sales []sale, customers []customer, how string) string {
	groups, matched := map[string][]*sale{}, make([]bool, len(customers))
	for i, s := range sales {
		found := false
		for j, c := range customers {
			if c.Customer != nil && *c.Customer == s.customer {
				groups[c.Segment], matched[j], found = append(groups[c.Segment], &sales[i]), true, true
			}
		}
		if !found && how != "inner" {
			groups[""] = append(groups[""], &sales[i])
		}
	}
	for j, c := range customers {
		if !matched[j] && how == "outer" {
			groups[c.Segment] = append(groups[c.Segment], nil)
		}
	}
	table := "segment\trows\ttotal\tleast\tmost\n"
	for _, segment := range slices.Sorted(maps.Keys(groups)) {
		total, least, most := 0, len(sales), -1000
		for _, s := range groups[segment] {
			if s != nil {
				total, least, most = total+s.amount, min(least, s.id), max(most, s.amount)
			}
		}
		table += fmt.Sprintf("%s\t%d\t%d\t%d\t%d\n", segment, len(groups[segment]), total, least, most)
	}
	return table
}

func stably(sales []sale, compare func(a, b sale) int) []sale {
	return slices.SortedStableFunc(slices.Values(sales), compare)
}

func expectShop(box *sandbox, sales []sale, customers []customer) {
	box.t.Helper()
	want := map[string]string{"merged.tsv": segmentTotals(sales, customers, "inner")}
	for _, how := range []string{"inner", "left", "outer"} {
		want[how+".tsv"] = segmentTotals(sales, customers, how)
	}
	for _, s := range stably(sales, func(a, b sale) int { return b.amount - a.amount })[:25] {
		want["top.txt"] += fmt.Sprintln(s.id)
	}
	histories, seen := map[string]string{}, map[string]bool{}
	for i, s := range stably(sales, func(a, b sale) int { return a.amount - b.amount }) {
		histories[s.customer] = strings.TrimSpace(fmt.Sprint(histories[s.customer], " ", s.id))
		if !seen[sales[i].customer] {
			seen[sales[i].customer] = true
			want["first.txt"] += fmt.Sprintln(i)
		}
	}
	want["histories.txt"] = strings.Join(slices.Sorted(maps.Values(histories)), "\n") + "\n"
	for name, content := range want {
		if got := box.read(name); got != content {
			box.t.Fatalf("%s holds\n%.400s\nwant\n%.400s", name, got, content)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(box.read("sorted.csv"))).ReadAll()
	box.check(err)
	sorted := [][]string{{"id", "customer", "note"}}
	for _, s := range stably(sales, func(a, b sale) int { return cmp.Or(b.amount-a.amount, cmp.Compare(a.note, b.note)) }) {
		sorted = append(sorted, []string{strconv.Itoa(s.id), s.customer, s.note})
	}
	if !slices.EqualFunc(rows, sorted, slices.Equal) {
		box.t.Fatalf("sorted.csv holds\n%.40q\nwant\n%.40q", rows[:min(len(rows), 9)], sorted[:9])
	}
}

func TestDatasetsAgreeWithLoopsAtAnySplitSize(t *testing.T) {
	t.Parallel()
	for seed, size := range []string{"4000", "10000000"} {
		box := newSandbox(t)
		sales, customers := writeShop(box, uint64(seed), 1500)
		box.write("shop.lua", shopScript(""))
		box.ok("run", "shop.lua", "--size", size)
		expectShop(box, sales, customers)
	}
}

// stallOnce is Lua that runs stallOnW2 once in a task, given a captured table `state`.
const stallOnce = `state.waited = state.waited or assert(os.execute [[` + stallOnW2 + ` ]] == 0)`

func TestDatasetsSurviveALostWorker(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	sales, customers := writeShop(box, 3, 2000)
	box.write("shop.lua", shopScript(stallOnce))
	runKillingW2(box, "shop.lua", "--size", "15000")
	expectShop(box, sales, customers)
}

func TestStageGraphSurvivesALostWorker(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	want := writeBooks(box, 4, 20000)
	box.write("graph.lua", `
		local flow, state = require "dataflow", {}
		local g = flow.graph()
		local function copy(inputs, emit) require("records").copy(inputs[1], emit) end
		local words = g:stage { input = "books", split_size = 20000, fn = function(inputs, emit)
		  for line in inputs[1] do for word in line:gmatch "%S+" do emit(word, 1) end end
		end }
		local counts = g:stage { tasks = 6, from = { words:shuffle "sum" }, fn = function(inputs, emit)
		  `+stallOnce+`
		  copy(inputs, emit)
		end }
		local ranges = g:stage { tasks = 3, from = { counts:range() }, fn = copy }
		local root = g:stage { from = { words:tree { combine = "sum", fan_in = 2 } }, fn = copy }
		g:run()
		flow.from(ranges):save "ranges/part-00000.txt"
		flow.from(root):write "tree"`)
	runKillingW2(box, "graph.lua")
	box.write("ranges/_SUCCESS", "")
	expectParts(box, "ranges", want)
	expectParts(box, "tree", want)
}

// eachLine visits the lines of an output directory in order.
func eachLine(box *sandbox, dir string, visit func(line string)) {
	parts, _ := filepath.Glob(box.path(dir + "/part-*"))
	for _, part := range parts {
		file, err := os.Open(part)
		box.check(err)
		lines := bufio.NewScanner(file)
		for lines.Scan() {
			visit(lines.Text())
		}
		box.check(lines.Err())
		file.Close()
	}
}

func TestDatasetsTenTimesTheMemory(t *testing.T) {
	t.Parallel()
	const rows, width = 640_000, 1000 // against 64 MB
	box, r := newSandbox(t), rand.New(rand.NewPCG(6, 6))
	file, err := os.Create(box.path("big.csv"))
	box.check(err)
	w, padding := bufio.NewWriter(file), strings.Repeat("x", width)
	fmt.Fprintln(w, "key,hot,n")
	for _, n := range r.Perm(rows) {
		fmt.Fprintf(w, "%06d%s,%t,%d\n", n, padding, n%4 == 0, n)
	}
	box.check(w.Flush())
	box.check(file.Close())
	box.write("big.lua", `
		local flow = require "dataflow"
		local big = flow.csv "big.csv"
		big:sort("key"):select("n"):write "sorted"
		print(big:count_by("key"):group_by("count"):aggregate({ keys = flow.count() }):collect()[1].keys)
		local function totals(joined)
		  local row = joined:group_by():aggregate({ rows = flow.count "key", sum = flow.sum "n" }):collect()[1]
		  print(row.rows, ("%d"):format(row.sum))
		end
		totals(big:join(big:select "key", "key"))
		totals(flow.values({ { hot = "true" }, { hot = "true" } }):join(big, "hot", "left"))`)
	got := box.startPlain("run", "--cpus", "1", "--memory", "64MB", "big.lua").expect(0)
	if want := fmt.Sprintf("%d\n%[1]d\t%d\n%d\t%d\n", rows, rows*(rows-1)/2, rows/2, rows*(rows/4-1)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	next := 0
	eachLine(box, "sorted", func(line string) {
		if line != strconv.Itoa(next) {
			t.Fatalf("line %d is %s", next, line)
		}
		next++
	})
	if next != rows {
		t.Errorf("%d sorted rows, want %d", next, rows)
	}
}
