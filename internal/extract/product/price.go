package product

import "strings"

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

	if !r.inOneBox(leadStart, start) {
		leading = ""
	}
	if !r.inOneBox(start, len(r.text)-len(after)) {
		trailing = ""
	}

	switch {
	case strings.HasPrefix(after, "%"):
		return p, false
	case leading == "" && r.inPence(p):
		p.digits, p.sign, p.end = "0."+strings.Repeat("0", 2-len(digits))+digits, "£", p.end+1
	case names(trailing, leading) && r.text[p.end] == ' ':
		p.sign, p.start, p.end = trailing, leadStart, len(r.text)-len(after)+len(trailing)
	case leading != "" && (trailing == "" || leadStart+len(leading) == start || r.bindsTighter(p.element, leadStart, len(r.text)-len(after))):
		p.sign, p.start = leading, leadStart
		if code := currencyBefore(strings.TrimSuffix(r.text[max(taken, leadStart-maxSign):leadStart], " ")); names(code, leading) {
			p.sign = code
		}
	case trailing != "":
		end := len(r.text) - len(after) + len(trailing)
		if rest := r.text[end:]; len(rest) > 0 && isDigit(rest[0]) && strings.HasPrefix(r.text[p.end:], " ") && r.tag(r.runAt(end).element) != "sup" {
			// In "2 $15" the sign is the next number's.
			return p, false
		}
		p.sign, p.end = trailing, end
		r.addTrailingCents(&p)
	default:
		return p, dashed || marked && r.standsAsPrice(p, taken)
	}
	return p, start == 0 || p.start < start || !isLower(r.text[start-1]) && !isUpper(r.text[start-1])
}

// inPence recognises "85p". Elsewhere than in English, that letter may be the rouble's.
func (r *reading) inPence(p shownPrice) bool {
	rest, ok := strings.CutPrefix(r.text[p.end:], "p")
	return ok && len(p.digits) <= 2 && !joined("p", rest) && strings.HasPrefix(r.pageLanguage(), "en") && r.markedAsPrice(p.element)
}

// bindsTighter reports whether the text at offset a shares a smaller box with an
// element than that at b does. Between two signs, a number takes its own.
func (r *reading) bindsTighter(i, a, b int) bool {
	first := r.runAt(a).element
	return first == i || r.common(i, first) > r.common(i, r.runAt(b).element)
}

// standsAsPrice tells a price without a sign from a count or a rating in the same box.
func (r *reading) standsAsPrice(p shownPrice, from int) bool {
	if r.runAt(p.start).end <= p.end+2 && priceLabels.ends(r.text[max(from, p.start-30):p.start]) {
		return true
	}
	e := r.elements[p.element]
	text := r.textOf(p.element)
	named := (e.hints | r.elements[max(e.parent, 0)].hints).has(hintPrice)
	return len(text) <= len(p.digits)+2 && !strings.ContainsAny(text, "()x") && (named || len(p.digits) > 3)
}

// inOneBox reports whether two offsets are on one line, or in a box that holds little else.
func (r *reading) inOneBox(a, b int) bool {
	return !strings.Contains(r.text[a:b], "\n") || r.size(r.common(r.runAt(a).element, r.runAt(b).element)) < 32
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
