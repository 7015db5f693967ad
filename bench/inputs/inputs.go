// Package inputs generates the benchmarks' input files. The same size always gives the same bytes.
package inputs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand"
	"os"
	"path/filepath"
	"sort"
	"strconv"
	"strings"
)

// A Generator writes an input of the given size. It may ignore write errors, which Write reports.
type Generator func(w io.Writer, random *rand.Rand, size int)

// Write makes the file at path. It syncs, so that no timed run competes with the write-back.
func (generate Generator) Write(path string, size int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 1<<20)
	generate(buffer, rand.New(rand.NewSource(1)), size)
	return errors.Join(buffer.Flush(), file.Sync(), file.Close())
}

// WriteMany makes a folder of count files, each of size 1,000.
func (generate Generator) WriteMany(folder string, count int) error {
	random, err := rand.New(rand.NewSource(1)), os.Mkdir(folder, 0o777)
	for i := 0; i < count && err == nil; i++ {
		var content bytes.Buffer
		generate(&content, random, 1000)
		err = os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), content.Bytes(), 0o666)
	}
	return err
}

// Text writes about size bytes: lines of 8 to 16 words, Zipf-distributed over 200,000.
func Text(w io.Writer, random *rand.Rand, size int) {
	var vocabulary []string
	for seen := map[string]bool{}; len(vocabulary) < 200_000; {
		if word := randomString(random, "abcdefghijklmnopqrstuvwxyz", 2+random.Intn(9)); !seen[word] {
			seen[word] = true
			vocabulary = append(vocabulary, word)
		}
	}
	next := zipf(random, len(vocabulary), 1)
	for size > 0 {
		words := make([]string, 8+random.Intn(9))
		for i := range words {
			words[i] = vocabulary[next()]
		}
		line := strings.Join(words, " ")
		fmt.Fprintln(w, line)
		size -= len(line) + 1
	}
}

// SortLines writes size bytes of 100-byte lines: a 10-byte key, the row number and filler.
func SortLines(w io.Writer, random *rand.Rand, size int) {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for i := range size / 100 {
		fmt.Fprintf(w, "%s %012d %s\n", randomString(random, alphabet, 10), i, randomString(random, alphabet, 75))
	}
}

func customerCount(sales int) int { return max(1, sales/10) }

// Sales writes CSV rows. Amounts are whole cents, so that sums are exact in every engine.
func Sales(w io.Writer, random *rand.Rand, rows int) {
	regions := []string{"north", "south", "east", "west", "central"}
	fmt.Fprintln(w, "id,customer,region,amount")
	for i := range rows {
		customer, region := random.Intn(customerCount(rows)), regions[random.Intn(len(regions))]
		fmt.Fprintf(w, "%d,%d,%s,%d\n", i, customer, region, 1+random.Intn(100_000))
	}
}

// Customers writes the CSV rows that a Sales of the same size refers to.
func Customers(w io.Writer, random *rand.Rand, sales int) {
	fmt.Fprintln(w, "customer,segment")
	for i := range customerCount(sales) {
		fmt.Fprintf(w, "%d,seg%02d\n", i, random.Intn(20))
	}
}

// Edges writes distinct directed edges with power-law degrees, ten for each vertex.
// The first ones form a ring, so PageRank needs no rule for dangling vertices.
func Edges(w io.Writer, random *rand.Rand, edges int) {
	vertices := max(100, edges/10)
	seen := make(map[[2]int]bool, edges)
	add := func(from, to int) {
		if edge := [2]int{from, to}; from != to && !seen[edge] {
			seen[edge] = true
			fmt.Fprintf(w, "%d\t%d\n", from, to)
		}
	}
	for v := range vertices {
		add(v, (v+1)%vertices)
	}
	sources, targets := random.Perm(vertices), random.Perm(vertices)
	source, target := zipf(random, vertices, 0.6), zipf(random, vertices, 0.9)
	for len(seen) < edges {
		add(sources[source()], targets[target()])
	}
}

// Sequences writes lines of 100 bases.
func Sequences(w io.Writer, random *rand.Rand, count int) {
	for range count {
		fmt.Fprintln(w, randomString(random, "ACGT", 100))
	}
}

// zipf returns a sampler of 0 to n-1, where i has the weight 1/(i+1)^skew.
func zipf(random *rand.Rand, n int, skew float64) func() int {
	cumulative := make([]float64, n)
	sum := 0.0
	for i := range cumulative {
		sum += math.Pow(float64(i+1), -skew)
		cumulative[i] = sum
	}
	return func() int { return sort.SearchFloat64s(cumulative, random.Float64()*sum) }
}

func randomString(random *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.Intn(len(alphabet))]
	}
	return string(text)
}
