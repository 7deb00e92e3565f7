package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// addedURL was added just before the fixtures were taken, and no page links to it.
const addedURL = "http://shop.example/p/A6"

// version is the part of an exported record that no later visit may change.
type version struct {
	Type, ID, Geo, Pool string
	Version             int
	State               string
	FirstSeen           string `json:"first_seen"`
	LastChanged         string `json:"last_changed"`
	Fields              map[string]any
}

// history holds the versions of each record, oldest first, under a name such as "A1 de".
type history map[string][]version

func readHistory(versions []version) history {
	slices.SortFunc(versions, func(a, b version) int { return a.Version - b.Version })
	h := history{}
	for _, v := range versions {
		// Whether a record is live or stale depends on the clock.
		v.State = strings.Replace(v.State, "stale", "live", 1)
		h[v.ID+" "+v.Geo] = append(h[v.ID+" "+v.Geo], v)
	}
	return h
}

func (p *project) history() history {
	p.t.Helper()
	return readHistory(decode[version](p.t, p.both("export", "--history")))
}

// releasedHistory is what the release itself exported from a fixture.
func (p *project) releasedHistory(outputs []output) history {
	var versions []version
	for _, o := range outputs {
		if slices.Contains(o.Args, "--history") {
			versions = append(versions, decode[[]version](p.t, encode(p.t, o.Lines))[0]...)
		}
	}
	return readHistory(versions)
}

// changes holds, by a record's name, the fields in which its next version differs.
type changes map[string]map[string]any

// todaysChanges is all that today's site has and the fixtures' tables have not.
func todaysChanges() changes {
	tags := []any{"blue", "tall"}
	all := changes{"L2 default": {"price": json.Number("9.90")}}
	for _, geo := range []string{"us", "de"} {
		all["A1 "+geo] = map[string]any{"label": "Tall mug"}
		all["A2 "+geo] = map[string]any{"price": json.Number("9.90")}
		all["A3 "+geo] = map[string]any{"label": "Große Tasse"}
		all["A5 "+geo] = map[string]any{"price": json.Number("12.50"), "stock": json.Number("7"), "tags": tags, "shelf": "top"}
		all["A6 "+geo] = map[string]any{"price": json.Number("12.50"), "stock": json.Number("7"), "tags": tags, "sku": "A6"}
	}
	return all
}

func (c changes) only(names ...string) changes {
	picked := changes{}
	for _, name := range names {
		picked[name] = c[name]
	}
	return picked
}

// checkHistory requires every version from before, unchanged, and exactly one more for each change.
func (p *project) checkHistory(when string, before history, changed changes) {
	p.t.Helper()
	got, want := p.history(), maps.Clone(before)
	for name, fields := range changed {
		// A new version's times come from the clock, so they are taken as found.
		var found version
		if versions := got[name]; len(versions) > 0 {
			found = versions[len(versions)-1]
		}
		next := version{Type: "product", ID: found.ID, Geo: found.Geo, Pool: found.Pool, State: "live", FirstSeen: found.FirstSeen}
		if versions := before[name]; len(versions) > 0 {
			next = versions[len(versions)-1]
		}
		merged := map[string]any{}
		maps.Copy(merged, next.Fields)
		maps.Copy(merged, fields)
		next.Version, next.LastChanged, next.Fields = next.Version+1, found.LastChanged, merged
		want[name] = append(slices.Clone(before[name]), next)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Fatalf("the history %s (-want +got):\n%s", when, diff)
	}
}

// checkFinished requires the shop's counts of a crawl that has seen all of today's site.
func (p *project) checkFinished() {
	p.t.Helper()
	// Each shard has 14 pages that answer, A4 that does not, and one that robots.txt forbids.
	const want = "{Pending:0 Done:28 Failed:2 Skipped:2 Overdue:0 InFlight:0}"
	if got := fmt.Sprintf("%+v", decode[status](p.t, p.trawl("status", shop, "--json"))[0].Pages); got != want {
		p.t.Errorf("the pages are %s, want %s\n%s", got, want, p.trawl("export", shop, "--pages", "--format", "csv"))
	}
}

// checkVisits requires the number of logins, no request for a cursor of a pass that
// is over, and one download of each of the unchanged pages, named like "de /p/A3". A new
// release may read a page better, so it sends none of an older one's validators.
func (p *project) checkVisits(visits []visit, logins int, unchanged ...string) {
	p.t.Helper()
	statuses := map[string][]int{}
	for _, v := range visits {
		statuses[v.geo+" "+v.uri] = append(statuses[v.geo+" "+v.uri], v.status)
		if v.method == "POST" && v.uri == "/login" {
			logins--
		}
		if strings.Contains(v.uri, "cursor=day1") || strings.Contains(v.uri, "cursor=day2") {
			p.t.Errorf("a retired cursor was requested: %v", v)
		}
	}
	if logins != 0 {
		p.t.Errorf("the logins are off by %d: %v", -logins, visits)
	}
	for _, page := range unchanged {
		if !slices.Equal(statuses[page], []int{200}) {
			p.t.Errorf("%s was answered with %v, want one download in full", page, statuses[page])
		}
	}
}

// checkReextract reads the archive with the same rules, and then with one more field.
func (p *project) checkReextract(before history) {
	p.t.Helper()
	p.both("reextract")
	p.checkHistory("after reextract with the same rules", before, nil)

	p.edit(shop, "      sku: .sku\n", "      sku: .sku\n      maker: .maker\n")
	counts := decode[map[string]json.Number](p.t, p.trawl("reextract", shop, "--json"))[0]
	if counts["expired"] != "0" || counts["unreadable"] != "0" || counts["never_collected"] != "0" {
		p.t.Errorf("reextract counted %v", counts)
	}
	changed := changes{}
	for _, name := range []string{"A1 us", "A1 de", "A2 us", "A2 de", "A3 us", "A3 de"} {
		changed[name] = map[string]any{"maker": "Acme"}
	}
	p.checkHistory("after reextract with a new field", before, changed)
	if visits := p.site.takeVisits(); len(visits) > 0 {
		p.t.Errorf("reextract sent requests: %v", visits)
	}
}
