package records

import (
	"encoding/json"
	"maps"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// maxFields leaves room for the rest of the item under DynamoDB's limit.
const maxFields = table.MaxItemSize - 40<<10

// apply lays one batch's sightings over a record, and reports whether it is to be
// written. Together they make one new version at most.
func (s *Store) apply(r *record, sightings []pageSighting, problems Problems) (write bool) {
	r.Sources = slices.Clone(r.Sources)
	s.renumber(r, sightings)
	sightings = s.withRules(r, sightings)
	before, was := *r, r.unpack()
	r.Sources = slices.Clone(r.Sources)
	fields := was
	var changedAt stamp.Time
	for i, seen := range sightings {
		if r.fromOtherHost(seen, fields) {
			problems.add(seen, SharedByHosts)
		}
		if !r.accepts(seen) || before.confirmedLater(seen, sightings[i+1:]) {
			continue
		}
		if r.addRival(seen, fields) {
			problems.add(seen, SharedByPages)
		}
		if seen.Kind == Seen || seen.Kind == Gone && r.Version == 0 {
			merged, ok := s.overlay(r, fields, seen.rule, seen.Fields)
			packed := pack(merged)
			if packed.size() > maxFields {
				problems.add(seen, TooLarge)
				continue
			}
			if !ok {
				continue
			}
			fields, r.storedFields = merged, packed
			s.noteKept(r, seen)
		}
		r.forgetGone(seen, sightings)
		r.note(seen)
		write, changedAt = true, seen.page.At
		if seen.page.Replay {
			// The page is old, but `export --since` must find the change, so it is dated now.
			changedAt = stamp.Now()
		}
	}
	if !write {
		return false
	}
	r.Region = s.region
	if before.Version == 0 || before.Gone != r.Gone || !maps.EqualFunc(was, fields, sameValue) {
		r.Version++
		r.LastChanged = max(changedAt, before.LastChanged+1)
	}
	return true
}

// withRules returns the sightings that have a rule in the present crawl file, each with that rule.
func (s *Store) withRules(r *record, sightings []pageSighting) []pageSighting {
	ruled := make([]pageSighting, 0, len(sightings))
	for _, seen := range sightings {
		if seen.rule == nil && !seen.hasFields() {
			seen.rule = s.ruleOfRef(r, seen)
		}
		if seen.rule != nil {
			ruled = append(ruled, seen)
		}
	}
	return ruled
}

// overlay lays one rule's values over a record's fields. It refuses a sighting that
// has nothing but its ID where the record has more: that is a broken page or selector.
func (s *Store) overlay(r *record, fields map[string]json.RawMessage, rule *rule, values map[string]json.RawMessage) (map[string]json.RawMessage, bool) {
	merged := maps.Clone(fields)
	maps.DeleteFunc(merged, func(name string, _ json.RawMessage) bool { return !declares(s.fields[rule.Type], name) })
	gave, lost := false, false
	for _, f := range rule.Fields {
		value, has := values[f.Name]
		gave = gave || has && !slices.Contains(rule.ID, f.Name) && !f.IsConstant()
		later, other := s.otherValues(r, rule, f.Name)
		_, had := merged[f.Name]
		switch {
		case has && !later:
			merged[f.Name] = value
		case !has && had && !other:
			lost = true
			if !s.expects(rule.Type, f.Name) {
				delete(merged, f.Name)
			}
		}
	}
	return merged, gave || !lost || len(s.crawl.Rules) == 0
}

// otherValues reports whether a later rule, and whether any other rule, has a value for a field.
func (s *Store) otherValues(r *record, rule *rule, field string) (later, other bool) {
	for _, src := range r.Sources {
		if src.Rule == rule.place || !slices.Contains(src.Gave, field) {
			continue
		}
		if from := s.rule(rule.Type, src.Rule); from != nil && declares(from.Fields, field) {
			later, other = later || src.Rule > rule.place, true
		}
	}
	return later, other
}
