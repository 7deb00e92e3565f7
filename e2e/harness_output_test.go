package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The JSON is declared afresh here, so that a renamed field fails a test as it would a user's script.

type pageCounts struct {
	Pending, Done, Failed, Skipped int
	InFlight                       int `json:"in_flight"`
}

type status struct {
	Paused                                             bool
	Pages                                              pageCounts
	Sitemaps, Failures, Skips, Retries, Cuts, Problems map[string]int
	Budget                                             struct {
		WritesToday  int64 `json:"writes_today"`
		WritesPerDay int64 `json:"writes_per_day"`
	}
}

type record struct {
	Type, ID, Geo, Pool, State, URL, Region string
	Version                                 int
	FirstSeen                               string `json:"first_seen"`
	LastSeen                                string `json:"last_seen"`
	LastChanged                             string `json:"last_changed"`
	// Fields holds its numbers as json.Number.
	Fields map[string]any
}

// outcome is a line of `export --pages` or of `why --json`.
type outcome struct {
	URL, Geo, State, Reason, Detail string
	Status, Attempts, Depth         int
}

func (p *project) status() status {
	p.t.Helper()
	return jsonLines[status](p.do("status", "--json").exits(0))[0]
}

// records is `trawl export ARGS`.
func (p *project) records(args ...string) []record {
	p.t.Helper()
	return jsonLines[record](p.do("export", args...).exits(0))
}

// pages is `trawl export --pages ARGS`.
func (p *project) pages(args ...string) []outcome {
	p.t.Helper()
	return jsonLines[outcome](p.do("export", append(args, "--pages")...).exits(0))
}

// why is `trawl why URL` in the first shard.
func (p *project) why(url string) outcome {
	p.t.Helper()
	return jsonLines[outcome](p.do("why", url, "--json").exits(0))[0]
}

func jsonLines[T any](r *result) (values []T) {
	r.t.Helper()
	decoder := json.NewDecoder(strings.NewReader(r.stdout))
	for decoder.UseNumber(); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			r.t.Fatalf("%v in %s", err, r)
		}
		values = append(values, value)
	}
	return values
}

// ids returns the records' IDs in order.
func ids(records []record) (list []string) {
	for _, r := range records {
		list = append(list, r.ID)
	}
	slices.Sort(list)
	return list
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// fields returns the fields of every record.
func (p *project) fields() (list []map[string]any) {
	p.t.Helper()
	for _, r := range p.records() {
		list = append(list, r.Fields)
	}
	return list
}
