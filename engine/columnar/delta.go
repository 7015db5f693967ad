package columnar

import (
	_ "unsafe" // for linkname

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// The library offers no way to replace a standard encoding.
//
//go:linkname encodings github.com/parquet-go/parquet-go.encodings
var encodings [format.ALP + 1]encoding.Encoding

func init() { encodings[format.DeltaBinaryPacked] = wideDeltas{&parquet.DeltaBinaryPacked} }

// wideDeltas reads 32-bit columns whose differences take 33 bits, as DuckDB writes them. The library
// would give wrong numbers. The low half of a 64-bit sum is right whether or not the writer wrapped around.
type wideDeltas struct{ *delta.BinaryPackedEncoding }

func (d wideDeltas) DecodeInt32(dst []int32, src []byte) ([]int32, error) {
	wide, err := d.DecodeInt64(nil, src)
	dst = dst[:0]
	for _, n := range wide {
		dst = append(dst, int32(n))
	}
	return dst, err
}
