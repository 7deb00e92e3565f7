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
	sku := r.electSKU()
	p.fill(SKU, sku.value, sku.origin)
	for _, field := range []string{Name, Currency, Availability, Brand, GTIN} {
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

// electSKU prefers what a shopper can read and quote: the spelling that the page
// shows, and a shown number over an internal one, if the page's data knows it too.
func (r *reading) electSKU() claim {
	winner := r.winner(SKU)
	if winner == nil {
		return claim{}
	}
	if shown := winner.by[fromText]; shown.value != "" {
		if strings.EqualFold(shown.value, winner.best.value) {
			return winner.best
		}
		return shown
	}
	if hasToken(r.text, winner.best.value) {
		return winner.best
	}
	best := &tally{}
	for _, t := range r.claims.tallies(SKU) {
		if t.by[fromText].weight > best.by[fromText].weight {
			best = t
		}
	}
	if shown := best.by[fromText]; shown.weight >= quorum[SKU] && !isGTIN(shown.value) && (best.weight > shown.weight || r.dataHolds(shown.value)) {
		return shown
	}
	return winner.best
}

func unpunctuated(id string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune(" .-/", c) {
			return -1
		}
		return c
	}, id)
}
