package main

import (
	"os"
	"runtime/debug"
)

// ballast counts as live memory for the garbage collector. It is never touched, so it takes none.
var ballast []byte //nolint:unused // Holding it is its use.

// paceCollector lets the heap grow by about 20 MB and a third of what is live between two collections. Go's default is by as much as
// is live, and a crawl keeps so little that the collector would then run thirty times a second, for a tenth of the CPU.
// A user's own setting is left alone.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 64<<20)
		debug.SetGCPercent(33)
	}
}
