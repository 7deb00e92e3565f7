package ui

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/port/table/dynamo"
	"trawl/internal/state"
	"trawl/internal/state/regions"
	"trawl/internal/testing/emulator"
)

const east, west = "us-east-1", "us-west-2"

// onDynamoDB is a crawl of two regions on the emulator, as seen from the east. One set of tables stands for both replicas.
func onDynamoDB(t *testing.T) *fixture {
	f := newFixture(t, "{geo: us, locale: en-US}", "{geo: us, region: "+east+", failover: ["+west+"]}", "{geo: de, locale: de-DE}", "{geo: de, region: "+west+"}")
	tables := dynamo.New(emulator.Config(emulator.Dynalite(t), east), "trawl")
	_, err := tables.CreateTables(t.Context())
	f.must(err)
	f.show(state.New(f.Crawl, state.Ports{Tables: tables, Region: east, Home: east, Replicas: 2}))
	f.serve(Config{Billed: true})
	return f
}

func TestPageOnDynamoDB(t *testing.T) {
	f := onDynamoDB(t)
	inWest := regions.New(f.Unmetered, f.Crawl, west, east)
	f.must(f.Control.Tick(t.Context(), ""))
	b := openTab(f, "/progress")

	// Owners and heartbeats.
	b.shows("#shards tr", "us us-east-1 heartbeat")
	b.shows("#shards tr", "de us-west-2 no heartbeat")
	f.must(inWest.Tick(t.Context(), ""))
	b.shows("#shards tr", "de us-west-2 heartbeat")
	b.shows("#regions tr", "us-west-2 heartbeat")

	// A failover.
	f.must(inWest.Failover(t.Context(), &f.Crawl.Shards[us], west))
	b.shows("#shards tr", "us us-west-2 failed over from us-east-1 heartbeat")
	b.shows("#shards tr", "us-east-1 hands it over until")

	// A search that must scan more than its bound.
	const stored = 45
	note := strings.Repeat("x", 250_000)
	for i := range stored {
		f.merge(sighting{fr, 1, fmt.Sprint("P", i), "https://shop.example/", fmt.Sprintf(`{"name":"Mug","note":%q}`, note)})
	}
	b.open("/records?q=mug")
	b.shows("#stopped", "it stops after 8 MB")
	b.follow("#stopped a")
	b.shows("#pager", "Previous")
	b.showsOnly("#stopped", "")
	if got := f.allPages("/records?q=mug", ".records .id"); len(got) != stored {
		t.Errorf("the pages have %d records, want %d", len(got), stored)
	}
	for i := range 3 {
		f.page(fmt.Sprint("/records?q=P4", i)).wantText(".records .id", fmt.Sprint("P4", i))
	}

	// The feed.
	f.merge(product(fr, 0, "A1", "Cup", "10"), product(fr, 0, "A1", "Cup", "8"))
	b.open("/?since=1h")
	b.showsOnly("#falls tr", "Cup A1 fr 10 → 8 EUR −20.0%")
}
