package streaming

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/tfengine/tfengine/engine/records"
)

func TestOrderMatchesSort(t *testing.T) {
	if _, err := exec.LookPath("sort"); err != nil {
		t.Skip("sort is missing")
	}
	r := rand.New(rand.NewPCG(1, 1))
	var lines []string
	for range 500 {
		lines = append(lines, fmt.Sprintf("%c%c:%g%s:%d", 'a'+r.IntN(3), 'a'+r.IntN(3), float64(r.IntN(60)-30)/2, " kB"[:3*r.IntN(2)], r.IntN(20)))
	}
	for _, options := range []string{"-k2,2n", "-k1,1r -k3,3n", "-k1.2,1.2 -k2,2nr", "-k2", "-k2,3r", "-k5,5", "-n -k3,3 -k1,1r"} {
		sort := exec.Command("sort", append([]string{"-t:"}, strings.Fields(options)...)...)
		sort.Env, sort.Stdin = []string{"LC_ALL=C"}, strings.NewReader(strings.Join(lines, "\n")+"\n")
		want, err := sort.Output()
		if err != nil {
			t.Fatal(err)
		}
		fields, err := ParseKeyFields(options, ":")
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		out := records.NewOutput(&got, records.Options{Sort: true}, &records.Text{}, false)
		ranking := fields.Ranking(out)
		for _, line := range lines {
			_ = ranking.Add([]byte(line), nil)
		}
		if err := out.Finish(); err != nil || got.String() != string(want) {
			t.Errorf("%s: the order differs from sort's (%v)", options, err)
		}
	}
}

func TestPartitionDependsOnlyOnThePickedFields(t *testing.T) {
	fields, _ := ParseKeyFields("-k1,2", ".")
	partition, used := fields.Partitioner(4), map[int]bool{}
	for i := range 100 {
		a, _ := partition(fmt.Appendf(nil, "10.%d.1", i))
		if b, _ := partition(fmt.Appendf(nil, "10.%d.2.3", i)); a != b {
			t.Fatalf("10.%d went to partitions %d and %d", i, a, b)
		}
		used[a] = true
	}
	if len(used) != 4 {
		t.Errorf("only %d partitions were used", len(used))
	}
}

func TestBadKeyOptions(t *testing.T) {
	for _, options := range []string{"k1", "-k0", "-k1,", "-k1x"} {
		if _, err := ParseKeyFields(options, ""); err == nil {
			t.Errorf("%q was accepted", options)
		}
	}
}
