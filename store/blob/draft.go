package blob

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfengine/tfengine/store/files"
)

const draftPrefix = ".draft-"

// Draft is a blob that is being written. It is hashed on the way, so it need not be read back.
type Draft struct {
	*files.Writer
	store  *Store
	file   *os.File
	hasher *xxh3.Hasher
}

// A Receipt says that a blob had its content when its file was as Info describes.
type Receipt struct {
	ID   ID
	Info files.Info
}

// Draft starts a blob. Discard it in the end, finished or not.
func (s *Store) Draft() (*Draft, error) {
	file, err := os.CreateTemp(s.dir, draftPrefix)
	if err != nil {
		return nil, err
	}
	return &Draft{files.NewWriter(file), s, file, xxh3.New()}, nil
}

func (d *Draft) Write(p []byte) (int, error) {
	n, err := d.Writer.Write(p)
	_, _ = d.hasher.Write(p[:n]) // it cannot fail
	return n, err
}

// Finish adds what was written to the store.
func (d *Draft) Finish(owner uint64) (ID, error) {
	id := ID{d.hasher.Sum128().Bytes(), owner}
	if err := errors.Join(d.End(), d.file.Close()); err != nil {
		return id, err
	}
	sealed, err := d.store.place(d.file.Name(), id)
	if err != nil {
		return id, err
	}
	if info, err := files.Stat(d.store.path(id)); err == nil && alike(info.Stamp, sealed) {
		d.store.Written(Receipt{id, info})
	}
	return id, nil
}

// Discard removes the draft, unless it was finished.
func (d *Draft) Discard() {
	_ = d.End() // it waits for a write under way
	d.file.Close()
	os.Remove(d.file.Name())
}

// Trust spares a blob its first check, as long as it stays as the receipt says.
func (s *Store) Trust(r Receipt) { s.sound.Store(r.ID, r.Info) }

// Write adds the blob that write produces.
func (s *Store) Write(owner uint64, write func(*Draft) error) (ID, error) {
	draft, err := s.Draft()
	if err != nil {
		return ID{}, err
	}
	defer draft.Discard()
	if err := write(draft); err != nil {
		return ID{}, err
	}
	return draft.Finish(owner)
}

// Copy adds a copy of a file.
func (s *Store) Copy(path string, owner uint64) (ID, error) {
	file, err := os.Open(path)
	if err != nil {
		return ID{}, err
	}
	defer file.Close()
	return s.Write(owner, func(draft *Draft) error {
		_, err := draft.ReadFrom(file)
		return err
	})
}

// ReadFrom writes in large, aligned pieces, which cost the kernel least.
func (d *Draft) ReadFrom(r io.Reader) (total int64, err error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for err == nil {
		var n, read int
		for ; n < len(buffer) && err == nil; n += read {
			read, err = r.Read(buffer[n:])
		}
		if _, err := d.Write(buffer[:n]); err != nil {
			return total, err
		}
		total += int64(n)
	}
	if err == io.EOF {
		return total, nil
	}
	return total, err
}

// RemoveDrafts removes what writers that were killed left. None may be at work.
func (s *Store) RemoveDrafts() {
	entries, _ := os.ReadDir(s.dir) // this is only tidying
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			os.Remove(filepath.Join(s.dir, entry.Name()))
		}
	}
}
