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

	examples "github.com/tfengine/tfengine/scripts-examples"
)

func sampleLines(box *sandbox, name string) []string {
	content, err := examples.Files.ReadFile("samples/" + name)
	box.check(err)
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
}

func TestParallelKeepsItemsAsText(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	items := []string{"plain", "two  words", "it's", `"quoted"`, "$(touch ran)", "`touch ran`", "; touch ran", "*", `back\slash`, "{}", "%1 é", "-n"}
	box.write("items.txt", "\uFEFF"+strings.Join(items, "\r\n\r\n"))
	for cmd, form := range map[string]string{
		`printf '<%s>\n'`:      "<@>",
		`printf '<%s>\n' a{}b`: "<a@b>",
		`printf '<%s>\n' "it's {}" 'say "{}"' | paste -s -`: "<it's @>\t<say \"@\">",
		`printf $'<%s>\t\'\n' $'{}\t'`:                      "<@\t>\t'",
		`echo "<$(printf %s '{}' "{}" {})>"`:                "<@@@>",
		"echo \"<`printf %s '{}' {}`>\"":                    "<@@>",
		`sh -c 'printf "<%s>\n" {}"{}"'`:                    "<@@>",
		`bash -e -c "printf '<%s>\n' {}'{}'"`:               "<@@>",
		`sh -c 'printf "<%s>\n" "$1"' sh {}`:                "<@>",
		"cat <<END\n<{}>\nEND":                              "<@>",
	} {
		var want strings.Builder
		for _, item := range items {
			want.WriteString(strings.ReplaceAll(form, "@", item) + "\n")
		}
		expectLines(box, cmd, box.ok("run", "parallel", "--cmd", cmd, "--list", "items.txt"), want.String())
	}
	box.start("run", "parallel", "--cmd", "eval echo {}", "--list", "items.txt").expect(1, `could run the item "two  words" as code`)
	if box.exists("ran") {
		t.Fatal("an item was run as a command")
	}
}

func TestParallelExample(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	expectLines(box, "the sample", box.ok("run", "parallel"), strings.ToUpper(strings.Join(sampleLines(box, "knots.txt"), "\n")+"\n"))
	box.write("in/a 1.txt", "first\n")
	box.write("in/b.txt", "")
	box.write("in/c.txt", "last\n")
	// The first command ends last.
	const cmd = `case {} in *a*) until [ -e in/c.txt.done ]; do sleep 0.01; done;; esac; grep . {}; mv {} {}.done`
	job := box.start("run", "--cpus", "3", "parallel", "--cmd", cmd, "--input", "in/*.txt")
	expectLines(box, "the files", job.expect(1, `in/b.txt: .*failed`, "1 of 3 commands failed"), "first\nlast\n")
	expectLines(box, "the moved file", box.read("in/a 1.txt.done"), "first\n")
}

func plainSummary(name, text string) string {
	words := regexp.MustCompile(`[^[:space:][:punct:]]+`).FindAllString(strings.ToLower(text), -1)
	slices.Sort(words)
	counts, commonest := map[string]int{}, ""
	for _, word := range words {
		if counts[word]++; counts[word] > counts[commonest] {
			commonest = word
		}
	}
	return fmt.Sprintf("%s\t%d\t%d\t%s\n", name, len(words), len(counts), commonest)
}

func TestPipelineExample(t *testing.T) {
	t.Parallel()
	box, random := newSandbox(t), rand.New(rand.NewPCG(1, 0))
	const header = "file\twords\tdistinct\tcommonest\n"
	writeText := func(name string) (summary string) {
		text := make([]byte, 3000)
		for i := range text {
			text[i] = "abcABC ,\r\n"[random.IntN(10)]
		}
		box.write(name, "\uFEFF"+string(text))
		return plainSummary(name, string(text))
	}
	first, second := writeText("a.txt"), writeText("b's.txt")
	expectLines(box, "the report", box.ok("run", "pipeline", "--input", "*.txt"), header+first+second)
	first = writeText("a.txt")
	box.start("run", "pipeline", "--input", "*.txt", "--output", "report").expect(0, `7 tasks done, 3 of them reused`)
	expectLines(box, "the second report", box.read("report"), header+first+second)

	want := header
	for _, name := range []string{"harbour.txt", "catch.txt"} {
		want += plainSummary(name, strings.Join(sampleLines(box, name), "\n"))
	}
	expectLines(box, "the sample", box.ok("run", "pipeline"), want)
}

