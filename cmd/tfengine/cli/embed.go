package cli

import (
	"os"
	"strings"

	"github.com/tfengine/tfengine/script/modules"
)

// AddModule offers Go functions to controllers and tasks as the Lua module name. Call it before Run.
func AddModule(name string, functions map[string]modules.Function) {
	modules.OfferFunctions(name, functions)
}

// Run carries out a command line, such as "run", "job.lua", and returns its exit
// status. In a helper process that the engine started, it serves and then exits.
func Run(args ...string) int {
	if own := os.Args[1:]; len(own) > 0 && strings.HasPrefix(own[0], "internal-") {
		os.Exit(execute(own))
	}
	return execute(args)
}
