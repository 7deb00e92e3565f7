//go:debug netdns=go

package main

// A plain `go install` then gives a binary that needs no C library.
import _ "trawl/internal/static"
