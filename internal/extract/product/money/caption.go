package money

import (
	"slices"
	"strings"

	"trawl/internal/extract/product/outline"
	words "trawl/internal/extract/vocabulary"
)

// maxCaption is how much text on each side of an amount is read, in bytes. "The lowest price in the 30 days before" is that long in Greek.
const maxCaption = 160

// caption is what a page says about one amount.
type caption struct {
	// before and after run to the ends of the amount's line, or to the words of the next amount.
	before, after words.Text
	// isBorrowed is set where the words are on the line above or below, with no colon to tie them to the amount.
	isBorrowed bool
	// isBoxed is set where one box holds the amount, some of its words, and no other amount.
	isBoxed bool
	// hints are those of the small boxes that hold this amount and no other.
	hints outline.Hint
}

// says reports whether the words on either side have one of the concepts.
func (c caption) says(concept words.Concept) bool {
	return c.before.Has(concept) || c.after.Has(concept)
}

func (c caption) isInBrackets() bool {
	return strings.HasSuffix(strings.TrimSpace(c.before.Source), "(")
}

// captionOf reads the words and the markup around the nth amount.
func (p *Prices) captionOf(n int) caption {
	// Shops write an amount once more for screen readers, and the two share their words.
	first, last := n, n
	for first > max(n-2, 0) && p.IsRepeat(first) {
		first--
	}
	for last < n+2 && last+1 < len(p.Amounts) && p.IsRepeat(last+1) {
		last++
	}
	start, end := p.Amounts[first].Start, p.Amounts[last].End
	from, to := max(0, start-maxCaption), min(len(p.page.Text), end+maxCaption)
	if first > 0 {
		from = max(from, p.border(first-1))
	}
	if p.title != nil && p.title.End <= start {
		from = max(from, p.title.End)
	}
	if last+1 < len(p.Amounts) {
		to = min(to, p.border(last))
	}
	box, hints := p.ownBox(n)
	above, below := strings.Split(p.page.Text[from:start], "\n"), strings.Split(p.page.Text[end:to], "\n")
	c := caption{before: words.Read(above[len(above)-1]), after: words.Read(below[0]), hints: hints}
	c.isBoxed = box != nil && len(box.Text()) > end-start
	if len(above) > 2 && len(c.before.Words) == 0 {
		line := words.Read(above[len(above)-2])
		hasColon := strings.HasSuffix(line.Source, ":")
		// "Acme Plus price" is a caption too, in a box that it shares with the amount alone.
		namesPrice := box != nil && box.Start < start-len(line.Source) && line.Has(words.Price) && len(line.Words) <= 3
		if hasColon || namesPrice || isCaption(line) || line.Only(words.Price|words.OldPrice|words.RegularPrice|words.UnitPrice|words.Total) {
			c.before, c.isBorrowed = line, !hasColon
		}
	}
	if len(below) > 1 && len(c.after.Words) == 0 && box != nil && box.End > end+len(below[0])+len(below[1]) {
		if line := words.Read(below[1]); isCaption(line) || isQualifier(line) || line.Only(words.Period) || isPer(line, words.Unit) {
			c.after, c.isBorrowed = line, true
		}
	}
	return c
}

// isCaption reports whether a line of its own can only be about an amount next to it.
func isCaption(line words.Text) bool {
	const mostWords = 5
	isShort := len(line.Words) <= mostWords
	return isLowest(line) || isShort && (line.Has(words.Tax|words.Net|words.Gross) || line.Only(words.Condition) ||
		line.Has(words.Condition) && line.Starts(words.Preposition) || line.Has(words.Condition|words.Instalment) && line.Has(words.Price))
}

// isQualifier recognises a line such as "with Acme Plus".
func isQualifier(line words.Text) bool {
	const mostWords = 3
	return line.Starts(words.Preposition) && len(line.Words) <= mostWords
}

// IsRepeat reports whether the nth amount only repeats the one before it, on the same line.
func (p *Prices) IsRepeat(n int) bool {
	if n == 0 {
		return false
	}
	a, b := p.Amounts[n-1], p.Amounts[n]
	return a.Value == b.Value && b.Start-a.End <= 1 && p.page.Text[a.End] != '\n'
}

