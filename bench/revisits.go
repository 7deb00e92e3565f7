package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	settings "trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

// phases is how many times each document is replayed, each from another moment of its first hours. A trace
// that was sampled by the clock would otherwise favour a schedule that happens to follow just behind it.
const phases = 8

// replay adds up what a schedule did with a trace.
type replay struct {
	requests, changes int
	// waited is the hours between each change and the visit that noticed it, and watched the hours that were replayed.
	waited, watched float64
}

func revisits(flags *flag.FlagSet) func(*bench) {
	path := flags.String("trace", "", `a JSON file: {"changes": {"NAME": [when it was first seen, each time that it changed]}}, in RFC 3339`)
	shortest := flags.Duration("min", time.Hour, "the shortest period")
	longest := flags.Duration("max", 7*24*time.Hour, "the longest period")
	return func(b *bench) {
		if *path == "" || *shortest <= 0 || *longest < *shortest {
			b.Fatalf("give -trace FILE, and a -min that is above zero and no more than -max")
		}
		documents, end := b.readTrace(*path)
		rule, random := settings.Revisit{Min: *shortest, Every: *longest}, rand.New(rand.NewPCG(1, 1))
		var r replay
		for _, times := range documents {
			for range phases {
				r.watch(rule, times, times[0].Add(time.Duration(random.Int64N(int64(6*time.Hour)))), end)
			}
		}
		if r.changes == 0 {
			b.Fatalf("%s has no change", *path)
		}
		// A fixed period notices a change after half of its length, on average.
		delay := r.waited / float64(r.changes)
		fixed := r.watched / (2 * delay)
		heading("Adaptive revisits between %v and %v, on %d documents with %d changes", *shortest, *longest, len(documents), r.changes/phases)
		targets()
		reported("Mean delay in noticing a change", fmt.Sprintf("%.1f h", delay))
		reported("Requests", strconv.Itoa(r.requests/phases))
		reported("Requests at the fixed period with that delay", fmt.Sprintf("%.0f", fixed/phases))
		atMost("Their ratio", float64(r.requests)/fixed, 0.53)
	}
}

// readTrace returns each document's times in order, and the last of all.
func (b *bench) readTrace(path string) (documents [][]stamp.Time, end stamp.Time) {
	text, err := os.ReadFile(path)
	b.must(err)
	var trace struct{ Changes map[string][]stamp.Time }
	if err := json.Unmarshal(text, &trace); err != nil {
		b.Fatalf("%s: %w", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(trace.Changes)) {
		if times := slices.Sorted(slices.Values(trace.Changes[name])); len(times) > 0 {
			documents, end = append(documents, times), max(end, times[len(times)-1])
		}
	}
	return documents, end
}

// watch visits one document as the frontier would, from a first visit until one that is past the trace's end.
func (r *replay) watch(rule settings.Revisit, times []stamp.Time, first, end stamp.Time) {
	var past frontier.Changes
	version := 0
	r.watched += end.Sub(first).Hours()
	for now := first; ; now = now.Add(past.Period(rule, now)) {
		for ; version < len(times) && times[version] <= now; version++ {
			if times[version] > first {
				r.changes, r.waited = r.changes+1, r.waited+now.Sub(times[version]).Hours()
			}
		}
		past = past.After(&frontier.Outcome{At: now, Result: frontier.Fetched, Content: frontier.ContentOf("", strconv.Itoa(version))})
		r.requests++
		if now >= end {
			return
		}
	}
}
