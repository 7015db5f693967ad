package runner

import (
	"github.com/tfengine/tfengine/script/graphlib"
	"github.com/tfengine/tfengine/script/matrixlib"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/rowlib"
)

// Controllers get these modules too: they run in the same binary.
func init() {
	modules.Offer("graph", graphlib.Open)
	modules.Offer("matrix", matrixlib.Open)
	modules.Offer("records", recordlib.Open)
	modules.Offer("rows", rowlib.Open)
}
