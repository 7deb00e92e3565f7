package records

import (
	"encoding/json"
	"maps"
	"slices"

	"trawl/internal/port/table"
)

func (r *record) source(rule int) *source {
	for i := range r.Sources {
		if r.Sources[i].Rule == rule {
			return &r.Sources[i]
		}
	}
	return nil
}

// accepts reports whether a sighting is newer than its rule's last one, and applies to the record.
func (r *record) accepts(seen pageSighting) bool {
	last := r.source(seen.rule.place)
	if last == nil {
		return seen.Kind == Seen || seen.Kind == Gone
	}
	samePage := last.Page == table.Digest(seen.page.Requested)
	// Of two pages in one millisecond the same one wins, whichever arrives first.
	winsTie := seen.page.Replay || seen.Kind != Unchanged && table.Digest(seen.page.Requested) > last.Page
	if seen.page.At < last.Seen || seen.page.At == last.Seen && !winsTie {
		return false
	}
	switch seen.Kind {
	case Unchanged:
		return last.Checksum == seen.Checksum && seen.Checksum != goneChecksum
	case unlisted:
		// A sighting at the very start of the pass is one of that pass.
		return seen.page.At > last.Seen
	case Vanished:
		// A record that has moved to another page is not gone with its old one.
		return samePage
	default:
		return true
	}
}

// confirmedLater reports whether a later 304 from another page says that the record is
// right as it is. Two pages that disagree would otherwise take turns to make a version.
func (r *record) confirmedLater(seen pageSighting, later []pageSighting) bool {
	return seen.Kind != Unchanged && slices.ContainsFunc(later, func(l pageSighting) bool {
		return l.Kind == Unchanged && l.rule == seen.rule && l.page.Requested != seen.page.Requested &&
			r.accepts(l) && r.source(l.rule.place).Page == table.Digest(l.page.Requested)
	})
}

// forgetGone drops what a page said under a rule that no longer finds the record on it, now that
// another rule does. The first rule would never take back its "gone".
func (r *record) forgetGone(seen pageSighting, batch []pageSighting) {
	if seen.Kind != Seen || !r.Gone {
		return
	}
	r.Sources = slices.DeleteFunc(r.Sources, func(src source) bool {
		speaks := func(other pageSighting) bool { return other.page == seen.page && other.rule.place == src.Rule }
		return src.Checksum == goneChecksum && src.Page == table.Digest(seen.page.Requested) &&
			src.Seen <= seen.page.At && !slices.ContainsFunc(batch, speaks)
	})
}

// note updates the rule's source, and the record's times, URL and state, from an accepted sighting.
func (r *record) note(seen pageSighting) {
	at := seen.page.At
	if r.source(seen.rule.place) == nil {
		r.Sources = append(r.Sources, source{Rule: seen.rule.place})
	}
	last := r.source(seen.rule.place)
	last.Seen = at
	if !seen.page.Replay {
		last.PeriodMillis = seen.page.Period.Milliseconds()
	}
	if seen.Kind != Unchanged {
		last.setChecksum(seen.Checksum)
		last.Page = table.Digest(seen.page.Requested)
		last.Listed, last.Signature = !seen.Own, seen.rule.signature
	}
	if seen.Kind == Vanished || seen.Kind == unlisted {
		last.setChecksum(goneChecksum)
	}
	if seen.Kind == Seen && seen.rule.shared {
		r.refetchOverruled(last, seen.Fields)
		last.Gave = slices.Sorted(maps.Keys(seen.Fields))
	}
	if r.FirstSeen == 0 {
		r.ID, r.FirstSeen, r.LastSeen, r.URL = seen.ID, at, at, seen.page.URL
	}
	if last.Checksum != goneChecksum && !seen.page.Replay {
		r.LastSeen = max(r.LastSeen, at)
	}
	// The record's URL is its own page's before a listing's, and then the later rule's.
	outranks := func(s source) bool { return last.Listed && !s.Listed || s.Listed == last.Listed && s.Rule > last.Rule }
	if seen.Kind == Seen && !slices.ContainsFunc(r.Sources, outranks) {
		r.URL = seen.page.URL
	}
	r.Gone = slices.ContainsFunc(r.Sources, func(s source) bool { return s.Checksum == goneChecksum })
}

// refetchOverruled clears an earlier rule's checksum when a later rule stops giving a field that
// both gave. The earlier rule's page is then downloaded whole again, since only it has the value.
func (r *record) refetchOverruled(from *source, gives map[string]json.RawMessage) {
	for i := range r.Sources {
		to := &r.Sources[i]
		dropped := func(name string) bool { return gives[name] == nil && slices.Contains(to.Gave, name) }
		if to.Rule < from.Rule && to.Checksum != goneChecksum && slices.ContainsFunc(from.Gave, dropped) {
			to.setChecksum("")
		}
	}
}
