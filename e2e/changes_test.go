package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"trawl/internal/testing/emulator"
)

// event is a line of `changes --json`.
type event struct {
	ID                   string `json:"event_id"`
	Cursor, Event, Crawl string
	Record               record
	Changes              map[string]struct{ Old, New any }
}

func (p *project) changes(args ...string) []event {
	p.t.Helper()
	return jsonLines[event](p.do("changes", append(args, "--json")...).exits(0))
}

func priceEvents(events []event) (list []string) {
	for _, e := range events {
		list = append(list, fmt.Sprint(e.Event, " ", e.Record.Geo, " ", e.Record.ID, " ", e.Changes["price"]))
	}
	slices.Sort(list)
	return list
}

func TestChangesListsTheSecondDayWithOldAndNewValues(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 4)
		p := place(shop.project(t, everyPeriod+twoGeos+boutiqueRules))
		p.run()
		first := p.changes()
		equal(t, "events of the first day", len(first), 8)
		cursor := first[7].Cursor

		shop.sell(0, "9.90")
		shop.sell(1, "10.40")
		shop.handle("/p/2", reply(404, ""))
		shop.nextDay()
		p.run()
		equal(t, "the second day", priceEvents(p.changes("--after", cursor, "--geo", "de")),
			[]string{"changed de S0 {10.50 9.90}", "changed de S1 {10.50 10.40}", "gone de S2 {<nil> <nil>}"})
		drops := p.changes("--type", "product", "--when", `new.price < old.price * 0.95 && geo == "us"`)
		equal(t, "drops", priceEvents(drops), []string{"changed us S0 {10.50 9.90}"})

		since := p.changes("--after", cursor)[0].Record.LastChanged
		for _, e := range p.changes("--after", cursor) {
			since = min(since, e.Record.LastChanged)
		}
		equal(t, "events since", len(p.changes("--since", since)), 6)
		equal(t, "export --since", ids(p.records("--since", since, "--geo", "us")), []string{"S0", "S1", "S2"})
		p.do("changes").exits(0).prints("changed  product S0 in de/default  price: 10.50 → 9.90\n", "gone     product S2 in us/default\n")

		p.do("delete", "--yes", "--geo", "us").exits(0)
		equal(t, "events after deleting a geo", len(p.changes()), 7)
		p.do("delete", "--yes").exits(0)
		equal(t, "events after deleting all", len(p.changes()), 0)
	})
}

func TestChangesRefusesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	p := newBoutique(t, 1).project(t, boutiqueRules)
	p.do("changes").exits(1).says("has no state")
	p.run()
	p.do("changes", "--after", "yesterday").exits(2).says("not a cursor")
	p.do("changes", "--when", "new.prise < 1").exits(2).says("prise")
	p.do("changes", "--type", "review").exits(2).says("it has product")
	p.do("changes", "--geo", "fr").exits(2).says("no geo")
}

func TestFollowingChangesSeesARunAndAReextraction(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, "archive: true"+boutiqueRules)
	p.run()
	follower := p.start("changes", "--follow")
	shop.edit(p, "archive: true"+strings.Replace(boutiqueRules, "name: h1", "name: title", 1))
	p.do("reextract").exits(0)
	eventually(t, "the change", func() bool { return strings.Contains(follower.stdout.String(), `name: "Mug 0" → "Mug"`) })
	follower.signal(os.Interrupt).exits(130).prints("new      product S0")
}

func TestAReaderBehindTheFeedIsToldOfTheGap(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, everyPeriod+boutiqueRules)
	p.run()
	cursor := p.changes()[0].Cursor
	shop.edit(p, everyPeriod+"history: {keep: 1s}"+boutiqueRules)
	shop.sell(0, "9.90")
	shop.nextDay()
	p.run()
	eventually(t, "the change to expire", func() bool { return len(p.changes()) == 0 })
	told := p.do("changes", "--after", cursor).exits(1).says("a gap", "trawl export")
	_, next, _ := strings.Cut(told.stderr, "--after ")
	p.do("changes", "--after", next).exits(0)
}

func TestDiffAndGetShowWhereALongTextChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := newProject(t, "seeds: [%s/]\n%srecords: [{type: terms, id: name, fields: {name: h1, body: {css: main, type: markdown}}}]", s.URL, everyPeriod)
	for _, fee := range []string{"5", "6", "70"} {
		s.page("/", "<h1>T</h1><main>"+strings.Repeat("<p>This clause stays as it is.", 20)+"<p>The fee is "+fee+" euros.</main>")
		p.do("run").exits(0)
		p.do("recrawl").exits(0)
	}
	p.do("diff", "T").exits(0).prints("version 2 (", "--- body, version 2\n+++ body, version 3\n", "\n-The fee is 6 euros.\n+The fee is 70 euros.\n")
	p.do("diff", "T", "--from", "1", "--to", "2").exits(0).prints("\n-The fee is 5 euros.\n+The fee is 6 euros.\n")
	p.do("diff", "T", "--to", "1").exits(0).prints("no earlier version")
	p.do("diff", "T", "--from", "9").exits(1).says("no version 9", "the current one is version 3")
	p.do("diff", "T", "--from", "first").exits(2).says("is no version")
	p.do("get", "T").exits(0).prints(`The fee is 6 euros." → …`)
}

func TestFollowingAnExportOnAWSSaysWhatItsScansCost(t *testing.T) {
	t.Parallel()
	p := newBoutique(t, 2).project(t, boutiqueRules).onAWS()
	p.run()
	follower := p.start("export", "--to", emulator.Postgres(t), "--follow")
	eventually(t, "the notice", func() bool { return strings.Contains(follower.stderr.String(), "a month") })
	follower.signal(os.Interrupt).says("scans the whole records table", "outputs")
}
