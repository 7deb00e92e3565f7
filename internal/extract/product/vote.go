package product

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// source is a part of a page that speaks for itself. Saying a thing twice adds no weight.
type source int

const (
	fromJSONLD source = iota
	fromMicrodata
	fromMeta
	fromScript
	fromAttribute
	fromText
	fromURL
	sources
)

// claim is one source's word that a field has a value.
type claim struct {
	source        source
	value, origin string
	weight        float64
	// sign is the currency written next to a price.
	sign string
}

// ballot holds the support for the values of each field.
type ballot struct {
	byField map[string][]*tally
	byValue map[[2]string]*tally
}

// tally is the support for one value.
type tally struct {
	// by holds each source's strongest claim.
	by [sources]claim
	// best gives the spelling and the origin: the most formal source that is sure.
	best   claim
	weight float64
}

func newBallot() ballot {
	return ballot{byField: map[string][]*tally{}, byValue: map[[2]string]*tally{}}
}

func (b ballot) add(field string, c claim) {
	if c.value == "" {
		return
	}
	key := [2]string{field, sameness(field, c.value)}
	t := b.byValue[key]
	if t == nil {
		t = &tally{}
		b.byValue[key], b.byField[field] = t, append(b.byField[field], t)
	}
	if held := &t.by[c.source]; held.value == "" || c.weight > held.weight {
		*held = c
	}
	t.best, t.weight = claim{}, 0
	for _, c := range t.by {
		t.weight += c.weight
		if c.value != "" && (t.best.value == "" || t.best.weight < 3 && c.weight > t.best.weight) {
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

// has reports whether a source has made a claim about a field.
func (b ballot) has(field string, from source) bool {
	return slices.ContainsFunc(b.byField[field], func(t *tally) bool { return t.by[from].value != "" })
}

// sameness is equal for two spellings of one value.
func sameness(field, value string) string {
	switch field {
	case Price:
		return strconv.FormatFloat(amountOf(value), 'f', 2, 64)
	case GTIN:
		return strings.TrimLeft(value, "0")
	case SKU:
		return unpunctuated(strings.ToLower(value))
	}
	return strings.ToLower(value)
}
