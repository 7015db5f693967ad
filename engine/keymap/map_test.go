package keymap

import (
	"math/rand"
	"strconv"
	"strings"
	"testing"

	"github.com/tfengine/tfengine/engine/records"
)

// someKey gives numbers around the bound of the arrays, what looks like them, and short and long text.
func someKey(random *rand.Rand) []byte {
	n := random.Intn(3000)
	switch text := strconv.Itoa(n); random.Intn(7) {
	case 0:
		return records.AppendNumber(nil, float64(n))
	case 1:
		return records.AppendNumber(nil, float64(n-1500)/2)
	case 2:
		return []byte([]string{"0", "-", "+", " "}[n%4] + text)
	case 3:
		return []byte(text + ":/é"[n%3:])
	case 4:
		return []byte(strings.Repeat(text, n%12))
	default:
		return []byte(text)
	}
}

func TestNumbersAgreeWithAGoMap(t *testing.T) {
	random, m := rand.New(rand.NewSource(1)), New(4*2000)
	for range 2 {
		want, batch := map[string]uint32{}, m.NewBatch()
		var keys []string
		for range 200 * BatchSize {
			key := someKey(random)
			if want[string(key)] == 0 {
				want[string(key)] = uint32(len(want) + 1)
			}
			if keys = append(keys, string(key)); !batch.Add(key) {
				continue
			}
			for i, number := range batch.Number() {
				if number != want[keys[i]] || m.Find([]byte(keys[i])) != number || m.Number([]byte(keys[i])) != number {
					t.Fatalf("%q has the number %d, not %d", keys[i], number, want[keys[i]])
				}
			}
			keys = keys[:0]
		}
		if m.Len() != len(want) {
			t.Fatalf("%d keys were numbered, not %d", m.Len(), len(want))
		}
		m.Clear()
	}
}

func TestUpdatesAreFound(t *testing.T) {
	random, want, batch := rand.New(rand.NewSource(2)), map[string]uint32{}, New(4*2000).NewBatch()
	for range 100 * BatchSize {
		key := someKey(random)
		if want[string(key)]++; batch.Add(key) {
			batch.Update(func(_ int, count uint32) uint32 { return count + 1 })
		}
	}
	for range 100 * BatchSize {
		if !batch.Add(someKey(random)) {
			continue
		}
		for i, count := range batch.Find() {
			if key := batch.Key(i); count != want[string(key)] {
				t.Fatalf("%q was counted %d times, not %d", key, count, want[string(key)])
			}
		}
	}
}
