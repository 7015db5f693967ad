// Package journal is a job's durable log, in Pebble. Each Append is one synced
// write, so the caller commits in groups by appending many records at once.
// After a crash or damage, Replay gives a prefix of what was appended, or an error.
package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	version     = "1"
	versionKey  = "version"
	groupPrefix = 'g'
)

// Options says where a journal lives.
type Options struct {
	Dir string
	FS  vfs.FS // nil for the disk
	// Fail is told of an error that Pebble cannot return, such as a full disk.
	// The call that met it then never returns, and the process should end.
	Fail func(error)
}

// Journal is for one goroutine.
type Journal struct {
	db   *pebble.DB
	next uint64
}

// Open opens or creates a journal and gives replay each group in it, in order.
func Open(options Options, replay func(group []byte) error) (*Journal, error) {
	db, err := pebble.Open(options.Dir, &pebble.Options{
		FS:                 options.FS,
		FormatMajorVersion: pebble.FormatValueSeparation, // named, because raising it is one-way
		MemTableSize:       1 << 20,                      // every log file takes this much disk
		Logger:             logger{options.Fail},
		EventListener: &pebble.EventListener{
			BackgroundError: options.Fail,
			DataCorruption:  func(pebble.DataCorruptionInfo) {}, // it also comes as an error; the default is fatal
		},
	})
	if err != nil {
		return nil, err
	}
	j := &Journal{db: db}
	if err := errors.Join(j.checkVersion(), j.replay(replay)); err != nil {
		db.Close()
		return nil, err
	}
	return j, nil
}

func (j *Journal) checkVersion() error {
	stored, closer, err := j.db.Get([]byte(versionKey))
	if errors.Is(err, pebble.ErrNotFound) {
		return j.db.Set([]byte(versionKey), []byte(version), pebble.NoSync)
	}
	if err != nil {
		return err
	}
	defer closer.Close()
	if string(stored) != version {
		return fmt.Errorf("it has format %q, from a newer tfengine", stored)
	}
	return nil
}

func (j *Journal) key() []byte { return binary.BigEndian.AppendUint64([]byte{groupPrefix}, j.next) }

func (j *Journal) replay(apply func([]byte) error) error {
	groups, err := j.db.NewIter(&pebble.IterOptions{LowerBound: []byte{groupPrefix}, UpperBound: []byte{groupPrefix + 1}})
	if err != nil {
		return err
	}
	for groups.First(); groups.Valid() && err == nil; groups.Next() {
		if !bytes.Equal(groups.Key(), j.key()) {
			err = fmt.Errorf("entry %d is missing", j.next)
			break
		}
		err = apply(bytes.Clone(groups.Value()))
		j.next++
	}
	return errors.Join(err, groups.Close())
}

// Append returns once group is on the disk.
func (j *Journal) Append(group []byte) error {
	key := j.key()
	j.next++
	return j.db.Set(key, group, pebble.Sync)
}

// Close releases the journal.
func (j *Journal) Close() error { return j.db.Close() }

type logger struct{ fail func(error) }

func (logger) Infof(string, ...any)  {}
func (logger) Errorf(string, ...any) {}

// Fatalf must not return: Pebble would report the failed write as a success.
func (l logger) Fatalf(format string, args ...any) {
	message, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n") // a Go stack may follow
	l.fail(errors.New(message))
	select {}
}
