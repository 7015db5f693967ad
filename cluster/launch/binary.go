package launch

import (
	"runtime"
	"strings"
)

// Binary is the running program, which the workers run too.
type Binary struct {
	Path string
	Hash string // of its content; it names the copies
}

// Platform is where Binary runs.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// PlatformScript is shell code that sets $platform to a machine's, in the form of Platform.
const PlatformScript = `platform=$(uname -sm | tr "A-Z " a-z/ | sed "s/x86_64/amd64/; s/aarch64/arm64/"); `

// PruneScript is shell code that removes, from the folder $builds, the copies that no run has used for a month.
const PruneScript = `find "$builds" -type f -mtime +30 -exec rm -f {} + 2>/dev/null; `

// Indent sets another program's words off from our own.
func Indent(words string) string {
	if words = strings.TrimSpace(strings.ReplaceAll(words, "\r", "")); words == "" {
		return ""
	}
	return "\n  " + strings.ReplaceAll(words, "\n", "\n  ")
}
