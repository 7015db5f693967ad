package records

import (
	"fmt"
	"io"
	"os"
)

// TempFile returns a file in dir that has no name, so that nothing is left
// behind however the process ends.
func TempFile(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "records-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// spills keeps, in one file, the runs that did not fit in memory. A run holds
// every partition in turn.
type spills struct {
	file    *os.File
	encoder *FileEncoder
	offsets []int64 // where each partition of each run starts, and the last one ends
}

func (s *Store) spill() error {
	if s.spills == nil {
		dir, err := s.TempDir()
		if err != nil {
			return err
		}
		file, err := TempFile(dir)
		if err != nil {
			return fmt.Errorf("cannot spill records to disk: %w", err)
		}
		s.spills = &spills{file: file, encoder: NewFileEncoder(file, s.Sort), offsets: []int64{0}}
	}
	for i := range s.buckets {
		if err := s.writeBucket(s.spills.encoder, i); err != nil {
			return err
		}
		s.spills.offsets = append(s.spills.offsets, s.spills.encoder.EndPart(false))
		s.buckets[i].release(s.chunkSize)
	}
	s.used, s.longest, s.bypassing = 0, 0, false
	return s.spills.encoder.Flush()
}

// spilled returns a reader for partition i of each run that has records in it.
func (s *Store) spilled(i int) ([]Source, error) {
	offsets := s.spills.offsets
	bufferSize := bufferShare(s.Memory/4, len(offsets)/len(s.buckets))
	var runs []Source
	for ; i+1 < len(offsets); i += len(s.buckets) {
		size := offsets[i+1] - offsets[i]
		if size == 0 {
			continue
		}
		r, err := openAt("spilled records", io.NewSectionReader(s.spills.file, offsets[i], size), bufferSize)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	return runs, nil
}