// ownBox returns the largest small box that holds the nth amount and no different one, or nil, and the hints inside it.
func (p *Prices) ownBox(n int) (box *outline.Element, hints outline.Hint) {
	const levels, shortLabel = 5, 25
	a := p.Amounts[n]
	hints = a.Element.Hints
	for e, up := a.Element, 0; e != nil && up < levels && e.Size() < maxPriceBox && !e.Contains(p.title); e, up = e.Parent, up+1 {
		for _, other := range p.Amounts[max(n-2, 0):min(n+3, len(p.Amounts))] {
			if other.End > e.Start && other.Start < e.End && other.digits != a.digits {
				return box, hints
			}
		}
		box = e
		// Far from the amount, "old" counts only in the name of a price.
		if e.Size() < maxPriceLine && (e.Hints.Has(outline.Price) || e.Size() < a.End-a.Start+shortLabel || !e.Hints.Has(outline.Old)) {
			hints |= e.Hints
		}
		// What one ticks is added to the product, as a warranty is.
		if e.Tag() == "label" && slices.ContainsFunc(e.Subtree(), isCheckbox) {
			hints |= outline.Extra
		}
	}
	return box, hints
}

func isCheckbox(e *outline.Element) bool { return e.Attr("type") == "checkbox" }

// border returns the offset at which the words of the nth amount end and those of the next begin.
func (p *Prices) border(n int) int {
	a, b := p.Amounts[n], p.Amounts[n+1]
	gap := p.page.Text[a.End:b.Start]
	lineEnd := strings.IndexByte(gap, '\n')
	if box, _ := p.ownBox(n); box != nil && box.End > a.End+max(lineEnd, 0) {
		return min(box.End, b.Start)
	}
	if lineEnd >= 0 {
		return a.End + lineEnd
	}
	if box, _ := p.ownBox(n + 1); box != nil && box.Start < b.Start-1 {
		return max(box.Start, a.End)
	}
	// The markup says nothing, so the punctuation and the words decide.
	between := words.Read(gap[:min(len(gap), maxCaption)])
	if closing := strings.IndexByte(gap, ')'); closing >= 0 {
		return a.End + closing + 1
	}
	if isPer(between, words.Unit|words.Piece|words.Period) {
		return b.Start
	}
	if pause := strings.IndexAny(gap, "(（|;,/"); pause >= 0 {
		return a.End + pause
	}
	const taxWords = words.Net | words.Gross | words.Tax
	labelsLead := strings.Contains(gap, ":") || words.Read(p.page.Text[max(0, a.Start-maxDigits):a.Start]).Ends(taxWords)
	if !labelsLead && between.Starts(taxWords|words.With|words.Without|words.Period|words.Preposition) {
		return b.Start
	}
	return a.End
}

// isPer recognises the "/ kg" and "per 100 ml" after an amount.
func isPer(after words.Text, units words.Concept) bool {
	next := after.LengthAt(0, words.Per)
	if next == len(after.Words) || next == 0 && !strings.Contains(after.Gap(0), "/") {
		return false
	}
	return after.LengthAt(next, units) > 0 || isDigit(after.Words[next].Text[0]) && after.LengthAt(next+1, units) > 0
}

func isLowest(t words.Text) bool { return t.Has(words.Lowest) && t.Has(words.ThirtyDays) }

// taxIn returns Net or Gross if a text says so, or else zero.
func taxIn(t words.Text) words.Concept {
	if tax, found := t.Find(words.Tax); found {
		first := tax.First
		// A rate may stand between: "plus 19% VAT".
		for first > 0 && isDigit(t.Words[first-1].Text[0]) {
			first--
		}
		switch {
		case t.Precedes(first, words.Without), strings.Contains(t.Gap(first), "+"):
			return words.Net
		case t.Precedes(first, words.With) && !t.Has(words.Net):
			return words.Gross
		case t.LengthAt(tax.End, words.Without) > 0 && !t.Has(words.Extra):
			return words.Net
		case t.LengthAt(tax.End, words.With) > 0:
			return words.Gross
		}
	}
	switch {
	case t.Has(words.Gross):
		return words.Gross
	case (t.Starts(words.Net) || t.Ends(words.Net)) && !t.Has(words.Extra):
		return words.Net
	}
	return 0
}
