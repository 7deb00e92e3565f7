package ui

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/crawl/seedfile"
	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/state/feed"
	"trawl/internal/state/records"
	"trawl/shared"
)

const (
	eventsPerPage, largestMoves = 50, 5
	// searchedEvents is how many events a page and its largest moves are picked from, and billedEvents where reads are billed.
	searchedEvents, billedEvents = 250_000, 5_000
	// newFields is how many of a new record's fields are shown.
	newFields = 4
	// offeredHosts bounds the hosts that the filter suggests.
	offeredHosts = 200
)

// changesView lists the latest events.
type changesView struct {
	Selectors    []selector
	Host, Before string
	Hosts        []string
	// Filtered is set if the URL narrows the events in any way.
	Filtered bool
	// Moves is nil if no number has moved.
	Moves *movesCard
	Rows  []eventRow
	Reach changes.Reach
	// Retention is how long the feed keeps events, and Silent lists the regions that write none.
	Retention string
	Silent    []string
	// Lost names a long value that can't be shown.
	Lost  string
	Pager pager
	CSV   string
}

type eventRow struct {
	Key, Kind, Type string
	At              stamp.Time
	Label           label
	// Values are shown for a record that is new, gone or back, and Difference for any version but the first.
	Values     []namedValue
	Difference difference
}

type namedValue struct {
	Field string
	Value value
}

type movesCard struct {
	Field        string
	Choices      []choice
	Falls, Rises moveList
	Reach        changes.Reach
}

// choice is a link among several, of which one leads to the page on show.
type choice struct {
	Name, Link string
	Chosen     bool
}

type moveList struct {
	// Noun is "fall" or "rise". Rows are the largest of Total.
	Noun  string
	Total int
	Rows  []moveRow
}

type moveRow struct {
	Label  label
	At     stamp.Time
	Change fieldChange
}

func eventKinds() []string { return []string{shared.Changed, shared.New, shared.Gone, shared.Back} }

func (r *request) eventFilter() (f changes.Filter, err error) {
	f = changes.Filter{Type: r.get("type"), Geo: r.get("geo"), Kind: r.get("kind"), Host: strings.ToLower(r.get("host"))}
	if f.Kind != "" && !slices.Contains(eventKinds(), f.Kind) {
		return f, refuse("%q is no kind of change; use %s", f.Kind, strings.Join(eventKinds(), ", "))
	}
	// A host is often pasted with its scheme, or typed in its own script.
	if u, err := seedfile.ParseURL(f.Host); err == nil {
		f.Host = u.Host()
	}
	for name, bound := range map[string]*stamp.Time{"since": &f.Since, "before": &f.Before} {
		at, ok := changes.ParseTime(r.get(name))
		if !ok {
			return f, refuse("%s=%q is not a time; use 24h, 7d, 2026-12-01 or 2026-12-01T06:00:00Z", name, r.get(name))
		}
		*bound = at
	}
	return f, nil
}

func readChanges(ctx context.Context, r *request, _ *content) (*content, error) {
	filter, err := r.eventFilter()
	if err != nil {
		return nil, err
	}
	from, ok := changes.ParsePlace(r.after())
	if !ok {
		return nil, errPlace
	}
	effort := changes.Effort{Events: searchedEvents, Until: r.deadline()}
	if r.billed {
		effort.Events = billedEvents
	}
	latest, err := r.readings.journal.Latest(ctx, filter, from, eventsPerPage, effort)
	if err != nil {
		return nil, err
	}
	var moves changes.Moves
	if r.after() == "" && !latest.Unfinished {
		moves, err = r.readings.journal.Moves(ctx, filter, r.get("field"), largestMoves, effort)
		if err != nil {
			return nil, err
		}
	}
	coverage, err := r.Feed.Coverage(ctx)
	if err != nil {
		return nil, err
	}
	v := r.changesForm()
	v.Filtered, v.Moves, v.Reach = filter != changes.Filter{}, r.movesCard(moves), latest.Reach
	v.Retention, v.Silent, v.Lost = span(r.Feed.Retention()), coverage.Silent, latest.Gap
	for _, e := range latest.Events {
		v.Rows = append(v.Rows, r.eventRow(e))
	}
	next := latest.Next.String()
	if latest.Unfinished {
		next = ""
	}
	v.Pager, v.CSV = r.pager(next), r.link().with("after", "", "field", "").csv()
	return &content{title: "Changes", data: v, unfinished: latest.Unfinished || moves.Unfinished}, nil
}

