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
	}
	return strings.ToLower(value)
}

// quorum is the weight that a value needs. Below it, no value is better.
var quorum = map[string]float64{SKU: 3, Price: 2.5, GTIN: 2, Brand: 2}

func (r *reading) winner(field string) *tally {
	if all := r.claims.tallies(field); len(all) > 0 && all[0].weight >= quorum[field] {
		return all[0]
	}
	return nil
}

// elect settles the fields of the page's main product.
func (r *reading) elect() Product {
	p := newProduct()
	if price := r.winner(Price); price != nil {
		c := price.best
		// A computed price such as 71.910401 is better spelled as it is shown.
		if _, decimals, _ := strings.Cut(c.value, "."); len(decimals) > 3 && price.by[fromText].value != "" {
			c = price.by[fromText]
		}
		p.fill(Price, c.value, c.origin)
		r.claimShownCurrency(price)
	}
	if sku := r.shownSKU(); sku != nil {
		p.fill(SKU, sku.best.value, sku.best.origin)
	}
	for _, field := range []string{SKU, Name, Currency, Availability, Brand, GTIN} {
		if t := r.winner(field); t != nil {
			p.fill(field, t.best.value, t.best.origin)
		}
	}
	return p
}

// claimShownCurrency adds the sign next to the price. It overrules a declared
// currency only when the declared price has lost too.
func (r *reading) claimShownCurrency(price *tally) {
	for _, c := range price.by {
		if c.sign == "" {
			continue
		}
		weight := 2.5
		if price.best.source == fromText {
			weight = 20
		}
		r.claims.add(Currency, claim{source: fromText, value: r.currencyOf(c.sign), weight: weight, origin: c.origin})
	}
}

// shownSKU returns the number that the page labels as the product's, when
// another source knows it too and the winner is an internal one that nobody sees.
func (r *reading) shownSKU() *tally {
	all := r.claims.tallies(SKU)
	if len(all) == 0 || hasToken(r.text, all[0].best.value) {
		return nil
	}
	for _, t := range all {
		if label := t.by[fromText].weight; label >= 4.2 && t.weight > label {
			return t
		}
	}
	return nil
}
