package records

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
)

// rule is a rule of the crawl file.
type rule struct {
	crawl.Rule
	// index is its position among all rules, and place among those of its type.
	index, place int
	signature    Signature
	// shared is set when other rules yield the same type.
	shared bool
}

func describeRules(c *crawl.Crawl) []rule {
	all := c.Rules
	if len(all) == 0 {
		all = []crawl.Rule{{Type: crawl.PageType, Fields: c.Fields(crawl.PageType)}}
	}
	rules := make([]rule, len(all))
	described := map[string][]string{}
	for i, r := range all {
		rules[i] = rule{Rule: r, index: i, place: len(described[r.Type])}
		described[r.Type] = append(described[r.Type], digestRule(&r))
	}
	for i := range rules {
		r := &rules[i]
		ofType := described[r.Type]
		r.signature, r.shared = Signature(ofType[r.place]+digestPart(ofType...)), len(ofType) > 1
	}
	return rules
}

// rule finds a rule by its type and place. It is nil if the file has none there.
func (s *Store) rule(recordType string, place int) *rule {
	if rules := s.ofType[recordType]; place >= 0 && place < len(rules) {
		return rules[place]
	}
	return nil
}

func (r *rule) hasPresetID() bool { return r.Preset == crawl.PresetProduct && len(r.ID) == 0 }

// expects reports whether any rule of a type has the field under expect.
func (s *Store) expects(recordType, field string) bool {
	return slices.ContainsFunc(s.rules, func(r rule) bool {
		_, ok := r.Expect[field]
		return ok && r.Type == recordType
	})
}

func declares(fields []crawl.Field, name string) bool {
	return slices.ContainsFunc(fields, func(f crawl.Field) bool { return f.Name == name })
}

var (
	itemPath    = regexp.MustCompile(`(?i)/(p|dp|produ[ck]t(o|e|s|os)?|produits?|items?|articles?|artikel|details?)/[^/?]`)
	listingPath = regexp.MustCompile(`(?i)\b(page|paged|offset|cursor|search|lists?|listings?|category|categories)\b`)
)

// isOwnPage reports whether a page with this many items is the record's own page. If
// not it is a listing, and its 404 does not mean that the record is gone.
func (r *rule) isOwnPage(id, target string, items int) bool {
	if r.Each == nil || strings.HasPrefix(r.Each.JSONLD, "Product.") || strings.HasPrefix(r.Each.JSONLD, "ProductGroup.") {
		return true
	}
	// A listing's last page may have one item too, so that alone is no evidence.
	named := len(id) > 3 && strings.Contains(target, id)
	return items == 1 && (named || !listingPath.MatchString(target) && (r.GoneWhen != nil || itemPath.MatchString(target)))
}

// Found is a record as extracted.
type Found struct {
	// Rule is an index into the crawl's rules, and Items how many candidates it had on the page.
	Rule, Items int
	ID          string
	Fields      map[string]json.RawMessage
	Gone        bool
}

// Sighting describes what was found on the page with this path and query.
func (s *Store) Sighting(found Found, target string) Sighting {
	r := &s.rules[found.Rule]
	sighting := Sighting{
		Ref:    Ref{Type: r.Type, ID: found.ID, Rule: r.place, Signature: r.signature, Own: r.isOwnPage(found.ID, target, found.Items)},
		Fields: found.Fields,
	}
	if found.Gone {
		sighting.Kind, sighting.Checksum = Gone, goneChecksum
		return sighting
	}
	parts := make([]string, 0, 2*len(found.Fields))
	for _, name := range slices.Sorted(maps.Keys(found.Fields)) {
		parts = append(parts, name, string(found.Fields[name]))
	}
	sighting.Checksum = table.Digest(parts...)
	return sighting
}

// RuleName names the rule with this index for people: its type, and its place if it is not the first.
func (s *Store) RuleName(index int) string {
	r := &s.rules[index]
	if r.place == 0 {
		return r.Type
	}
	return r.Type + "#" + strconv.Itoa(r.place+1)
}

// Rules returns the crawl's rules, or the default "page" rule when it has none.
func (s *Store) Rules() []crawl.Rule {
	rules := make([]crawl.Rule, len(s.rules))
	for i, r := range s.rules {
		rules[i] = r.Rule
	}
	return rules
}

// Vanished makes the sightings of a page that the rule with this index calls gone, and on which it finds no
// record. Refs are all that the page gave last time and gives now. Only those that this rule gave are affected.
func (s *Store) Vanished(index int, refs []Ref) []Sighting {
	r := &s.rules[index]
	var sightings []Sighting
	named := map[string]bool{}
	for _, ref := range refs {
		if ref.Type == r.Type && !named[ref.ID] {
			named[ref.ID] = true
			ref.Rule, ref.Signature, ref.Own = r.place, r.signature, ref.Own || r.Each == nil
			sightings = append(sightings, Sighting{Ref: ref, Kind: Vanished})
		}
	}
	return sightings
}
