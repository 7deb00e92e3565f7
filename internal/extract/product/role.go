package product

import "strings"

// role is what an amount is to the product.
type role int

const (
	plain role = iota
	current
	// secondary is a price of the product that another may undercut: regular, net, or per kilo.
	secondary
	old
	extra
)

// roleOf reads the markup and the words around the nth price.
func (r *reading) roleOf(n int) role {
	if n > 0 && r.prices[n].start-r.prices[n-1].end < 8 && !r.wasReduced(n-1) {
		switch strings.TrimSpace(r.text[r.prices[n-1].end:r.prices[n].start]) {
		case "-", "–", "—", "~", "to", "bis":
			// The product's price is where its range starts.
			return max(r.ownRole(n-1), r.ownRole(n), secondary)
		}
	}
	role := r.ownRole(n)
	if role == old && r.onlyGross(n) {
		return plain
	}
	if role <= current && r.givesWay(n) {
		return secondary
	}
	if role == plain && (r.undercuts(n-1, n) || r.undercuts(n+1, n)) {
		return secondary
	}
	return role
}

// wasReduced tells "from $20 to $15" from a range.
func (r *reading) wasReduced(n int) bool {
	before, _ := r.wordsAround(n)
	return r.ownRole(n) == old && strings.HasSuffix(before, "from ")
}

// givesWay reports whether the next price is named as the one to pay: "Price: $20 Sale price: $15".
func (r *reading) givesWay(n int) bool {
	if n+1 == len(r.prices) || r.prices[n+1].start-r.prices[n].end > 48 {
		return false
	}
	next := r.elements[r.prices[n+1].element]
	label, _ := r.wordsAround(n + 1)
	return !next.foreign && !next.hidden && saleLabels.ends(label) && r.ownRole(n+1) <= current
}

// onlyGross reports whether a price stands alone with its net price. Some
// templates call it the old one even when there is no new one.
func (r *reading) onlyGross(n int) bool {
	near := func(a, b int) bool {
		return a >= 0 && b < len(r.prices) && r.prices[b].start-r.prices[a].end < 60 &&
			!r.elements[r.prices[a].element].foreign && !r.elements[r.prices[b].element].foreign
	}
	if tag := r.tag(r.prices[n].element); tag == "s" || tag == "del" || tag == "strike" || near(n-1, n) || !near(n, n+1) || near(n+1, n+2) {
		return false
	}
	own, _ := r.wordsAround(n)
	label, _ := r.wordsAround(n + 1)
	return own == "" && netSuffixes.ends(label)
}

// undercuts reports whether a price stands right beside a higher one, which a
// style sheet that we can't see then strikes through.
func (r *reading) undercuts(low, high int) bool {
	if low < 0 || low >= len(r.prices) || r.elements[r.prices[low].element].hidden {
		return false
	}
	a, b := r.prices[min(low, high)], r.prices[max(low, high)]
	if b.start-a.end > 12 || a.sign != b.sign || r.size(r.common(a.element, b.element)) > 100 {
		return false
	}
	if between := strings.TrimSpace(r.text[a.end:b.start]); between != "" && between != "*" && !strings.HasSuffix(between, "%") {
		return false
	}
	if r.markedAsPrice(r.prices[high].element) && !r.markedAsPrice(r.prices[low].element) {
		return false
	}
	code := r.currencyOf(a.sign)
	ratio := amountOf(r.readAmount(r.prices[low].digits, code)) / amountOf(r.readAmount(r.prices[high].digits, code))
	return 0.3 < ratio && ratio < 1 && r.ownRole(low) <= current
}

func (r *reading) ownRole(n int) role {
	p := r.prices[n]
	own := r.ownHints(n)
	before, after := r.wordsAround(n)
	switch {
	case own.has(hintOld), oldLabels.ends(before), fromLabels.is(before):
		return old
	case extraLabels.in(before) && !priceLabels.ends(before) && !strings.Contains(before, "%"), extraSuffixes.starts(after) && !strings.ContainsAny(after[:min(len(after), 2)], "+,|"),
		own.has(hintExtra) && !own.has(hintCurrent), isAdjustment(r.text[:p.start], before):
		return extra
	case own.has(hintRegular) && !own.has(hintCurrent), regularLabels.ends(before), netSuffixes.starts(after), netSuffixes.ends(before), isUnitPrice(after):
		return secondary
	case own.has(hintCurrent), priceLabels.ends(before), saleLabels.ends(before):
		return current
	}
	return plain
}

// ownHints gathers the hints of the small boxes that hold this amount and no other.
func (r *reading) ownHints(n int) hint {
	p := r.prices[n]
	own := r.elements[p.element].hints
	for i, up := r.elements[p.element].parent, 0; i != none && up < 4 && r.size(i) < 120; i, up = r.elements[i].parent, up+1 {
		e := r.elements[i]
		differs := func(m int) bool {
			return m >= 0 && m < len(r.prices) && r.prices[m].end > e.start && r.prices[m].start < e.end && r.prices[m].digits != p.digits
		}
		if differs(n-1) || differs(n+1) || r.contains(i, r.title) {
			break
		}
		// Far from the amount, "old" and "shipping" count only in the name of a price.
		if e.hints.has(hintPrice) || r.size(i) < p.end-p.start+25 || !e.hints.has(hintOld) {
			own |= e.hints
		}
	}
	return own
}

// wordsAround returns the text on either side of a price, as far as its line and the next price.
// A price alone on its line takes a short line above as its label.
func (r *reading) wordsAround(n int) (before, after string) {
	p := r.prices[n]
	from, to := max(0, p.start-48), min(len(r.text), p.end+24)
	if r.title != none && r.elements[r.title].end <= p.start {
		from = max(from, r.elements[r.title].end)
	}
	if n > 0 && r.prices[n-1].end > from {
		// The rest of a line that has its own price is that price's.
		from = min(r.prices[n-1].end, p.start)
		if line := strings.IndexByte(r.text[from:p.start], '\n'); line >= 0 {
			from += line
		}
	}
	if n+1 < len(r.prices) {
		to = max(p.end, min(to, r.prices[n+1].start))
	}
	lines := strings.Split(r.text[from:p.start], "\n")
	before = lines[len(lines)-1]
	if len(lines) > 2 && before == "" {
		if above := lines[len(lines)-2]; strings.HasSuffix(above, ":") || oldLabels.is(above) || priceLabels.is(above) || regularLabels.is(above) {
			before = above
		}
	}
	after, _, _ = strings.Cut(r.text[p.end:to], "\n")
	if n+1 < len(r.prices) && p.end+len(after) == r.prices[n+1].start && !strings.Contains(after, "/") && !netSuffixes.starts(after) {
		// In "$20 Shipping: $5" the word is the next price's.
		after = ""
	}
	return before, after
}

// isAdjustment recognises "+ $5", "-$5" and "12x $5".
func isAdjustment(text, before string) bool {
	if strings.HasSuffix(text, "-") || strings.HasSuffix(text, "−") {
		return len(text) == 1 || !isDigit(text[len(text)-2])
	}
	before = strings.TrimSuffix(strings.TrimSpace(strings.ToLower(before)), " de")
	count := strings.TrimSpace(strings.TrimRight(before, "x×"))
	return strings.HasSuffix(before, "+") || count != before && count != "" && isDigit(count[len(count)-1])
}

func isUnitPrice(after string) bool {
	after = strings.TrimLeft(after, " *")
	for _, per := range [...]string{"/", "per ", "pro ", "je ", "le "} {
		if unit, ok := strings.CutPrefix(after, per); ok {
			return unitSuffixes.starts(unit)
		}
	}
	return false
}
