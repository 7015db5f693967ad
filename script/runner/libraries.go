package runner

import (
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
)

// Controllers get these modules too: they run in the same binary.
func init() {
	modules.Offer("records", recordlib.Open)
}
