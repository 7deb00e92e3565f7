package product

import (
	"strings"
)

// maxPrices bounds the amounts that are read from the visible text.
const maxPrices = 3000

// shownPrice is an amount of money in the page's text.
type shownPrice struct {
	digits, sign string
	// start and end include the sign.
	start, end int
	element    int
}

func (r *reading) findPrices() {
	for from := 0; len(r.prices) < maxPrices; {
		skip := strings.IndexAny(r.text[from:], "0123456789")
		if skip < 0 {
			return
		}
		start := from + skip
		digits := amountPattern.FindString(r.text[start:min(len(r.text), start+32)])
		from = start + len(digits)
		if p, ok := r.priceAt(start, digits); ok {
			r.prices = append(r.prices, p)
			from = p.end
		}
	}
}

// priceAt accepts a number that has a currency sign, or stands alone in an element marked as a price.
func (r *reading) priceAt(start int, digits string) (shownPrice, bool) {
	p := shownPrice{digits: digits, start: start, end: start + len(digits), element: r.runAt(start).element}
	marked := r.markedAsPrice(p.element)
	blank := " \t"
	if marked {
		blank += "\n"
	}
	taken := 0
	if len(r.prices) > 0 {
		taken = r.prices[len(r.prices)-1].end
	}
	before := strings.TrimRight(r.text[max(taken, start-2*maxSign):start], blank)
	after := r.text[p.end:]
	for _, dash := range [...]string{",-", ".-", ",–", ".–", ",—"} {
		after = strings.TrimPrefix(after, dash)
	}
	dashed := len(after) < len(r.text)-p.end
	after = strings.TrimLeft(after, blank)
	leading, trailing := currencyBefore(before), currencyAt(after)
	leadStart := max(taken, start-2*maxSign) + len(before) - len(leading)

	switch {
	case strings.HasPrefix(after, "%"):
		return p, false
	case leading != "" && (trailing == "" || leadStart+len(leading) == start || r.runAt(leadStart).element == p.element):
		p.sign, p.start = leading, leadStart
	case trailing != "":
		end := len(r.text) - len(after) + len(trailing)
		if rest := r.text[end:]; len(rest) > 0 && isDigit(rest[0]) && strings.HasPrefix(r.text[p.end:], " ") {
			// In "2 $15" the sign is the next number's.
			return p, false
		}
		p.sign, p.end = trailing, end
		r.addTrailingCents(&p)
	default:
		alone := len(r.textOf(p.element)) <= len(digits)+2 || priceLabels.ends(r.text[max(taken, start-30):start]) && r.runAt(start).end <= p.end+2
		return p, dashed || marked && alone
	}
	return p, start == 0 || p.start < start || !isLower(r.text[start-1]) && !isUpper(r.text[start-1])
}

// addTrailingCents reads the French way: 19€99.
func (r *reading) addTrailingCents(p *shownPrice) {
	if p.sign != "€" || endsInCents([]byte(p.digits)) {
		return
	}
	rest := r.text[p.end:]
	if len(rest) > 1 && rest[0] == ' ' && r.runAt(p.end+1).start == p.end+1 {
		rest = rest[1:]
	}
	rest = strings.TrimPrefix(rest, ",")
	cents := amountPattern.FindString(rest[:min(len(rest), 8)])
	if len(cents) != 2 || !strings.HasPrefix(rest, cents) {
		return
	}
	if next := strings.TrimPrefix(rest[2:], " "); !strings.HasPrefix(next, "%") && !strings.HasPrefix(next, "€") {
		p.digits += string(centsMark) + cents
		p.end = len(r.text) - len(rest) + 2
	}
}

func (r *reading) markedAsPrice(i int) bool {
	for up := 0; i != none && up < 4 && (up == 0 || r.size(i) < 200); i, up = r.elements[i].parent, up+1 {
		if r.elements[i].hints.has(hintPrice) {
			return true
		}
	}
	return false
}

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
	p := r.prices[n]
	own := r.ownHints(n)
	before, after := r.wordsAround(n)
	switch {
	case own.has(hintOld), oldLabels.ends(before):
		return old
	case extraLabels.in(before) && !priceLabels.ends(before), extraSuffixes.starts(after) && !strings.ContainsAny(after[:min(len(after), 2)], "+,|"),
		own.has(hintExtra) && !own.has(hintCurrent), isAdjustment(r.text[:p.start], before):
		return extra
	case own.has(hintRegular) && !own.has(hintCurrent), regularLabels.ends(before), netSuffixes.starts(after), netSuffixes.ends(before), isUnitPrice(after):
		return secondary
	case own.has(hintCurrent), priceLabels.ends(before):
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

// Weights of a shown price, on the scale where JSON-LD has 5.
const (
	// seenWeight is for any amount that is on the page and so confirms a declared price.
	seenWeight = 1.5
	// struckWeight counts against a declared price that the page shows only as the old one.
	struckWeight = -3
)

func (r *reading) claimShownPrices() {
	first := true
	for n, p := range r.prices {
		e := r.elements[p.element]
		code := r.currencyOf(p.sign)
		value := r.readAmount(p.digits, code)
		if value == "" || e.foreign {
			continue
		}
		c := claim{source: fromText, value: value, sign: p.sign, origin: "visible: " + r.describe(p.element)}
		switch role := r.roleOf(n); role {
		case old:
			c.weight = struckWeight
		case extra:
			continue
		default:
			c.weight = r.priceWeight(p, role)
			if first && role != secondary && !e.hidden && p.element >= r.title && c.weight >= 2.5 {
				c.weight++
				first = false
			}
			c.weight = max(c.weight, seenWeight)
		}
		r.claims.add(Price, c)
	}
}

func (r *reading) priceWeight(p shownPrice, role role) float64 {
	weight := 2.5*r.nearness(p.element, r.title) + 1.2*r.nearButton(p.element)
	if r.markedAsPrice(p.element) {
		weight += 1.3
	}
	if p.sign != "" {
		weight += 0.7
	}
	switch role {
	case current:
		weight += 0.8
	case secondary:
		weight -= 0.4
	}
	if r.elements[p.element].hidden {
		weight -= 1.5
	}
	if text := r.runAt(p.start); text.end-text.start > p.end-p.start+40 {
		weight -= 1.5
	}
	return weight
}
