package ui

import (
	"cmp"
	"context"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
	"trawl/shared"
)

const (
	maxRows = 200
	// colours is how many the style sheet has for shards.
	colours = 8
)

// recordView is what `trawl get` says of an ID.
type recordView struct {
	Query string
	// Histories has one entry for each record that the ID names. Without any, Search links to a search for it.
	Histories   []history
	Search, CSV string
}

// history is one record in every shard.
type history struct {
	Type  string
	Label label
	// Shards and Fields are the columns and rows of the current versions.
	Shards []shardColumn
	Fields []fieldRow
	// Field is the one that is charted, among Choices. It is empty if none is a number.
	Field   string
	Choices []choice
	Charts  []lineChart
	// Rows has the newest versions first, out of Versions.
	Rows     []versionRow
	Versions int
}

type shardColumn struct {
	Name, State, URL, Why            string
	Colour                           int
	FirstSeen, LastSeen, LastChanged stamp.Time
}

type fieldRow struct {
	Name string
	// Cells are named for their shards.
	Cells []namedValue
}

type versionRow struct {
	Shard, Link     string
	Colour, Version int
	At              stamp.Time
	Value           value
	// State is set for a shard's current version.
	State string
	// Remark is "gone", "first seen" or the like.
	Remark     string
	Difference difference
}

// track is a record's versions in one shard, the oldest first.
type track struct {
	shard    string
	colour   int
	versions []version
}

func (t track) current() version { return t.versions[len(t.versions)-1] }

// lookUp returns the versions of the ID in the URL. An ID may end in a space, but one that was pasted more likely does by accident.
func lookUp(ctx context.Context, r *request) ([]shared.Record, error) {
	id := r.query.Get("id")
	if id == "" {
		return nil, refuse("this address names no record; search for one under Records")
	}
	versions, err := r.Records.LookupWithoutScan(ctx, id)
	if err == nil && len(versions) == 0 && id != r.get("id") {
		return r.Records.LookupWithoutScan(ctx, r.get("id"))
	}
	return versions, err
}

func readRecord(ctx context.Context, r *request, _ *content) (*content, error) {
	all, err := lookUp(ctx, r)
	if err != nil {
		return nil, err
	}
	v := &recordView{Query: r.get("id"), Search: linkTo("records", "q", r.get("id")).String(), CSV: r.link().with("field", "").csv()}
	var tracks []track
	for _, ofShard := range changes.ByRecord(all) {
		if len(tracks) > 0 && (tracks[0].current().Type != ofShard[0].Type || tracks[0].current().ID != ofShard[0].ID) {
			v.Histories, tracks = append(v.Histories, newHistory(r.Crawl, tracks, r.get("field"))), nil
		}
		t, err := readTrack(ctx, r, ofShard)
		if err != nil {
			return nil, err
		}
		t.colour = len(tracks) % colours
		tracks = append(tracks, t)
	}
	if len(tracks) == 0 {
		return &content{title: v.Query, data: v}, nil
	}
	v.Histories = append(v.Histories, newHistory(r.Crawl, tracks, r.get("field")))
	return &content{title: v.Histories[0].Label.Name, data: v}, nil
}

func readTrack(ctx context.Context, r *request, ofShard []shared.Record) (track, error) {
	t := track{shard: shardName(ofShard[0].Geo, ofShard[0].Pool)}
	for i, record := range ofShard {
		t.versions = append(t.versions, newVersion(record))
		if i > 0 {
			t.versions[i-1].until = t.versions[i].from
		}
	}
	if !slices.ContainsFunc(r.Crawl.Rules, func(rule crawl.Rule) bool { return rule.Type == ofShard[0].Type && len(rule.Expect) > 0 }) {
		return t, nil
	}
	first := max(0, len(ofShard)-maxPoints)
	kept, err := r.Records.Kept(ctx, ofShard[first:])
	for i := range kept {
		t.versions[first+i].kept = kept[i]
	}
	return t, err
}