func (r *request) changesForm() *changesView {
	since := r.selector("since", "Time", "Any time", []string{"1h", "24h", "7d"})
	for i, text := range []string{"Last hour", "Last 24 hours", "Last 7 days"} {
		since.Options[1+i].Text = text
	}
	v := &changesView{Host: r.get("host"), Before: r.get("before")}
	v.Selectors = slices.Concat([]selector{since, r.selector("kind", "Kind", "All kinds", eventKinds())}, r.recordSelectors())
	hosts := map[string]bool{}
	for i := 0; i < len(r.status.Hosts) && len(hosts) < offeredHosts; i++ {
		hosts[r.status.Hosts[i].Host] = true
	}
	v.Hosts = slices.Sorted(maps.Keys(hosts))
	return v
}

func (r *request) eventRow(e shared.Event) eventRow {
	v := newVersion(e.Record)
	row := eventRow{Key: e.ID, Kind: e.Kind, At: v.from, Label: v.label(r.Crawl)}
	if len(r.Crawl.Types()) > 1 {
		row.Type = v.Type
	}
	if v.Version > 1 {
		row.Difference = newDifference(r.Crawl, v, e.Changes, inList())
	}
	if len(row.Difference.Fields) > 0 {
		return row
	}
	for _, field := range mainFields(r.Crawl, v.Type, newFields) {
		if shown := v.value(field); !shown.Absent {
			shown.Text = clip(cutTo(shown.Text, cellLength))
			row.Values = append(row.Values, namedValue{field, shown})
		}
	}
	return row
}

func (r *request) movesCard(moves changes.Moves) *movesCard {
	if moves.Field == "" {
		return nil
	}
	list := func(noun string, total int, events []shared.Event) moveList {
		l := moveList{Noun: noun, Total: total}
		for _, e := range events {
			v := newVersion(e.Record)
			change, _ := newFieldChange(v, e.Changes, moves.Field, inList())
			l.Rows = append(l.Rows, moveRow{v.label(r.Crawl), v.from, change})
		}
		return l
	}
	card := &movesCard{Field: moves.Field, Reach: moves.Reach, Falls: list("fall", moves.Fell, moves.Falls), Rises: list("rise", moves.Rose, moves.Rises)}
	for _, field := range moves.Fields {
		card.Choices = append(card.Choices, choice{field, r.link().with("field", field).String(), field == moves.Field})
	}
	return card
}

// changesCSV has a row for each changed field of every event that passes the filter. Like `trawl changes`, it starts with the oldest.
func changesCSV(ctx context.Context, r *request, out *download) error {
	filter, err := r.eventFilter()
	if err != nil {
		return err
	}
	query := feed.Query{Type: filter.Type, Geo: filter.Geo}
	if filter.Since != 0 {
		query.After = feed.Since(filter.Since)
	}
	rows := out.table("time", "event", "type", "id", "geo", "pool", "version", "name", "url", "event_id", "field", "old", "new", "percent")
	return r.Feed.Each(ctx, query, func(page feed.Page) error {
		for i := range page.Events {
			if !filter.Selects(&page.Events[i]) {
				continue
			}
			for _, cells := range r.eventCells(&page.Events[i]) {
				if err := rows.Write(cells); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *request) eventCells(e *shared.Event) (rows [][]string) {
	v := newVersion(e.Record)
	own := []string{v.LastChanged, e.Kind, v.Type, v.ID, v.Geo, v.Pool, strconv.Itoa(v.Version), v.text(records.NameField(r.Crawl, v.Type)), v.URL, e.ID}
	if len(e.Changes) == 0 {
		return [][]string{append(own, "", "", "", "")}
	}
	for _, field := range inFileOrder(r.Crawl, v.Type, e.Changes) {
		percent := ""
		if p, ok := changes.Percent(e.Changes, field); ok {
			percent = strconv.FormatFloat(p, 'f', 2, 64)
		}
		rows = append(rows, append(slices.Clone(own), field, changes.Text(e.Changes[field].Old), changes.Text(e.Changes[field].New), percent))
	}
	return rows
}
