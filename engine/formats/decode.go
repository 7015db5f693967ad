package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/files"
)

const utf8Mark = "\xef\xbb\xbf"

// notText lists the starts of files that would otherwise be read as lines of noise.
var notText = []struct{ magic, advice string }{
	{"\x1f\x8b\x08", "gzip data; give it a name that ends in .gz"},
	{"\x28\xb5\x2f\xfd", "zstd data; give it a name that ends in .zst"},
	{"\xfd7zXZ\x00", "xz data; decompress it first"},
	{"BZh91AY&SY", "bzip2 data; decompress it first"},
	{"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV"},
	{"PAR1\x15", "a Parquet file, not text"},
	{"\xff\xfe\x00\x00", "UTF-32 text; save it as UTF-8"},
	{"\x00\x00\xfe\xff", "UTF-32 text; save it as UTF-8"},
}

// Compressed reports whether a file of this name is decompressed, and so never cut.
func Compressed(name string) bool { return compression(name) != "" }

func compression(name string) string {
	if ext := strings.ToLower(path.Ext(name)); ext == ".gz" || ext == ".zst" {
		return ext
	}
	return ""
}

// decompress returns the content of the file r, and a function that frees the decoder.
func decompress(name string, r *io.SectionReader) (io.Reader, func(), error) {
	switch ext := compression(name); {
	case ext == "" || r.Size() == 0:
		return r, func() {}, nil
	case ext == ".gz":
		z, err := gzip.NewReader(r)
		return z, func() {}, explain(err)
	default:
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		return z, z.Close, err
	}
}

func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is truncated")
	}
	return err
}

// CheckEncoding returns an error if name is not a known encoding.
func CheckEncoding(name string) error {
	_, err := lookupEncoding(name)
	return err
}

// lookupEncoding returns nil for UTF-8, whose bytes are left alone.
func lookupEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf(`unknown encoding %q; some known ones are "utf-16le", "windows-1252", "latin1" and "shift_jis"`, name)
	}
	if e == unicode.UTF8 {
		return nil, nil
	}
	return e, nil
}

// transcoder returns what turns a file that starts with head into UTF-8, or nil if nothing is needed.
func transcoder(head []byte, name string) (transform.Transformer, error) {
	for _, kind := range notText {
		if bytes.HasPrefix(head, []byte(kind.magic)) {
			return nil, errors.New("this is " + kind.advice)
		}
	}
	switch e, err := lookupEncoding(name); {
	case err != nil:
		return nil, err
	case e != nil:
		return unicode.BOMOverride(e.NewDecoder()), nil
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.BOMOverride(transform.Nop), nil
	default:
		return nil, nil
	}
}

// ReadAll returns a whole file, decompressed. Its bytes are decoded only if an encoding is named.
func ReadAll(s files.Section, encodingName string) (content string, err error) {
	defer func() {
		if err != nil {
			err = &Error{File: s.Name, Err: explain(err)}
		}
	}()
	file, err := s.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	r, free, err := decompress(s.Name, file.SectionReader)
	if err != nil {
		return "", err
	}
	defer free()
	if e, err := lookupEncoding(encodingName); err != nil {
		return "", err
	} else if e != nil {
		r = transform.NewReader(r, unicode.BOMOverride(e.NewDecoder()))
	}
	var all strings.Builder
	if s.Length <= MaxRecord {
		all.Grow(int(s.Length))
		_, err = io.CopyBuffer(&all, io.LimitReader(r, MaxRecord+1), make([]byte, min(s.Length+512, blockSize)))
	}
	if s.Length > MaxRecord || all.Len() > MaxRecord {
		return "", errors.New("a file read as one record may have at most 512 MiB")
	}
	return all.String(), err
}

// recordLines reads records as lines of text.
type recordLines struct {
	src     records.Source
	text    records.Text
	pending bytes.Buffer
}

func (r *recordLines) Read(b []byte) (int, error) {
	for r.pending.Len() < len(b) {
		key, value, ok := r.src.Next()
		if !ok {
			break
		}
		line, err := r.text.AppendLine(r.pending.AvailableBuffer(), key, value)
		if err != nil {
			return 0, err
		}
		r.pending.Write(append(line, '\n'))
	}
	if err := r.src.Err(); err != nil {
		return 0, err
	}
	return r.pending.Read(b)
}
