package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reopen returns the journal in fs with its groups.
func reopen(fs vfs.FS) (j *Journal, groups [][]byte, err error) {
	j, err = Open(Options{Dir: "journal", FS: fs, Fail: func(error) {}}, func(group []byte) error {
		groups = append(groups, group)
		return nil
	})
	return j, groups, err
}

func appendSome(t *testing.T, j *Journal, random *rand.Rand, groups [][]byte, largest int) [][]byte {
	for range 1 + random.IntN(20) {
		group := bytes.Repeat(fmt.Append(nil, len(groups), ";"), 1+random.IntN(largest))
		check(t, j.Append(group))
		groups = append(groups, group)
	}
	return groups
}

func isPrefix(prefix, all [][]byte) bool {
	return len(prefix) <= len(all) && slices.EqualFunc(prefix, all[:len(prefix)], bytes.Equal)
}

func TestCrashKeepsEveryAppendedGroup(t *testing.T) {
	for seed := range uint64(5) {
		fs, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(seed, 0))
		var want [][]byte
		for range 5 {
			j, got, err := reopen(fs)
			if check(t, err); len(got) != len(want) || !isPrefix(got, want) {
				t.Fatalf("seed %d: %d groups came back, want the %d that were appended", seed, len(got), len(want))
			}
			want = appendSome(t, j, random, want, 30000)
			fs = fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random})
			check(t, j.Close())
		}
	}
}

func damage(t *testing.T, fs vfs.FS, path string, random *rand.Rand) {
	file, err := fs.Open(path)
	check(t, err)
	content, err := io.ReadAll(file)
	if check(t, errors.Join(err, file.Close(), fs.Remove(path))); len(content) == 0 || random.IntN(8) == 0 {
		return
	}
	if at := random.IntN(len(content)); random.IntN(4) == 0 {
		content = content[:at]
	} else {
		content[at] ^= 1 << random.IntN(8)
	}
	file, err = fs.Create(path, vfs.WriteCategoryUnspecified)
	check(t, err)
	_, err = file.Write(content)
	check(t, errors.Join(err, file.Close()))
}

func TestDamageGivesAPrefixOrAnError(t *testing.T) {
	sound, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 0))
	var want [][]byte
	for range 3 {
		j, _, err := reopen(sound)
		check(t, err)
		want = appendSome(t, j, random, want, 50)
		check(t, j.Close())
	}
	names, err := sound.List("journal")
	check(t, err)
	slices.Sort(names)
	refused, shortened := 0, 0
	for round := range 300 {
		fs, name := sound.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: random}), names[round%len(names)]
		damage(t, fs, "journal/"+name, random)
		j, got, err := reopen(fs)
		if err != nil {
			refused++
			continue
		}
		if check(t, j.Close()); !isPrefix(got, want) {
			t.Fatalf("round %d: damage to %s changed the groups", round, name)
		}
		if len(got) < len(want) {
			shortened++
		}
	}
	if refused == 0 || shortened == 0 {
		t.Errorf("%d were refused and %d shortened; want some of each", refused, shortened)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	fs := vfs.NewMem()
	j, _, err := reopen(fs)
	check(t, err)
	check(t, errors.Join(j.db.Set([]byte(versionKey), []byte("2"), pebble.Sync), j.Close()))
	if _, _, err := reopen(fs); err == nil || !strings.Contains(err.Error(), "newer tfengine") {
		t.Errorf("got %v", err)
	}
}
