package cluster

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unique"
)

// KeyVariable is the environment variable that may hold the cluster key.
const KeyVariable = "TFENGINE_KEY"

const keySize = 32

// Key is the secret that a cluster's nodes share. Keys compare with ==.
type Key struct {
	// A handle is a pointer, so the bytes stay hidden even where fmt cannot call Format.
	secret unique.Handle[[keySize]byte]
}

// NewKey returns a random key.
func NewKey() Key {
	var secret [keySize]byte
	rand.Read(secret[:])
	return Key{unique.Make(secret)}
}

// ParseKey reads the result of Text, ignoring blanks around it. Its errors never quote the text.
func ParseKey(text string) (Key, error) {
	const advice = "make one with `tfengine keygen`"
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if len(text) != 2*keySize {
		return Key{}, fmt.Errorf("a cluster key has %d hexadecimal digits, but this has %d characters; %s",
			2*keySize, len(text), advice)
	}
	secret, err := hex.DecodeString(text)
	if err != nil {
		return Key{}, errors.New("a cluster key holds only hexadecimal digits; " + advice)
	}
	return Key{unique.Make([keySize]byte(secret))}, nil
}

// Text reveals the key, in the form that ParseKey reads.
func (k Key) Text() string {
	secret := k.secret.Value()
	return hex.EncodeToString(secret[:])
}

// Format keeps the key out of messages and logs.
func (Key) Format(w fmt.State, _ rune) { fmt.Fprint(w, "[cluster key]") }

// derive returns an independent secret for one purpose.
func (k Key) derive(purpose string) [keySize]byte {
	secret := k.secret.Value()
	derived, err := hkdf.Key(sha256.New, secret[:], nil, "tfengine "+purpose, keySize)
	if err != nil {
		panic(err) // only an impossible length fails
	}
	return [keySize]byte(derived)
}

// LoadKey returns the key in keyFile if that is given, else the one in
// KeyVariable, else the user's own, which is made on first use.
func LoadKey(keyFile string) (Key, error) {
	if _, err := ParseKey(keyFile); err == nil {
		return Key{}, fmt.Errorf("--key-file takes the name of a file, not the key itself; put that in %s", KeyVariable)
	}
	if keyFile != "" {
		return readKey(keyFile)
	}
	if text := os.Getenv(KeyVariable); text != "" {
		key, err := ParseKey(text)
		if err != nil {
			return Key{}, fmt.Errorf("%s: %w", KeyVariable, err)
		}
		return key, nil
	}
	key, err := userKey()
	if err != nil {
		return Key{}, fmt.Errorf("%w (or set %s or --key-file)", err, KeyVariable)
	}
	return key, nil
}

func userKey() (Key, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return Key{}, fmt.Errorf("no folder for the cluster key: %w", err)
	}
	path := filepath.Join(config, "tfengine", "cluster.key")
	if key, err := readKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := createKey(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return Key{}, fmt.Errorf("cannot save a new cluster key: %w", err)
	}
	return readKey(path)
}

func readKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the cluster key: %w", err)
	}
	key, err := ParseKey(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// createKey links a finished file into place, so that of several processes
// exactly one wins and none reads half a key.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(NewKey().Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}
