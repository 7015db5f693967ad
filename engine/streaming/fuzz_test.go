package streaming

import (
	"testing"

	"github.com/tfengine/tfengine/engine/records"
)

func FuzzKeyFields(f *testing.F) {
	f.Add("-k1,1 -k2.2,3.1nr", "a\t12\tb")
	f.Fuzz(func(t *testing.T, options, key string) {
		fields, err := ParseKeyFields(options, "\t")
		if err != nil {
			return
		}
		if part, err := fields.Partitioner(7)(records.AppendString(nil, key)); err != nil || part < 0 || part >= 7 {
			t.Errorf("partition %d of 7: %v", part, err)
		}
	})
}
