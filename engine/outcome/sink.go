// Package outcome gathers what a running task produces, whether it is a program
// or a function: its outputs, the end of its stderr, its progress and counters.
package outcome

import (
	"bufio"
	"errors"
	"os"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// Sink receives one output: in memory while it is small, then in a file.
type Sink struct {
	Name  string
	Blobs *blob.Store

	small    []byte
	size     int64
	file     *blob.Draft
	buffered *bufio.Writer
	synced   bool
	err      error
}

// Write keeps its first error for Finish.
func (s *Sink) Write(p []byte) (int, error) {
	if s.size += int64(len(p)); s.size <= wire.InlineLimit {
		s.small = append(s.small, p...)
		return len(p), nil
	}
	if s.file == nil && s.err == nil {
		if s.file, s.err = s.Blobs.Draft(); s.err == nil {
			if s.synced {
				s.file.ExpectSync()
			}
			s.buffered = bufio.NewWriterSize(s.file, 64<<10)
			_, s.err = s.buffered.Write(s.small)
		}
	}
	if s.err == nil {
		_, s.err = s.buffered.Write(p)
	}
	if s.err != nil {
		return 0, s.err
	}
	return len(p), nil
}

// ExpectSync says, before the first write, that the output is likely to be published.
func (s *Sink) ExpectSync() { s.synced = true }

// Err is the first error that a write met.
func (s *Sink) Err() error { return s.err }

// Size is the number of bytes written.
func (s *Sink) Size() int64 { return s.size }

// Finish turns what was written into an output.
func (s *Sink) Finish(owner uint64) (wire.Source, error) {
	if s.file == nil {
		return wire.InlineSource(s.Name, s.small), s.err
	}
	defer s.Discard()
	if err := errors.Join(s.err, s.buffered.Flush()); err != nil {
		return wire.Source{}, err
	}
	id, err := s.file.Finish(owner)
	return wire.Source{Kind: wire.Blob, Name: s.Name, Size: s.size, ID: id}, err
}

// Discard removes what Finish has not kept.
func (s *Sink) Discard() {
	if s.file != nil {
		s.file.Discard()
		s.file, s.err = nil, os.ErrClosed
	}
}
