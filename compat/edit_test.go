package compat

import (
	"slices"
	"testing"
	"time"
)

// editWithTheUpgrade moves every product rule to another position, and gives the lamps a second site.
func (p *project) editWithTheUpgrade() {
	p.t.Helper()
	p.edit(shop, "records:\n", "records:\n  - {type: product, match: '^/outlet/', id: sku, fields: {sku: .code, label: h2}}\n")
	p.edit(lamps, "name: lamps\n", "name: lamps\nscope: {hosts: [lamps.example, second.example]}\n")
}

func TestAnEditThatComesWithTheUpgradeMakesNoFalseVersion(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, nextDay)
		released := p.releasedHistory(outputs)
		p.editWithTheUpgrade()
		p.both("run")
		p.checkHistory("after the revisits", released, todaysChanges())
		p.both("recrawl")
		p.both("run")
		p.checkHistory("after a recrawl", released, todaysChanges())
	})
}

func TestQuietAndAdaptiveRevisitsTakeOverTheReleasesState(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		const longest = 200 * time.Millisecond
		p, outputs := openLocal(t, release, nextDay)
		p.edit(shop, "budget: {", "budget: {rewrite_unchanged: 30d, ")
		p.edit(lamps, "revisit: 24h", "budget: {rewrite_unchanged: 30d}\nrevisit: {min: 100ms, max: "+longest.String()+"}")
		type sighting struct {
			ID       string
			LastSeen time.Time `json:"last_seen"`
		}
		// The first visit gives each page its seat, and the later ones are quiet.
		for range 3 {
			time.Sleep(2 * longest)
			began := time.Now().Truncate(time.Millisecond)
			p.both("run")
			p.checkHistory("after the revisits", p.releasedHistory(outputs), todaysChanges())
			for _, lamp := range decode[sighting](t, p.trawl("export", lamps)) {
				if lamp.LastSeen.Before(began) {
					t.Errorf("%s was last seen at %s, before a run that began at %s", lamp.ID, lamp.LastSeen, began)
				}
			}
		}
		p.checkFinished()
	})
}

func TestTheFeedTellsWhatChangedSinceTheReleasesVersions(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, _ := openLocal(t, release, nextDay)
		if before := p.both("changes", "--json"); before != "" {
			t.Errorf("the release wrote no feed, and it holds %s", before)
		}
		p.both("run")
		type event struct {
			Event   string
			Record  struct{ ID, Geo string }
			Changes map[string]struct{ Old any }
		}
		events := decode[event](t, p.trawl("changes", shop, "--json"))
		if !slices.ContainsFunc(events, func(e event) bool {
			return e.Record.ID == "A1" && e.Event == "changed" && e.Changes["label"].Old == "Mug A1"
		}) {
			t.Errorf("no event has A1's label as the release stored it: %+v", events)
		}
	})
}
