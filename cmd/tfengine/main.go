// Command tfengine runs Lua controllers on one machine or on a cluster.
package main

import (
	"os"

	"github.com/tfengine/tfengine/cmd/tfengine/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:]...)) }
