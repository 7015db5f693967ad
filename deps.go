//go:build deps

// Package deps pins modules that no package imports yet.
package deps

import (
	_ "github.com/agnivade/levenshtein"
	_ "github.com/bmatcuk/doublestar/v4"
	_ "github.com/cockroachdb/pebble/v2"
	_ "github.com/dustin/go-humanize"
	_ "github.com/hashicorp/memberlist"
	_ "github.com/klauspost/compress/s2"
	_ "github.com/quic-go/quic-go"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "github.com/spf13/cobra"
	_ "github.com/yuin/gopher-lua"
	_ "github.com/zeebo/xxh3"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/sys/unix"
	_ "golang.org/x/term"
	_ "golang.org/x/text/encoding/unicode"
)
