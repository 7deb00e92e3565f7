package records

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"trawl/internal/port/table"
)

const (
	listingRule = `{type: product, match: '^/list', each: li, id: sku, fields: {sku: .sku, price: .from, rank: .rank}}`
	detailRule  = `{type: product, match: '^/p/', id: sku, fields: {sku: .sku, price: .price, name: h1}}`
	outletRule  = `{type: product, match: '^/outlet/', id: sku, fields: {sku: .code, price: .sale, name: h2}}`
)

func rules(list ...string) string { return "records: [" + strings.Join(list, ", ") + "]" }

// edits are later versions of rules(listingRule, detailRule), with the positions of those two.
var edits = []struct {
	name, file      string
	listing, detail int
}{
	{"none", rules(listingRule, detailRule), 0, 1},
	{"inserted above", rules(outletRule, listingRule, detailRule), 1, 2},
	{"inserted between", rules(listingRule, outletRule, detailRule), 0, 2},
	{"appended", rules(listingRule, detailRule, outletRule), 0, 1},
	{"selectors", rules(strings.Replace(listingRule, ".from", ".low", 1), strings.Replace(detailRule, "h1", ".title", 1)), 0, 1},
	{"match and inserted", rules(outletRule, listingRule, strings.Replace(detailRule, "^/p/", "^/(p|item)/", 1)), 1, 2},
	{"everything", rules(outletRule, listingRule, `{type: product, match: '/p/\d', id: sku, fields: {sku: b, price: i, name: u}}`), 1, 2},
}

// asReleased strips the stored records of all that version 0.1.0 does not write.
func (f *fixture) asReleased() {
	ctx := f.t.(*testing.T).Context()
	f.must(f.records.Scan(ctx, "test#", func(rows []*table.Row[record]) error {
		for _, row := range rows {
			for i := range row.Value.Sources {
				row.Value.Sources[i].Signature = ""
			}
		}
		_, err := f.records.Put(ctx, rows...)
		return err
	}))
}

// eachEdit runs a test for every edit, alone and together with the upgrade from version 0.1.0.
func eachEdit(t *testing.T, before func(*fixture), after func(f *fixture, listing, detail int)) {
	for _, edit := range edits {
		for _, released := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s released=%t", edit.name, released), func(t *testing.T) {
				f := newFixture(t, edits[0].file)
				before(f)
				if released {
					f.asReleased()
				}
				f.edit(edit.file)
				after(f, edit.listing, edit.detail)
			})
		}
	}
}

func (f *fixture) listed(at, rule int, fields string) *Observation {
	page := f.seen(at, "/list", rule, fields)
	page.Sightings[0].Own = false
	return page
}

func TestAnEditOfTheRulesMakesNoFalseVersion(t *testing.T) {
	eachEdit(t, func(f *fixture) {
		f.batch(f.listed(1, 0, `{"price":4,"rank":1}`), f.seen(2, "/p/1", 1, `{"name":"Mug","price":5}`))
	}, func(f *fixture, listing, detail int) {
		f.store(f.listed(3, listing, `{"price":4,"rank":1}`), f.seen(4, "/p/1", detail, `{"name":"Mug","price":5}`), f.listed(5, listing, `{"price":4,"rank":1}`))
		if r := f.current(); r.Version != 1 {
			f.t.Fatalf("got version %d with %s", r.Version, r.Fields)
		}
		f.wantsLastSeen(5)
	})
}

func TestAGoneRecordComesBackWithItsPageAfterAnEditAndNotBefore(t *testing.T) {
	eachEdit(t, func(f *fixture) {
		own := f.seen(2, "/p/1", 1, `{"name":"Mug","price":5}`)
		f.batch(f.listed(1, 0, `{"price":4,"rank":1}`), own)
		f.store(f.again(3, own, Vanished))
	}, func(f *fixture, listing, detail int) {
		f.store(f.listed(4, listing, `{"price":4,"rank":1}`))
		f.wantsState("gone v2")
		f.store(f.seen(5, "/p/1", detail, `{"name":"Mug","price":5}`))
		f.wantsState("live v3")
	})
}

func TestRefsAndMessagesFromBeforeAnEditReachTheirRule(t *testing.T) {
	var own, inFlight *Observation
	for _, released := range []bool{false, true} {
		eachEdit(t, func(f *fixture) {
			own, inFlight = f.seen(2, "/p/1", 1, `{"name":"Mug","price":5}`), f.listed(3, 0, `{"price":3,"rank":1}`)
			f.batch(f.listed(1, 0, `{"price":4,"rank":1}`), own)
			if released {
				own.Sightings[0].Signature, inFlight.Sightings[0].Signature = "", ""
			}
		}, func(f *fixture, _, _ int) {
			f.store(inFlight)
			f.wantsState("live v1")
			f.wantsLastSeen(3)
			f.store(f.again(4, own, Unchanged))
			f.wantsLastSeen(4)
			f.store(f.again(5, own, Vanished))
			f.wantsState("gone v2")
		})
	}
}

