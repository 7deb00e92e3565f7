package sim

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/shared"
)

type product struct{ SKU, Price string }

// unfinished says what the region's replica still lacks. It is empty when every
// page has its outcome and every product its one record. Fresh says which records
// must hold the current price; the others may hold any that their geo was served.
func (r *region) unfinished(fresh func(p *page, geo string) bool) string {
	w, view := r.world, r.view()
	w.mu.Lock()
	defer w.mu.Unlock()
	stored := map[string]product{}
	err := view.Records.Each(w.ctx, records.Filter{}, func(record shared.Record) error {
		var fields product
		err := json.Unmarshal(record.Fields, &fields)
		stored[record.Geo+" "+record.ID] = fields
		return err
	})
	if err != nil {
		return err.Error()
	}
	for _, shard := range view.Shards {
		geo := shard.Spec.Geo
		for _, p := range w.site.pages {
			item, err := shard.Lookup(w.ctx, frontier.Request{URL: p.url()})
			want := frontier.Done
			if p.missing || p.poison {
				want = frontier.Failed
			}
			if err != nil || item.State != want {
				return fmt.Sprintf("%s in %s is %+v, not %s (%v)", p.url(), geo, item, want, err)
			}
			if want == frontier.Failed || p.movedTo != nil {
				continue
			}
			got := stored[geo+" "+p.sku]
			if !strings.HasPrefix(got.Price, geo+"-") || fresh(p, geo) && got.Price != price(geo, p.version) {
				return fmt.Sprintf("%s in %s has the price %q, and the site %q", p.sku, geo, got.Price, price(geo, p.version))
			}
			delete(stored, geo+" "+p.sku)
		}
	}
	if len(stored) > 0 {
		return fmt.Sprintf("records that no page gives: %v", stored)
	}
	return ""
}

// stillPending is what `trawl status` would wrongly show as work, in a crawl that has finished.
func (r *region) stillPending() string {
	status, err := report.Read(r.world.ctx, r.view(), report.Options{})
	if err != nil || status.Pages.Pending > 0 {
		return fmt.Sprintf("status shows %+v (%v)", status.Pages, err)
	}
	return ""
}

// checkOrder holds each write against P1 and P2: a URL is done only after its record
// and links are stored, and a record never goes back in time.
func (w *world) checkOrder(e written) {
	if e.refused || e.new.Token == "" {
		return
	}
	has := func(name table.Name, pk, sk string) bool {
		items, _ := e.region.tables.Get(w.ctx, name, []table.Key{{PK: pk, SK: sk}})
		return items[0].Token != ""
	}
	if e.table == table.Records && e.old.Token != "" {
		was, is := readRecord(e.old), readRecord(e.new)
		if is.LastSeen < was.LastSeen || is.edition() < was.edition() || is.Version-was.Version != min(is.edition()-was.edition(), 1) {
			w.t.Errorf("P2: %s went from %s to %s", e.PK, e.old.Body, e.new.Body)
		}
		if is.Version > was.Version && !has(table.History, e.PK, e.SK+"#"+was.LastChanged) {
			w.t.Errorf("P2: version %d of %s was replaced before it was in history", was.Version, e.PK)
		}
	}
	if !strings.HasPrefix(e.SK, "url#") || !strings.Contains(string(e.new.Body), `"state":"done"`) {
		return
	}
	parts := strings.Split(e.PK, "#")
	shard, p := strings.Join(parts[:3], "#"), w.site.byURL["http://"+parts[3]+e.SK[len("url#"):]]
	if p.movedTo == nil && !has(table.Records, "sim#product#"+p.sku, parts[1]+"#default") {
		w.t.Errorf("P1: %s is done before its record is stored", p.url())
	}
	for _, link := range p.links {
		if !has(table.Frontier, shard+"#"+link.host, "url#"+link.path) && !e.region.inInbox(shard, link.url()) {
			w.t.Errorf("P1: %s is done before its link to %s is stored", p.url(), link.url())
		}
	}
}

// inInbox reports whether a store that ran out of time has left a URL for claim to admit.
func (r *region) inInbox(shard, url string) bool {
	inbox, _ := r.tables.Range(r.world.ctx, table.Frontier, table.Range{PK: shard, Prefix: "job#inbox#"})
	return slices.ContainsFunc(inbox, func(it table.Item) bool { return strings.Contains(string(it.Body), `"url":"`+url+`"`) })
}

type storedRecord struct {
	Version     int
	LastSeen    string `json:"last_seen"`
	LastChanged string `json:"last_changed"`
	Fields      product
}

func readRecord(it table.Item) (r storedRecord) {
	_ = json.Unmarshal(it.Body, &r)
	return r
}

func (r storedRecord) edition() int {
	n, _ := strconv.Atoi(r.Fields.Price[strings.IndexByte(r.Fields.Price, '-')+1:])
	return n
}

// checkBudget is P3, by the tables' own bills.
func (w *world) checkBudget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for day, units := range w.bills {
		if units > w.crawl.WritesPerDay {
			w.t.Errorf("P3: %d units were billed on %s, and the budget is %d", units, day, w.crawl.WritesPerDay)
		}
	}
}

// checkRate is P4: over any stretch of time a host gets no more than its rate,
// give or take one request for each geo.
func (w *world) checkRate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for host, byGeo := range w.site.visits {
		var times []time.Time
		for geo, visits := range byGeo {
			times = append(times, visits...)
			// A shard that works in shifts has its share over a whole round of them.
			ahead := 0
			if regions.WantsShifts(w.crawl, w.regions[0].name) {
				ahead = (len(w.crawl.Shards) - 1) * int(math.Ceil(regions.ShiftLength.Seconds()*w.crawl.Politeness.Rate))
			}
			w.checkPace(host+" from "+geo, visits, len(w.crawl.Shards), ahead)
		}
		slices.SortFunc(times, time.Time.Compare)
		w.checkPace(host, times, 1, len(byGeo)-1)
	}
}

func (w *world) checkPace(who string, times []time.Time, divided, burst int) {
	delay := time.Duration(float64(time.Second) / w.crawl.Politeness.Rate)
	var earliest time.Time
	for _, at := range times {
		// A shard that takes turns with others may be up to half a turn early.
		if at.Before(earliest.Add(-time.Duration(burst)*delay - delay*time.Duration(min(len(w.crawl.Shards)-1, 1))/2 - 3*time.Millisecond)) {
			w.t.Errorf("P4: %s got a request at %s, %s too soon", who, at.Format("15:04:05.000"), earliest.Sub(at))
			return
		}
		if at.After(earliest) {
			earliest = at
		}
		earliest = earliest.Add(delay * time.Duration(divided))
	}
}
