package compat

import (
	"slices"
	"testing"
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
