package compat

import (
	"encoding/json"
	"testing"

	"trawl/shared"
)

// This stops compiling if a name that fda9c9b exported goes, or changes its type.
func TestSharedKeepsItsReleasedNames(t *testing.T) {
	const text string = "x"
	const number int = 2
	record := shared.Record{
		Type: text, ID: text, Geo: text, Pool: text, State: shared.Live, Version: number, URL: text, Region: text,
		FirstSeen: text, LastSeen: text, LastChanged: text, Fields: json.RawMessage(`{"price":1.50}`),
	}
	intake := shared.Intake{Crawl: text, URLs: []string{text}}
	constants := []string{shared.Stale, shared.Gone, shared.TimeLayout}
	const released = `[
		{"type": "x", "id": "x", "geo": "x", "pool": "x", "state": "live", "version": 2, "url": "x", "region": "x",
		 "first_seen": "x", "last_seen": "x", "last_changed": "x", "fields": {"price": 1.50}},
		{"crawl": "x", "urls": ["x"]},
		["stale", "gone", "2006-01-02T15:04:05.000Z"]]`
	got := encode(t, []any{record, intake, constants})
	for _, loss := range losses("", decode[any](t, released), decode[any](t, got), false) {
		t.Error(loss)
	}
	if !json.Valid(shared.Schema()) {
		t.Error("Schema returns no JSON")
	}
}
