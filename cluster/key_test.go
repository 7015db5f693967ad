package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestKeyReadsBackAndStaysHidden(t *testing.T) {
	key := NewKey()
	if parsed, err := ParseKey("\ufeff" + key.Text() + "\r\n"); err != nil || parsed != key || key == NewKey() {
		t.Fatalf("the key did not read back: %v", err)
	}
	secret := key.secret.Value()
	shown := fmt.Sprintf("%v %+v %#v %s %x %+v", key, Config{Key: key}.Key, key, key, key, struct{ k Key }{key})
	if strings.Contains(shown, key.Text()) || strings.Contains(shown, fmt.Sprint(secret)) {
		t.Errorf("the key shows in %s", shown)
	}
	for _, bad := range []string{"", "secret", key.Text()[2:], key.Text() + "00", "zz" + key.Text()[2:]} {
		_, err := ParseKey(bad)
		wantError(t, err, "tfengine keygen")
	}
}

func TestLoadKey(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv(KeyVariable, "")
	keys := make([]Key, 16)
	var loading sync.WaitGroup
	for i := range keys {
		loading.Go(func() {
			var err error
			if keys[i], err = LoadKey(""); err != nil {
				t.Error(err)
			}
		})
	}
	loading.Wait()
	for _, key := range keys {
		if key != keys[0] {
			t.Fatal("simultaneous first uses got different keys")
		}
	}
	file := filepath.Join(must(os.UserConfigDir()), "tfengine", "cluster.key")
	if mode := must(os.Stat(file)).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key file has mode %o", mode)
	}

	other := NewKey()
	t.Setenv(KeyVariable, other.Text())
	if must(LoadKey("")) != other || must(LoadKey(file)) != keys[0] {
		t.Error("the order should be the file given, the variable, the user's file")
	}
	t.Setenv(KeyVariable, "short")
	_, err := LoadKey("")
	wantError(t, err, KeyVariable)
	_, err = LoadKey(file + ".missing")
	wantError(t, err, "cluster.key.missing")
}
