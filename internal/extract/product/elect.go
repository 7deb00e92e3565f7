package product

import "strings"

// quorum is the weight that a value needs. Below it, no value is better.
var quorum = map[string]float64{SKU: 3, Price: 2.5, GTIN: 2, Brand: 2}

func (r *reading) winner(field string) *tally {
	for _, t := range r.claims.tallies(field) {
		if t.weight >= quorum[field] && (field != SKU || !t.isRowID()) {
			return t
		}
	}
	return nil
}

// isRowID reports whether an identifier is only a key in the shop's database:
// nothing calls it an SKU, the page doesn't show it, and the URL doesn't either, or it is a short count.
func (t *tally) isRowID() bool {
	return t.best.weight <= 2 && t.by[fromText].value == "" && (t.by[fromURL].value == "" || isCount(t.best.value))
}

// isCount reports whether an identifier is a number so short that it occurs by chance.
func isCount(id string) bool { return len(id) < 5 && onlyDigits(id) == id }

// electPrice lets a prominent price overrule one that is shown nowhere, however
// many sources declare it: they share a back end, which left out a tax or a sale.
func (r *reading) electPrice() *tally {
	winner := r.winner(Price)
	if winner == nil || r.shows(winner.best.value) {
		return winner
	}
	for _, t := range r.claims.tallies(Price) {
		// A near miss is the declared price with its cents set apart.
		ratio := amountOf(t.best.value) / amountOf(winner.best.value)
		if t.by[fromText].weight >= 5.8 && 0.5 <= ratio && ratio <= 2 && !strings.HasPrefix(winner.best.value, t.best.value+".") {
			return t
		}
	}
	return winner
}

// elect settles the fields of the page's main product.
func (r *reading) elect() Product {
	p := newProduct()
	if price := r.electPrice(); price != nil {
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

// electSKU prefers what a shopper can read and quote: a shown number over an
// internal one, and the spelling that the page shows.
func (r *reading) electSKU() claim {
	winner := r.winner(SKU)
	if winner == nil {
		return claim{}
	}
	if shown, rivals := r.shownSKU(); r.displaces(shown, rivals, winner) {
		winner = shown
	}
	if shown := winner.by[fromText]; shown.value != "" && !strings.EqualFold(shown.value, winner.best.value) {
		return shown
	}
	return winner.best
}

// shownSKU returns the number that the text names most surely, and how many others have a plain label.
func (r *reading) shownSKU() (best *tally, rivals int) {
	best = &tally{}
	all := r.claims.tallies(SKU)
	for _, t := range all {
		if t.by[fromText].weight > best.by[fromText].weight {
			best = t
		}
	}
	for _, t := range all {
		if t != best && t.by[fromText].weight >= skuLabelWeight {
			rivals++
		}
	}
	return best, rivals
}

// displaces reports whether a shown number stands in for the one with the most votes.
func (r *reading) displaces(shown *tally, rivals int, winner *tally) bool {
	c := shown.by[fromText]
	switch {
	case c.weight < quorum[SKU] || isGTIN(c.value) || winner.by[fromText].weight >= vagueLabelWeight:
		return false
	case c.weight >= skuLabelWeight+0.6 && rivals == 0:
		// It is the only one with a plain label, and near the product.
		return true
	case winner.by[fromText].value != "" || hasToken(r.text, winner.best.value):
		return false
	}
	// The winner looks like a database key, or the page's data knows the shown number too.
	return winner.best.weight <= 2 || isCount(winner.best.value) || shown.weight > c.weight || r.dataHolds(c.value)
}

func unpunctuated(id string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune(" .-/", c) {
			return -1
		}
		return c
	}, id)
}
