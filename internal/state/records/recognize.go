package records

import (
	"maps"
	"slices"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// unrevisitedGrace stands in for two revisit periods where a page has none.
const unrevisitedGrace = 24 * time.Hour

// trace is what a source or a sighting shows of the rule that made it, perhaps
// under another version of the crawl file.
type trace struct {
	place     int
	signature Signature
	// fields had values. It is empty when they are not known.
	fields []string
	listed bool
	// target is the page's path and query, or empty when it is not known.
	target string
}

// likeness scores how well a rule fits the trace. Zero rules it out.
func (t *trace) likeness(r *rule) int {
	score := t.signature.likeness(r.signature)
	covered := t.target == "" || r.Match.Matches(t.target)
	if t.signature == "" && (covered || t.place == r.place) && (!t.listed || r.Each != nil) {
		score = 1
		if !slices.ContainsFunc(t.fields, func(name string) bool { return !declares(r.Fields, name) }) {
			score += 4
		}
		if t.listed == (r.Each != nil) || r.isOwnPage("", t.target, 1) == !t.listed {
			score += 4
		}
	}
	if score == 0 {
		return 0
	}
	if covered {
		score += 4
	}
	if t.place == r.place {
		score += 2
	}
	if len(t.fields) == len(r.Fields) {
		score++
	}
	return score
}

// unedited returns the rule with this position and signature, or nil if the type's rules have changed since.
func (s *Store) unedited(recordType string, place int, signature Signature) *rule {
	if r := s.rule(recordType, place); r != nil && r.signature == signature {
		return r
	}
	return nil
}

// ruleOf returns the present rule for a sighting that carries fields, or nil if that rule was removed.
func (s *Store) ruleOf(seen *Sighting, page *Observation) *rule {
	if r := s.unedited(seen.Type, seen.Rule, seen.Signature); r != nil || !seen.hasFields() {
		return r
	}
	t := trace{place: seen.Rule, signature: seen.Signature, fields: slices.Collect(maps.Keys(seen.Fields)), listed: !seen.Own, target: targetOf(page.URL)}
	return pair(1, s.ofType[seen.Type], func(_ int, r *rule) int { return t.likeness(r) })[0]
}

// ruleOfRef returns the present rule for a 304 or a 404, which repeats a ref of any age.
// The ref's own source knows the rule. It is nil if the record has no such source.
func (s *Store) ruleOfRef(r *record, seen pageSighting) *rule {
	var best *rule
	bestScore := 0
	for _, src := range r.Sources {
		score := 0
		if src.Checksum == seen.Checksum {
			score += 4
		}
		if src.Page == table.Digest(seen.page.Requested) && src.Listed != seen.Own {
			score += 2
		}
		if score > 0 && src.Rule == seen.Rule {
			score++
		}
		if score > bestScore {
			best, bestScore = s.rule(seen.Type, src.Rule), score
		}
	}
	return best
}

// renumber gives a record's sources the positions that their rules have now, and drops those
// whose rules were removed. Such a rule never sees the record again, so what it said must not last.
func (s *Store) renumber(r *record, sightings []pageSighting) {
	recordType := sightings[0].Type
	if !slices.ContainsFunc(r.Sources, func(src source) bool { return s.unedited(recordType, src.Rule, src.Signature) == nil }) {
		return
	}
	traces := make([]trace, len(r.Sources))
	for i, src := range r.Sources {
		traces[i] = trace{place: src.Rule, signature: src.Signature, fields: src.Gave, listed: src.Listed, target: targetOf(r.urlOf(&src))}
	}
	paired := pair(len(traces), s.ofType[recordType], func(i int, candidate *rule) int {
		return traces[i].likeness(candidate) + r.Sources[i].readAgainBy(candidate, sightings)
	})
	var kept []source
	for i, src := range r.Sources {
		rule := paired[i]
		if rule == nil || s.abandoned(&src, rule, traces[i].target, sightings[0].page) {
			continue
		}
		src.Rule = rule.place
		if rule.shared && len(r.Sources) == 1 && src.Gave == nil {
			// The rule was its type's only one, so it gave every field.
			src.Gave = slices.Sorted(maps.Keys(r.Fields))
		}
		kept = append(kept, src)
	}
	r.Sources = kept
}

// readAgainBy scores a rule that has just found the record on the source's own page. For a
// source without a signature that outweighs all else. With one, it settles doubts only.
func (src *source) readAgainBy(r *rule, sightings []pageSighting) int {
	for _, seen := range sightings {
		if seen.rule != r || !seen.hasFields() || src.Page != table.Digest(seen.page.Requested) {
			continue
		}
		switch {
		case src.Signature != "":
			return 8
		case src.Checksum == seen.Checksum:
			return 32
		}
		return 16
	}
	return 0
}

// abandoned reports whether an edit of the rule's match has left the source's page out for good.
// Its fields stand for two more periods, in which the rule may find the record on another page.
func (s *Store) abandoned(src *source, r *rule, target string, now *Observation) bool {
	if target == "" || r.Match.Matches(target) {
		return false
	}
	grace := 2 * s.crawl.RevisitEvery(target)
	if grace == 0 {
		grace = unrevisitedGrace
	}
	return src.Checksum == goneChecksum || now.At > src.Seen.Add(grace)
}

// urlOf returns the address of a source's page if the record holds it, and else nothing.
func (r *record) urlOf(src *source) string {
	if len(r.Sources) == 1 || src.Page == table.Digest(r.URL) {
		return r.URL
	}
	return ""
}

func targetOf(address string) string {
	u, err := weburl.Parse(address)
	if err != nil {
		return ""
	}
	return u.Target()
}
