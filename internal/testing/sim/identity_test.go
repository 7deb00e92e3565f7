package sim

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"trawl/internal/state/records"
	"trawl/internal/web/download"
	"trawl/shared"
)

// wantsRecords checks each record's ID, state and version.
func (r *region) wantsRecords(want ...string) {
	r.world.t.Helper()
	var got []string
	err := r.view().Records.Each(r.world.ctx, records.Filter{}, func(record shared.Record) error {
		got = append(got, fmt.Sprint(record.ID, " ", record.State, " v", record.Version))
		return nil
	})
	slices.Sort(got)
	if err != nil || !slices.Equal(got, want) {
		r.world.t.Fatalf("got %q (%v), want %q", got, err, want)
	}
}

func TestADeployedRuleAboveAnotherLetsAGoneRecordComeBack(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		gone := false
		w.script = func(request download.Request) (*download.Response, error) {
			if n, ok := numberAfter(request, "/p/"); ok && (n != 0 || !gone) {
				return tagged(request, fmt.Sprintf("<h1>S%d</h1><p>5</p>", n))
			}
			return reply(http.StatusGone, "")
		}
		const (
			file = "name: sim\nseeds: [http://shop.test/p/0, http://shop.test/p/1]\nrevisit: 10m\nrecords:\n"
			rule = "- {type: product, match: '^/p/', id: sku, fields: {sku: h1, price: p}}\n"
		)
		w.deploy(file + rule)
		r.runFunctions()
		w.sleep(5 * time.Minute)
		w.change(func() { gone = true })
		w.sleep(12 * time.Minute)
		r.wantsRecords("S0 gone v2", "S1 live v1")
		w.deploy(file + "- {type: product, match: '^/outlet/', id: sku, fields: {sku: h2}}\n" + rule)
		w.change(func() { gone = false })
		w.sleep(2 * time.Hour)
		r.wantsRecords("S0 live v3", "S1 live v1")
	})
}

func TestASecondSiteJoinsADeployedPresetCrawl(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		price := 5
		w.script = func(request download.Request) (*download.Response, error) {
			if request.URL.Path() != "/p/1" {
				return reply(http.StatusNotFound, "")
			}
			return tagged(request, fmt.Sprintf(`<script type="application/ld+json">{"@type":"Product","sku":"A1","name":%q,"offers":{"price":%d}}</script>`, request.URL.Host(), price))
		}
		const file = "name: sim\nseeds: [%s]\nrevisit: 10m\nrecords: [{preset: product}]"
		w.deploy(fmt.Sprintf(file, "http://a.test/p/1"))
		r.runFunctions()
		w.sleep(5 * time.Minute)
		w.deploy(fmt.Sprintf(file, "http://a.test/p/1, http://b.test/p/1"))
		w.sleep(5 * time.Minute)
		w.change(func() { price = 6 })
		// The later visits are answered with 304, and must keep the records live.
		w.sleep(2 * time.Hour)
		r.wantsRecords("A1 live v2", "b.test/A1 live v2")
		if status := r.status(); len(status.IDWarnings) > 0 {
			w.t.Errorf("a false alarm: %q", status.IDWarnings)
		}
	})
}
