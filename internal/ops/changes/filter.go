package changes

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"trawl/internal/port/stamp"
	"trawl/internal/state/feed"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// Filter selects events. Its zero value selects all.
type Filter struct {
	// Since and Before bound last_changed.
	Since, Before   stamp.Time
	Type, Geo, Kind string
	// Host is that of the record's URL, with or without its port. It covers subdomains.
	Host string
}

// anyLater is a Kind that selects every event but a new record's.
const anyLater = "not new"

// mark is as much of an event as a Filter looks at. It is small, so that many can be kept.
type mark struct {
	at                          stamp.Time
	kind, recordType, geo, host unique.Handle[string]
}

func markOf(e *shared.Event) mark {
	m := mark{kind: unique.Make(e.Kind), recordType: unique.Make(e.Record.Type), geo: unique.Make(e.Record.Geo), host: unique.Make("")}
	_ = m.at.UnmarshalText([]byte(e.Record.LastChanged)) // trawl wrote the time.
	if u, err := weburl.Parse(e.Record.URL); err == nil {
		m.host = unique.Make(u.Host())
	}
	return m
}

// Selects reports whether an event passes the filter.
func (f *Filter) Selects(e *shared.Event) bool { return f.selects(markOf(e)) }

func (f *Filter) selects(m mark) bool {
	is := func(want string, got unique.Handle[string]) bool { return want == "" || want == got.Value() }
	inTime := m.at >= f.Since && (f.Before == 0 || m.at < f.Before)
	ofKind := is(f.Kind, m.kind) || f.Kind == anyLater && m.kind.Value() != shared.New
	return inTime && ofKind && is(f.Type, m.recordType) && is(f.Geo, m.geo) && f.covers(m.host.Value())
}

func (f *Filter) covers(host string) bool {
	if f.Host == "" {
		return true
	}
	if port := strings.LastIndexByte(host, ':'); port >= 0 && host[:port] == f.Host {
		return true
	}
	return host == f.Host || strings.HasSuffix(host, "."+f.Host)
}

// mayWant reports whether a batch can hold an event that passes, which saves reading the others.
func (f *Filter) mayWant(b *feed.Batch) bool {
	switch {
	case b.Latest < f.Since, f.Before != 0 && b.Earliest >= f.Before:
		return false
	case f.Kind == shared.New && !b.Creates, (f.Kind == shared.Changed || f.Kind == shared.Back || f.Kind == anyLater) && !b.Replaces:
		return false
	}
	return cmp.Or(f.Geo, b.Geo) == b.Geo && (f.Type == "" || slices.Contains(b.Types, f.Type))
}
