package product

import (
	"cmp"
	"slices"
	"strings"

	"trawl/internal/extract/product/money"
)

// source is a part of a page that speaks for itself, the most formal first. Saying a thing twice adds no weight.
type source int

const (
	fromJSONLD source = iota
	fromMicrodata
	fromMeta
	fromScript
	fromAttribute
	fromText
	fromURL
	sourceCount
)

// claim is one source's word that a field has a value.
type claim struct {
	source        source
	value, origin string
	weight        float64
	// amount is where the text shows a price. It is nil for other claims.
	amount *money.Amount
}

// shownClaim is a claim made by an element's text.
func shownClaim(e *element, value string, weight float64) claim {
	return claim{source: fromText, value: value, weight: weight, origin: "visible: " + e.String()}
}

// ballot holds the support for the values of each field.
type ballot struct {
	byField map[string][]*tally
	byValue map[[2]string]*tally
}

// tally is the support for one value.
type tally struct {
	// by holds each source's strongest claim.
	by [sourceCount]claim
	// best gives the spelling and the origin: the most formal claim that is sure, else the strongest.
	best   claim
	weight float64
}

func newBallot() ballot {
	return ballot{byField: map[string][]*tally{}, byValue: map[[2]string]*tally{}}
}

// add ignores a claim without a value.
func (b ballot) add(field string, c claim) {
	if c.value == "" {
		return
	}
	key := [2]string{field, canonical(field, c.value)}
	t := b.byValue[key]
	if t == nil {
		t = &tally{}
		b.byValue[key], b.byField[field] = t, append(b.byField[field], t)
	}
	if !t.has(c.source) || c.weight > t.by[c.source].weight {
		t.by[c.source] = c
	}
	t.best, t.weight = claim{}, 0
	for _, c := range t.by {
		t.weight += c.weight
		if t.best.weight < sureWeight && c.weight > t.best.weight {
			t.best = c
		}
	}
}

// tallies returns a field's values, the best supported first.
func (b ballot) tallies(field string) []*tally {
	all := slices.Clone(b.byField[field])
	slices.SortStableFunc(all, func(a, b *tally) int { return cmp.Compare(b.weight, a.weight) })
	return all
}

// winner returns the best supported value that has its quorum, or nil.
func (b ballot) winner(field string) *tally {
	for _, t := range b.tallies(field) {
		if t.weight >= quorum(field) && (field != SKU || !t.isRowID()) {
			return t
		}
	}
	return nil
}

// mostShown returns the value that the text claims most strongly, or nil.
func (b ballot) mostShown(field string) *tally {
	var best *tally
	for _, t := range b.tallies(field) {
		if t.shownWeight() > best.shownWeight() {
			best = t
		}
	}
	return best
}

// has reports whether a source has made a claim about a field.
func (b ballot) has(field string, from source) bool {
	return slices.ContainsFunc(b.byField[field], func(t *tally) bool { return t.has(from) })
}

func (t *tally) has(from source) bool { return t.by[from].value != "" }

// isDeclared reports whether markup that is meant for search engines gives the value.
func (t *tally) isDeclared() bool {
	return t.has(fromJSONLD) || t.has(fromMicrodata) || t.has(fromMeta)
}

// shownWeight is the support that the text gives. It is zero for a nil tally.
func (t *tally) shownWeight() float64 {
	if t == nil {
		return 0
	}
	return t.by[fromText].weight
}

// canonical returns one spelling for all the spellings of a value.
func canonical(field, value string) string {
	switch field {
	case Price, ListPrice, UnitPrice:
		return money.Canonical(value)
	case GTIN:
		return strings.TrimLeft(value, "0")
	case SKU:
		return unpunctuated(strings.ToLower(value))
	}
	return strings.ToLower(value)
}