// plainKMeans returns the size and the coordinates of each cluster.
func plainKMeans(points [][2]float64, k int) []float64 {
	for centres := slices.Clone(points[:k]); ; {
		sums, before := make([]float64, 3*k), slices.Clone(centres)
		for _, p := range points {
			best := 0
			for c, centre := range centres {
				if math.Hypot(p[0]-centre[0], p[1]-centre[1]) < math.Hypot(p[0]-centres[best][0], p[1]-centres[best][1]) {
					best = c
				}
			}
			sums[3*best], sums[3*best+1], sums[3*best+2] = sums[3*best]+1, sums[3*best+1]+p[0], sums[3*best+2]+p[1]
		}
		for c := range centres {
			centres[c] = [2]float64{sums[3*c+1] / sums[3*c], sums[3*c+2] / sums[3*c]}
			copy(sums[3*c+1:], centres[c][:])
		}
		if slices.Equal(before, centres) {
			return sums
		}
	}
}

func TestKMeansExample(t *testing.T) {
	t.Parallel()
	box, random := newSandbox(t), rand.New(rand.NewPCG(1, 0))
	points, lines := make([][2]float64, 2000), []string{"x,y"}
	for i := range points {
		points[i] = [2]float64{float64(i%4*5) + random.NormFloat64(), float64(i%2*7) + random.NormFloat64()}
		lines = append(lines, fmt.Sprintf("%v, %v", points[i][0], points[i][1]))
	}
	box.write("points.csv", strings.Join(lines, "\r\n"))
	box.start("run", "kmeans", "--input", "points.csv").expect(1, `"x" is not a number; for a header, give --skip.*points.csv:1`)
	got, want := strings.Fields(box.ok("run", "kmeans", "--input", "points.csv", "--skip", "1", "--k", "4")), plainKMeans(points, 4)
	if !slices.EqualFunc(got, want, func(text string, want float64) bool {
		n, err := strconv.ParseFloat(text, 64)
		return err == nil && math.Abs(n-want) < 1e-9
	}) {
		t.Fatalf("got %v, want %v", got, want)
	}
	expectLines(box, "the sample", box.ok("run", "kmeans"), "4\t1.5\t1.5\n4\t9\t9\n4\t1\t10\n")
}

func TestNQueensExample(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	for flags, solutions := range map[string]string{"": "352", "--n 1": "1", "--n 3": "0", "--n 8 --budget 1": "92"} {
		expectLines(box, flags, box.ok(append([]string{"run", "nqueens"}, strings.Fields(flags)...)...), solutions+"\n")
	}
}

func TestTheManualsNewModel(t *testing.T) {
	t.Parallel()
	box, random := newSandbox(t), rand.New(rand.NewPCG(1, 0))
	page, err := os.ReadFile("../../docs/new-model.md")
	box.check(err)
	box.write("scan.lua", regexp.MustCompile("(?s)```lua file=scripts/scan.lua\n(.*?)```").FindStringSubmatch(string(page))[1])
	box.write("job.lua", `require "scan" {
  input = "in.txt", output = "out", split_size = 300,
  value = function(line) return tonumber(line:match " (.*)") end,
  combine = function(a, b) return a + b end,
}`)
	var input strings.Builder
	want, total := map[string]int{}, 0
	for i := range 500 {
		n := random.IntN(100) - 50
		line := fmt.Sprintf("day%03d %d", i, n)
		total += n
		want[line] = total
		input.WriteString(line + "\n")
	}
	box.write("in.txt", input.String())
	box.ok("run", "job.lua")
	expectParts(box, "out", want)
}