func newHistory(c *crawl.Crawl, tracks []track, wanted string) history {
	first := tracks[0].current()
	h := history{Type: first.Type, Label: first.label(c)}
	h.addCurrent(c, tracks)
	numeric := numericFields(tracks, c.Fields(h.Type))
	if len(numeric) > 0 {
		at := slices.Index(numeric, wanted)
		if at < 0 {
			at = max(0, slices.Index(numeric, "price"))
		}
		h.Field = numeric[at]
	}
	for _, name := range numeric {
		h.Choices = append(h.Choices, choice{name, recordLink(first.ID, name) + "#history", name == h.Field})
	}
	h.Charts = lineCharts(tracks, h.Field)
	h.addRows(c, tracks)
	return h
}

// addCurrent sets the shards' current versions side by side.
func (h *history) addCurrent(c *crawl.Crawl, tracks []track) {
	names := map[string]bool{}
	for _, f := range c.Fields(h.Type) {
		names[f.Name] = true
	}
	for _, t := range tracks {
		v := t.current()
		h.Shards = append(h.Shards, shardColumn{
			Name: t.shard, State: v.State, URL: v.URL, Why: linkTo("why", "url", v.URL, "geo", v.Geo).String(), Colour: t.colour,
			FirstSeen: parseTime(v.FirstSeen), LastSeen: parseTime(v.LastSeen), LastChanged: v.from,
		})
		for name := range v.fields {
			names[name] = true
		}
	}
	for _, name := range inFileOrder(c, h.Type, names) {
		row := fieldRow{Name: name}
		for _, t := range tracks {
			row.Cells = append(row.Cells, namedValue{t.shard, t.current().value(name)})
		}
		h.Fields = append(h.Fields, row)
	}
}

// addRows lists each shard's current version, however old, and the newest of the others.
func (h *history) addRows(c *crawl.Crawl, tracks []track) {
	type entry struct {
		track *track
		at    int
	}
	var current, replaced []entry
	for i := range tracks {
		t := &tracks[i]
		h.Versions += len(t.versions)
		current = append(current, entry{t, len(t.versions) - 1})
		for at := len(t.versions) - 2; at >= max(0, len(t.versions)-maxRows); at-- {
			replaced = append(replaced, entry{t, at})
		}
	}
	newestFirst := func(a, b entry) int { return cmp.Compare(b.track.versions[b.at].from, a.track.versions[a.at].from) }
	slices.SortStableFunc(replaced, newestFirst)
	shown := slices.Concat(current, replaced[:min(len(replaced), max(0, maxRows-len(current)))])
	slices.SortStableFunc(shown, newestFirst)
	for _, e := range shown {
		h.Rows = append(h.Rows, e.track.row(c, e.at, h.Field))
	}
}

func numericFields(tracks []track, fields []crawl.Field) (names []string) {
	for _, f := range fields {
		isNumber := func(v version) bool { _, ok := v.number(f.Name); return ok }
		if slices.ContainsFunc(tracks, func(t track) bool { return slices.ContainsFunc(t.versions, isNumber) }) {
			names = append(names, f.Name)
		}
	}
	return names
}

func (t track) row(c *crawl.Crawl, i int, charted string) versionRow {
	v := t.versions[i]
	row := versionRow{Shard: t.shard, Colour: t.colour, Version: v.Version, At: v.from, Value: v.value(charted)}
	row.Value.Text, row.Value.Absent = clip(row.Value.Text), row.Value.Absent || v.State == shared.Gone
	if i == len(t.versions)-1 {
		row.State = v.State
	}
	switch {
	case i > 0:
		before := t.versions[i-1]
		row.Remark, row.Link = changes.StateChange(before.Record, v.Record), diffLink(v)
		row.Difference = newDifference(c, v, records.Differences(before.fields, v.fields), inList())
	case v.Version == 1:
		row.Remark = "first seen"
	default:
		row.Remark = "the oldest kept"
	}
	return row
}

// recordCSV has every kept version, as `trawl export --history` does.
func recordCSV(ctx context.Context, r *request, out *download) error {
	versions, err := lookUp(ctx, r)
	if err != nil {
		return err
	}
	rows := out.records(r.Crawl, "")
	for _, v := range versions {
		if err := rows.Write(v); err != nil {
			return err
		}
	}
	return nil
}
