package history

import (
	"encoding/binary"
	"math"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// AppendResult appends a successful result in its stored form.
func AppendResult(dst []byte, result *wire.Result) []byte {
	dst = appendInt(appendBytes(appendFloat(dst, result.Seconds), result.Value), len(result.Counters))
	for _, counter := range result.Counters {
		dst = appendFloat(appendBytes(dst, counter.Name), counter.Value)
	}
	return appendSources(dst, result.Outputs)
}

// ReadResult is the inverse of AppendResult. The result refers to encoded.
func ReadResult(encoded []byte) (*wire.Result, error) {
	r := reader{rest: encoded}
	if result := r.result(); !r.failed && len(r.rest) == 0 {
		return result, nil
	}
	return nil, ErrMalformed
}

// The stored kinds of output.
const (
	storedInline    = 0
	storedBlob      = 1
	storedDirectory = 2
	executableFlag  = 0x80
)

func appendSources(dst []byte, sources []wire.Source) []byte {
	dst = appendInt(dst, len(sources))
	for i := range sources {
		source, flags := &sources[i], byte(0)
		if source.Executable {
			flags = executableFlag
		}
		dst = appendBytes(dst, source.Name)
		switch source.Kind {
		case wire.Inline:
			dst = appendBytes(append(dst, storedInline|flags), source.Bytes)
		case wire.Blob:
			dst = appendInt(source.ID.AppendTo(append(dst, storedBlob|flags)), int(source.Size))
		default:
			dst = appendSources(append(dst, storedDirectory), source.Members)
		}
	}
	return dst
}

func appendInt(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendFloat(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func appendBytes[T string | []byte](dst []byte, content T) []byte {
	return append(appendInt(dst, len(content)), content...)
}

// reader returns zeros once it has failed, so callers check once at the end.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.failed, r.rest = true, nil
		return make([]byte, blob.IDSize)
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) int() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > math.MaxInt {
		r.failed, r.rest = true, nil
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) bytes() []byte   { return r.take(r.int()) }
func (r *reader) text() string    { return string(r.bytes()) }
func (r *reader) hash() blob.Hash { return blob.Hash(r.take(len(blob.Hash{}))) }
func (r *reader) float() float64  { return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))) }

func (r *reader) result() *wire.Result {
	result := &wire.Result{Seconds: r.float(), Value: r.bytes()}
	for n := r.int(); n > 0 && !r.failed; n-- {
		result.Counters = append(result.Counters, wire.Measure{Name: r.text(), Value: r.float()})
	}
	result.Outputs = r.sources()
	return result
}

func (r *reader) sources() (sources []wire.Source) {
	for n := r.int(); n > 0 && !r.failed; n-- {
		name, flags := r.text(), r.take(1)[0]
		var source wire.Source
		switch flags &^ executableFlag {
		case storedInline:
			source = wire.InlineSource(name, r.bytes())
		case storedBlob:
			id := blob.ID{Hash: r.hash(), Owner: binary.BigEndian.Uint64(r.take(8))}
			source = wire.Source{Kind: wire.Blob, Name: name, ID: id, Size: int64(r.int())}
		case storedDirectory:
			source = wire.Group(wire.Directory, name, r.sources())
		default:
			r.failed = true
		}
		source.Executable = flags&executableFlag != 0
		sources = append(sources, source)
	}
	return sources
}
