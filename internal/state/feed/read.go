package feed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/shared"
)

const (
	defaultLimit = 200
	// listSize is how many hints of a stripe one Read looks at.
	listSize = 16
	// A reader waits at a version that is not stored for patience, which keeps events in order
	// when all is well. It then goes on, and keeps the hint as a straggler until stragglerLife.
	patience      = 2 * time.Second
	stragglerLife = 2 * records.MergeTime
	// maxStragglers bounds a cursor's length. With that many, a reader waits for the oldest to end.
	maxStragglers = 32
	// An idle reader's place moves up to idleMargin behind the horizon, once it is idleStep behind.
	// It then never looks older than the feed, and seldom needs storing.
	idleStep, idleMargin = time.Hour, 10 * time.Minute
)

// Query selects events.
type Query struct {
	After Cursor
	// Limit is the most events to return; zero is a few hundred.
	Limit int
	// Type, Geo and Pool narrow the events where they are set.
	Type, Geo, Pool string

	// asOf and until are set by Each. Hints dated after until are left alone, and other regions' are
	// read beyond their horizons.
	asOf, until stamp.Time
}

func (q *Query) limit() int { return cmp.Or(q.Limit, defaultLimit) }

func (q *Query) wants(v records.Version) bool {
	geo, pool := records.ShardOf(v.Key)
	return cmp.Or(q.Geo, geo) == geo && cmp.Or(q.Pool, pool) == pool && (q.Type == "" || q.Type == records.TypeOf(v.Key))
}

// Page is what one Read found.
type Page struct {
	Events []shared.Event
	// Next is where to go on. It may move although there are no Events.
	Next Cursor
	// More is set when reading on at once may find more. Waiting is set when this
	// region has announced changes that can be read in a moment.
	More, Waiting bool
	// Gap says in a sentence that events have expired unread. It is empty if none has.
	Gap string
}

// entry is one announced version, in the queue of a Read.
type entry struct {
	records.Version
	log *log
	// name is its hint's, index its position there, and last is set for the hint's last one.
	name  string
	index int
	last  bool
	// wanted is set when the query selects it.
	wanted bool
	// straggler is set when it is being looked at again.
	straggler *straggler
}

// reading is one Read.
type reading struct {
	feed   *Feed
	query  Query
	places *places
	// cutoff is the date of the oldest event that is kept.
	cutoff stamp.Time
	// ceilings keeps the cursors of events that are read beyond a horizon from passing it.
	ceilings map[string]string
	page     Page
}

// Read returns the next events, oldest first. It writes nothing and never waits. A version
// is told once, unless a repair tells it again under the same event ID.
func (f *Feed) Read(ctx context.Context, q Query) (Page, error) {
	at, err := q.After.parse()
	if err != nil {
		return Page{}, err
	}
	r := &reading{feed: f, query: q, places: at, cutoff: stamp.Now().Add(-f.Retention()), ceilings: map[string]string{}}
	if q.After == "" {
		at.start = r.cutoff
	}
	logs, err := f.logs(ctx, cmp.Or(q.asOf, stamp.Now()))
	if err != nil {
		return Page{}, err
	}
	queue, err := r.queue(ctx, logs)
	if err != nil {
		return Page{}, err
	}
	// Each log has its own place by now, and one that appears later is to be read whole. Without
	// the start, which differs from reader to reader, an event has the same cursor each time it is told.
	at.start = 0
	if err := r.tell(ctx, queue); err != nil {
		return Page{}, err
	}
	r.page.Next = at.cursor(nil)
	return r.page, nil
}

