package ui

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/shared"
)

const (
	maxRows    = 200
	maxChanges = 6
	// colours is how many the style sheet has for shards.
	colours = 8
)

// history is one record in every shard.
type history struct {
	Type, ID, Name string
	// Field is the one that is charted, among Choices. It is empty if none is a number.
	Field   string
	Choices []choice
	Charts  []lineChart
	// Rows has the newest versions first, out of Versions.
	Rows     []versionRow
	Versions int
}

type choice struct{ Name, Link string }

type versionRow struct {
	Shard, Value, Link string
	Colour, Version    int
	At                 stamp.Time
	// State is set for a shard's current version.
	State   string
	Changes []change
}

// change is a field's old and new value. If Field is empty, To is a remark such as "gone".
type change struct{ Field, From, To string }

// version is a record with its fields and times decoded.
type version struct {
	shared.Record
	fields map[string]json.RawMessage
	// The version was current between these times. until is when the next began, or when it was last seen.
	from, until stamp.Time
}

func newVersion(r shared.Record) version {
	v := version{Record: r, from: parseTime(r.LastChanged)}
	v.until = max(v.from, parseTime(r.LastSeen))
	_ = json.Unmarshal(r.Fields, &v.fields) // trawl wrote the fields, so they are valid.
	return v
}

// text is empty for a field that has no value.
func (v version) text(field string) string {
	var text string
	if json.Unmarshal(v.fields[field], &text) != nil {
		return string(v.fields[field])
	}
	return text
}

// number returns a field's value if it is a number small enough to chart.
func (v version) number(field string) (float64, bool) {
	n, err := strconv.ParseFloat(string(v.fields[field]), 64)
	return n, err == nil && math.Abs(n) < 1e100
}

func (v version) name() string { return cmp.Or(v.text("name"), v.text("title")) }

// track is a record's versions in one shard, the oldest first.
type track struct {
	shard    string
	colour   int
	versions []version
}

func shardName(geo, pool string) string {
	if pool == crawl.Default {
		return geo
	}
	return geo + "/" + pool
}

// histories groups an ID's versions by type and shard. They must be in the order of records.Store.Versions.
func histories(c *crawl.Crawl, all []shared.Record, field string) (found []history) {
	for _, recordType := range c.Types() {
		var tracks []track
		for _, r := range all {
			if r.Type != recordType {
				continue
			}
			v, shard := newVersion(r), shardName(r.Geo, r.Pool)
			if len(tracks) == 0 || tracks[len(tracks)-1].shard != shard {
				tracks = append(tracks, track{shard: shard, colour: len(tracks) % colours})
			}
			t := &tracks[len(tracks)-1]
			if n := len(t.versions); n > 0 {
				t.versions[n-1].until = v.from
			}
			t.versions = append(t.versions, v)
		}
		if len(tracks) > 0 {
			found = append(found, newHistory(tracks, c.Fields(recordType), field))
		}
	}
	return found
}

func newHistory(tracks []track, fields []crawl.Field, wanted string) history {
	current := tracks[0].versions[len(tracks[0].versions)-1]
	h := history{Type: current.Type, ID: current.ID, Name: current.name()}
	numeric := numericFields(tracks, fields)
	for _, name := range numeric {
		h.Choices = append(h.Choices, choice{name, recordLink(h.ID, name)})
	}
	if len(numeric) > 0 {
		at := slices.Index(numeric, wanted)
		if at < 0 {
			at = max(0, slices.Index(numeric, "price"))
		}
		h.Field = numeric[at]
	}
	h.Charts = lineCharts(tracks, h.Field)
	for _, t := range tracks {
		h.Versions += len(t.versions)
		for i := len(t.versions) - 1; i >= max(0, len(t.versions)-maxRows); i-- {
			h.Rows = append(h.Rows, t.row(i, fields, h.Field))
		}
	}
	slices.SortStableFunc(h.Rows, func(a, b versionRow) int { return cmp.Compare(b.At, a.At) })
	h.Rows = h.Rows[:min(len(h.Rows), maxRows)]
	return h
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

func (t track) row(i int, fields []crawl.Field, charted string) versionRow {
	v := t.versions[i]
	row := versionRow{Shard: t.shard, Colour: t.colour, Version: v.Version, At: v.from, Link: webLink(v.URL)}
	if v.State != shared.Gone {
		row.Value = v.amount(charted)
	}
	if i == len(t.versions)-1 {
		row.State = v.State
	}
	switch {
	case i > 0:
		row.Changes = changes(t.versions[i-1], v, fields)
	case v.Version == 1:
		row.Changes = []change{{To: "first seen"}}
	default:
		row.Changes = []change{{To: "the oldest kept"}}
	}
	return row
}

func changes(before, after version, fields []crawl.Field) (list []change) {
	switch {
	case after.State == shared.Gone && before.State != shared.Gone:
		list = append(list, change{To: "gone"})
	case after.State != shared.Gone && before.State == shared.Gone:
		list = append(list, change{To: "back"})
	}
	for _, f := range fields {
		was, is := before.text(f.Name), after.text(f.Name)
		if was == is {
			continue
		}
		if len(list) == maxChanges {
			return append(list, change{To: "and more"})
		}
		list = append(list, change{f.Name, cmp.Or(was, "(none)"), cmp.Or(is, "(none)")})
	}
	return list
}