func TestSwappingRulesThatAgreeChangesNothing(t *testing.T) {
	for _, released := range []bool{false, true} {
		f := newFixture(t, rules(listingRule, detailRule))
		own := f.seen(2, "/p/1", 1, `{"name":"Mug","price":5}`)
		f.batch(f.listed(1, 0, `{"price":5,"rank":1}`), own)
		f.store(f.again(3, own, Vanished))
		if released {
			f.asReleased()
		}
		f.edit(rules(detailRule, listingRule))
		f.store(f.listed(4, 1, `{"price":5,"rank":1}`))
		f.wantsState("gone v2")
		f.store(f.seen(5, "/p/1", 0, `{"name":"Mug","price":5}`))
		f.wantsState("live v3")
	}
}

func TestAListingRuleAddedAboveTheOnlyRuleDoesNotOverruleIt(t *testing.T) {
	f := newFixture(t, rules(detailRule))
	f.store(f.seen(1, "/p/1", 0, `{"name":"Mug","price":5}`))
	f.edit(rules(listingRule, detailRule))
	f.store(f.listed(2, 0, `{"price":4}`))
	f.wants(`live v1 {"sku":"A1","price":5,"name":"Mug"}`)
}

func TestAPageThatReturnsUnderAnotherRuleRevivesItsRecord(t *testing.T) {
	f := newFixture(t, rules(detailRule))
	own := f.seen(1, "/p/1", 0, `{"name":"Mug"}`)
	f.store(own, f.again(2, own, Vanished))
	f.edit(rules(strings.Replace(outletRule, "^/outlet/", "^/p/", 1), detailRule))
	f.store(f.seen(3, "/p/1", 0, `{"name":"Mug"}`))
	f.wantsState("live v3")
}

func TestGoneWhenStandsWhileAnotherRuleStillReadsThePage(t *testing.T) {
	f := newFixture(t, rules(`{type: product, id: sku, fields: {sku: .sku}, gone_when: .sold}`, detailRule))
	first := f.seen(1, "/p/1", 0, `{}`)
	f.store(first)
	for at := 2; at < 5; at++ {
		page := f.seen(at, "/p/1", 1, `{}`)
		page.Sightings = append(page.Sightings, f.Vanished(0, []Ref{page.Sightings[0].Ref})...)
		f.store(page)
		f.wantsState("gone v2")
	}
}

func TestAPageThatAMatchNoLongerCoversStopsSpeakingForItsRecord(t *testing.T) {
	narrowed := rules(listingRule, strings.Replace(detailRule, "^/p/", "^/item/", 1)) + "\nrevisit: 1h"
	f := newFixture(t, rules(listingRule, detailRule))
	f.batch(f.listed(1, 0, `{"price":4}`), f.seen(2, "/p/1", 1, `{"price":5}`))
	f.edit(narrowed)
	f.store(f.listed(3, 0, `{"price":4}`))
	f.wants(`live v1 {"sku":"A1","price":5}`)
	f.store(f.listed(int(day.Milliseconds()), 0, `{"price":4}`))
	f.wants(`live v2 {"sku":"A1","price":4}`)

	f = newFixture(t, rules(listingRule, detailRule))
	own := f.seen(1, "/p/1", 1, `{"price":5}`)
	f.store(own, f.again(2, own, Vanished))
	f.edit(narrowed)
	f.store(f.listed(3, 0, `{"price":5}`))
	f.wantsState("live v3")
}

func TestCountsFollowTheirRules(t *testing.T) {
	old := newFixture(t, edits[0].file)
	listing, detail := old.TallyName(0), old.TallyName(1)
	for _, edit := range edits {
		f := newFixture(t, edit.file)
		// Some pages have been counted again since the edit.
		again := f.TallyName(edit.detail)
		want := map[string]Tallied{listing: {Rule: edit.listing}, detail: {Rule: edit.detail}, again: {Rule: edit.detail}}
		if got := f.TalliedRules(slices.Collect(maps.Keys(want))); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", edit.name, got, want)
		}
	}
	removed := newFixture(t, rules(strings.Replace(detailRule, "id: sku", "id: name", 1)))
	if got, want := removed.TalliedRules([]string{listing, detail, "product"}), (map[string]Tallied{detail: {OtherID: true}, "product": {}}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAChangedIDIsToldFromAChangedPage(t *testing.T) {
	ref := func(file, id string, released bool) []Ref {
		f := newFixture(t, rules(file))
		r := f.Sighting(Found{ID: id, Items: 1, Fields: map[string]json.RawMessage{"sku": json.RawMessage(`"A1"`)}}, "/p/1").Ref
		if released {
			r.Signature = ""
		}
		return []Ref{r}
	}
	byName, otherSelector := strings.Replace(detailRule, "id: sku", "id: name", 1), strings.Replace(detailRule, ".sku", ".ean", 1)
	for _, c := range []struct {
		name        string
		before, now []Ref
		changed     bool
	}{
		{"another id", ref(detailRule, "A1", false), ref(byName, "Mug", false), true},
		{"another id with the upgrade", ref(detailRule, "A1", true), ref(byName, "Mug", false), true},
		{"another selector for the id", ref(detailRule, "A1", false), ref(otherSelector, "4001", false), true},
		{"another selector, the same value", ref(detailRule, "A1", false), ref(otherSelector, "A1", false), false},
		{"another product on the page", ref(detailRule, "A1", false), ref(detailRule, "B2", false), false},
		{"a second site", ref(detailRule, "A1", true), ref(detailRule, "shop.example/A1", false), false},
	} {
		if got := ChangedIDs(c.before, c.now); len(got) > 0 != c.changed {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
