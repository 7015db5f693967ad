package depot

import (
	"io"

	"github.com/tfengine/tfengine/engine/wire"
)

// PathOf returns where this node has a file or blob, or "". It does not check the bytes.
func (d *Depot) PathOf(leaf *wire.Source) string {
	if file, ok := d.named.Load(leaf.ID); ok {
		return file.(namedFile).path
	}
	return d.Blobs.Find(leaf.ID)
}

// counted tells Fetched of each transfer that receive completes.
func (d *Depot) counted(receive receiver) receiver {
	return func(from io.Reader, sizes []int64, end func() error) error {
		err := receive(from, sizes, end)
		if err == nil && d.Fetched != nil {
			total := int64(0)
			for _, size := range sizes {
				total += size
			}
			d.Fetched(total)
		}
		return err
	}
}
