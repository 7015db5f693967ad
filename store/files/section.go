// Package files reads and writes the user's local files: finding them,
// noticing that they changed, reading ranges of them and publishing results.
// Nothing here ever leaves a half-written file under its final name.
package files

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// Section is a byte range of a local file or, when Path is empty, Bytes.
type Section struct {
	Name   string // what messages call it
	Path   string
	Offset int64
	Length int64
	Bytes  []byte
}

// InMemory returns the section that holds content.
func InMemory(name string, content []byte) Section {
	return Section{Name: name, Length: int64(len(content)), Bytes: content}
}

// Slice narrows s to a range, clipped to what s holds.
func (s Section) Slice(offset, length int64) Section {
	offset = min(max(offset, 0), s.Length)
	s.Length = min(max(length, 0), s.Length-offset)
	if s.Path == "" {
		s.Bytes = s.Bytes[offset : offset+s.Length]
	} else {
		s.Offset += offset
	}
	return s
}

// Reader reads one section; its offsets count from the section's start.
type Reader struct {
	*io.SectionReader
	file *os.File
}

// Open returns a reader of the section, which the caller closes.
func (s Section) Open() (*Reader, error) {
	if s.Path == "" {
		return &Reader{SectionReader: io.NewSectionReader(bytes.NewReader(s.Bytes), 0, int64(len(s.Bytes)))}, nil
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return nil, err
	}
	return &Reader{io.NewSectionReader(file, s.Offset, s.Length), file}, nil
}

// Close releases the file, if there is one.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// Copy writes the sections to w in order. Between files the kernel copies.
func Copy(w io.Writer, sections ...Section) error {
	for _, section := range sections {
		if err := section.copyTo(w); err != nil {
			return err
		}
	}
	return nil
}

func (s Section) copyTo(w io.Writer) error {
	if s.Path == "" {
		_, err := w.Write(s.Bytes)
		return err
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(s.Offset, io.SeekStart); err != nil {
		return err
	}
	if _, err = io.CopyN(w, file, s.Length); err == io.EOF {
		return fmt.Errorf("%s became shorter while it was read", s.Name)
	}
	return err
}

// Size is the length of the sections together.
func Size(sections []Section) (size int64) {
	for _, section := range sections {
		size += section.Length
	}
	return size
}

// ReadAll returns the content of the sections.
func ReadAll(sections ...Section) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, Size(sections)+bytes.MinRead))
	err := Copy(content, sections...)
	return content.Bytes(), err
}
