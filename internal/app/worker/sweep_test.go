package worker

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/stage/fetch"
	"trawl/internal/state"
	"trawl/internal/state/regions"
	"trawl/internal/web/download"
)

// swept is a table store that notes when it is told to drop expired items.
type swept struct {
	table.Store
	began time.Time
	after []time.Duration
}

func (s *swept) Expire(_ context.Context, now time.Time) error {
	s.after = append(s.after, now.Sub(s.began))
	return nil
}

type emptySite struct{}

func (emptySite) Do(context.Context, download.Request) (*download.Response, error) {
	return &download.Response{Status: http.StatusOK, Header: http.Header{}}, nil
}

func TestAWatchSweepsEveryKeepOrEveryHour(t *testing.T) {
	for keep, every := range map[string]time.Duration{"2s": 2 * time.Second, "10m": 10 * time.Minute, "90d": time.Hour, "forever": time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			c, err := new(crawlfile.Loader).Parse("c.yaml", []byte("name: c\nseeds: [shop.example]\nhistory: {keep: "+keep+"}"))
			if err != nil {
				t.Fatal(err)
			}
			tables := &swept{Store: memory.New(), began: time.Now()}
			w, err := New(state.New(c, state.Ports{Tables: tables, Region: regions.Local, Replicas: 1}), Options{
				Watch: true, Client: func(string) (fetch.Client, error) { return emptySite{}, nil },
			})
			if err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), every*5/2)
			defer cancel()
			if _, err := w.Run(ctx); err != nil {
				t.Fatal(err)
			}
			if want := []time.Duration{0, every, 2 * every}; !slices.Equal(tables.after, want) {
				t.Errorf("keep %s: swept after %v, want %v", keep, tables.after, want)
			}
		})
	}
}
