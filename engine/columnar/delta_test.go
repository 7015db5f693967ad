package columnar_test

import (
	"math"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func TestDeltasOf32BitColumnsMayWrapOrWiden(t *testing.T) {
	want := []int32{-1, math.MaxInt32, math.MinInt32, 5, math.MaxInt32, -7}
	wrapped, _ := parquet.DeltaBinaryPacked.EncodeInt32(nil, want)
	widened, _ := parquet.DeltaBinaryPacked.EncodeInt64(nil, []int64{math.MaxUint32, math.MaxInt32, math.MinInt32, 5, math.MaxInt32, -7})
	for _, page := range [][]byte{wrapped, widened} {
		if got, err := parquet.LookupEncoding(format.DeltaBinaryPacked).DecodeInt32(nil, page); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
