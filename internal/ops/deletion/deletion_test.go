package deletion_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"trawl/internal/app/worker"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deletion"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/stage/fetch"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/web/download"
	"trawl/shared"
)

const pages = 4

type site struct{}

func (site) Do(context.Context, download.Request) (*download.Response, error) {
	return &download.Response{Status: http.StatusOK, Header: http.Header{}, Body: []byte(`<html><a href="/1">1</a><a href="/2">2</a><a href="/3">3</a>`)}, nil
}

var errKilled = errors.New("killed")

// dying applies writes one at a time, and fails once it has applied a number of them.
type dying struct {
	table.Store
	left int
}

func (d *dying) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	failures := make([]error, len(writes))
	for i := range writes {
		d.left--
		failures[i] = errKilled
		if d.left >= 0 {
			failures[i] = d.Store.Write(ctx, name, writes[i:i+1])[0]
		}
	}
	return failures
}

func open(t *testing.T, tables table.Store, shards string) *state.State {
	t.Helper()
	c, err := new(crawlfile.Loader).Parse("c.yaml", []byte("name: c\nseeds: [shop.example]\nshards: "+shards))
	if err != nil {
		t.Fatal(err)
	}
	return state.New(c, state.Ports{Tables: tables, Region: regions.Local, Replicas: 1})
}

// crawl runs to the end, and returns how many records there are then.
func crawl(t *testing.T, s *state.State) (n int, err error) {
	w, err := worker.New(s, worker.Options{Client: func(string) (fetch.Client, error) { return site{}, nil }})
	if err == nil {
		_, err = w.Run(t.Context())
	}
	if err != nil {
		return 0, err
	}
	err = s.Records.Each(t.Context(), records.Filter{}, func(shared.Record) error {
		n++
		return nil
	})
	return n, err
}

func deleteShards(t *testing.T, s *state.State, picked deletion.Selection) error {
	all, err := deletion.Shards(t.Context(), s)
	var shards []*frontier.Shard
	for _, shard := range all {
		if picked.Covers(shard.Spec.Geo, shard.Spec.Pool) {
			shards = append(shards, shard)
		}
	}
	if err != nil || len(shards) == 0 {
		t.Fatalf("no shard to delete (%v)", err)
	}
	_, err = deletion.Run(t.Context(), s, picked, shards, "")
	return err
}

func TestADeleteKilledAtAnyWriteStopsRunsUntilItIsFinished(t *testing.T) {
	const both = "[{geo: us}, {geo: de}]"
	for name, c := range map[string]struct {
		picked         deletion.Selection
		shards, advice string
	}{
		"the whole crawl":                 {deletion.Selection{}, both, "`trawl delete FILE`"},
		"one geo":                         {deletion.Selection{Geo: "de"}, both, "`trawl delete FILE --geo de --pool default`"},
		"a geo that the file has dropped": {deletion.Selection{Geo: "de"}, "[{geo: us}]", "`trawl delete FILE --geo de --pool default`"},
	} {
		// The first write is the note, before which nothing has happened.
		for writes, killed := 1, true; killed; writes++ {
			synctest.Test(t, func(t *testing.T) {
				tables, what := memory.New(), fmt.Sprintf("%s, after %d writes", name, writes)
				if n, err := crawl(t, open(t, tables, both)); err != nil || n != 2*pages {
					t.Fatalf("%s: the first run made %d records (%v)", what, n, err)
				}
				killed = deleteShards(t, open(t, &dying{tables, writes}, c.shards), c.picked) != nil
				if killed {
					if _, err := crawl(t, open(t, tables, c.shards)); err == nil || !strings.Contains(err.Error(), c.advice) {
						t.Errorf("%s: the run ended with %v", what, err)
					}
					if err := deleteShards(t, open(t, tables, c.shards), c.picked); err != nil {
						t.Fatal(err)
					}
				} else if writes < 2*pages {
					t.Errorf("%s: the delete had ended already", what)
				}
				if n, err := crawl(t, open(t, tables, both)); err != nil || n != 2*pages {
					t.Errorf("%s: the last run left %d records (%v)", what, n, err)
				}
			})
		}
	}
}

func TestDeletingTheCrawlLeavesNothingOfItWaitingForAnOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, memory.New(), "[{geo: us}]\noutputs: [{name: team, slack: 'https://hooks.example/'}]")
		if _, err := crawl(t, s); err != nil {
			t.Fatal(err)
		}
		output := &s.Crawl.Outputs[0]
		work, err := s.Outputs.Open(t.Context(), output, nil)
		if err != nil {
			t.Fatal(err)
		}
		work.Position(&s.Crawl.Shards[0]).Tally.Counts = map[string]int{shared.New: pages}
		work.SetAside.Add(shared.Event{}, "refused")
		if err := errors.Join(work.Save(t.Context(), 0), deleteShards(t, s, deletion.Selection{})); err != nil {
			t.Fatal(err)
		}
		if status, err := s.Outputs.Status(t.Context(), output); status.Backlog != 0 || status.SetAside != 0 || err != nil {
			t.Errorf("after the delete: %+v, %v", status, err)
		}
	})
}