// queue lists the entries to look at, in order, with no more wanted ones than the limit.
func (r *reading) queue(ctx context.Context, logs []log) (queue []entry, err error) {
	// end is the first name after which some log has hints that were not listed.
	end := ""
	for i := range logs {
		l := &logs[i]
		if r.places.regions[l.region] == nil {
			r.places.regions[l.region] = &place{key: timeKey(r.places.start)}
		}
		again, err := r.dueStragglers(ctx, l)
		if err != nil {
			return nil, err
		}
		unread, more, err := r.unread(ctx, l)
		if err != nil {
			return nil, err
		}
		if more && (end == "" || unread[len(unread)-1].name < end) {
			end = unread[len(unread)-1].name
		}
		queue = slices.Concat(queue, again, unread)
	}
	slices.SortStableFunc(queue, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	room := r.query.limit()
	for i, e := range queue {
		if e.wanted {
			room--
		}
		if room < 0 || end != "" && e.name > end {
			r.page.More = true
			return queue[:i], nil
		}
	}
	r.page.More = r.page.More || end != ""
	return queue, nil
}

// unread returns the entries that follow the place in a log, and whether more are ready after them.
func (r *reading) unread(ctx context.Context, l *log) (entries []entry, more bool, err error) {
	at := r.places.regions[l.region]
	if timeOf(at.key) < stamp.Now().Add(-hintLife) && l.began != 0 && l.began < r.cutoff && l.horizon > r.cutoff {
		r.skipExpired(l, at)
	}
	rows, more, err := r.hintsFrom(ctx, l.region, at)
	if err != nil {
		return nil, false, err
	}
	if len(rows) > 0 && rows[0].Value.At < r.cutoff {
		r.skipExpired(l, at)
		return r.unread(ctx, l)
	}
	ahead := l.foreign && r.query.asOf != 0
	if ahead {
		r.ceilings[l.region] = timeKey(l.horizon)
	}
	if (len(rows) == 0 || rows[0].Value.At >= l.horizon) && timeOf(at.key) < l.horizon.Add(-idleStep) {
		at.key, at.read = timeKey(l.horizon.Add(-idleMargin)), 0
	}
	room := r.query.limit()
	for _, row := range rows {
		if room <= 0 {
			// A hint can name hundreds of versions, and each later Read would decode the rest again.
			return entries, true, nil
		}
		if r.query.asOf != 0 && row.Value.At > r.query.until {
			return entries, false, nil
		}
		if row.Value.At >= l.horizon && !ahead {
			r.page.Waiting = r.page.Waiting || !l.foreign
			return entries, false, nil
		}
		all, err := r.entriesOf(l, row)
		if err != nil {
			return nil, false, err
		}
		if row.SK == at.key {
			all = all[min(at.read, len(all)):]
		}
		entries = append(entries, all...)
		for _, e := range all {
			if e.wanted {
				room--
			}
		}
	}
	return entries, more && len(entries) > 0, nil
}

// hintsFrom returns the next hints of a region's log, and whether there may be more. They start
// with the one that was read in part, and end with it if the rest of it can fill a page.
func (r *reading) hintsFrom(ctx context.Context, region string, at *place) (rows []*table.Row[hint], more bool, err error) {
	if at.read > 0 {
		begun, err := r.feed.named(ctx, region, at.key)
		if err != nil {
			return nil, false, err
		}
		if begun.Exists() {
			rows = append(rows, begun)
		}
		if begun.Value.size()-at.read >= r.query.limit() {
			return rows, true, nil
		}
	}
	later, more, err := r.feed.list(ctx, region, at.key, listSize)
	return append(rows, later...), more, err
}

func (r *reading) skipExpired(l *log, at *place) {
	if r.query.After != "" {
		r.noteGap(cmp.Or(timeOf(at.key), l.began))
	}
	at.key, at.read = timeKey(r.cutoff), 0
}

func (r *reading) noteGap(from stamp.Time) {
	r.page.Gap = fmt.Sprintf("the feed no longer reaches back to %s, so changes from then until %s may be missing", from, r.cutoff)
}

func (r *reading) entriesOf(l *log, row *table.Row[hint]) ([]entry, error) {
	versions, err := r.feed.versionsOf(row)
	entries := make([]entry, len(versions))
	for i, v := range versions {
		entries[i] = entry{Version: v, log: l, name: row.SK, index: i, last: i == len(versions)-1, wanted: r.query.wants(v)}
	}
	return entries, err
}

// dueStragglers returns the awaited entries of the stragglers that are due for another look.
func (r *reading) dueStragglers(ctx context.Context, l *log) (entries []entry, err error) {
	at := r.places.regions[l.region]
	for _, s := range at.stragglers {
		if l.age(s.name) < min(2*time.Duration(s.checked)*time.Second, stragglerLife) {
			continue
		}
		row, err := r.feed.named(ctx, l.region, s.name)
		if err != nil {
			return nil, err
		}
		all, err := r.entriesOf(l, row)
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(e entry) bool { return s.entries.Bit(e.index) == 0 })
		if len(all) == 0 {
			s.entries.SetInt64(0)
		}
		for i, e := range all {
			e.straggler, e.last = s, i == len(all)-1
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// age is how long the versions of a hint have had to appear here.
func (l *log) age(name string) time.Duration { return l.horizon.Sub(timeOf(name)) }
