package vocabulary

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// negationReach is how many words may stand between a negation and its phrase: "no longer in stock".
const negationReach = 3

var (
	// clauseBreak parts "In stock" from what follows it in "In stock, ships soon".
	clauseBreak = regexp.MustCompile(`[,;!?|()•·。，\n]|\. |\s[-–—]\s`)
	numericDate = regexp.MustCompile(`^(?:\d\d?\. ?\d\d?\.|\d\d?/\d\d?\b|\d{4}-\d\d|\d\d?-\d\d?-\d|\d\d?\.(?:0[1-9]|1[0-2])$)`)
)

// Stock reads a notice about stock. It returns InStock, OutOfStock, Discontinued, PreOrder
// or BackOrder, or zero if the text is no such notice. What is negated or still to come, as
// in "no longer in stock" and "back in stock soon", is OutOfStock.
func (t Text) Stock() Concept {
	if t.Has(Discontinued) {
		return Discontinued
	}
	if out, found := t.Find(OutOfStock); found {
		// Korean puts "almost" after "sold out".
		if t.Precedes(out.First, Almost|Not) && t.sameClause(out.First-1, out.First) || t.LengthAt(out.End, Almost) > 0 && strings.ContainsFunc(t.Source, IsUnspaced) {
			return InStock
		}
		return OutOfStock
	}
	for _, state := range []Concept{PreOrder, BackOrder} {
		if p, found := t.Find(state); found && !t.isNegated(p) {
			return state
		}
	}
	in, found := t.Find(InStock)
	if !found {
		in, found = t.Find(Available)
	}
	switch {
	case !found:
		return 0
	case t.isNegated(in), t.isFuture(in):
		return OutOfStock
	}
	return InStock
}

// IsUnavailable reports whether a result of Stock means that the product cannot be ordered.
func IsUnavailable(stock Concept) bool { return stock == OutOfStock || stock == Discontinued }

// isNegated recognises "not in stock", "0 in stock" and "in stock: no".
func (t Text) isNegated(p Phrase) bool {
	if rest := p.End; rest < len(t.Words) && strings.ContainsAny(t.Gap(rest), ":?") {
		if t.Words[rest].Text == "0" || t.LengthAt(rest, No|Not) == len(t.Words)-rest {
			return true
		}
	}
	for word := p.First; word > 0 && word >= p.First-negationReach && t.sameClause(word-1, p.First); word-- {
		if before := t.Words[word-1].Text; unicode.IsDigit(rune(before[0])) {
			return before == "0" && (word == 1 || strings.HasSuffix(t.Gap(word-1), " "))
		}
		if t.Precedes(word, Not) {
			return true
		}
	}
	return false
}

// isFuture recognises "when in stock", "in stock again soon", "back in stock on Monday" and "available from 3 May".
func (t Text) isFuture(p Phrase) bool {
	if t.isWeeksAway(p) || p.First > 0 && t.Starts(From) && t.isDateAt(t.LengthAt(0, From)) {
		return true
	}
	again := false
	for _, other := range t.Phrases {
		if other.End <= p.First && t.sameClause(other.First, p.First) {
			if other.Concepts&Later != 0 {
				return true
			}
			again = again || other.Concepts&Again != 0
		}
	}
	next := p.End
	if length := t.LengthAt(next, Again); length > 0 {
		again, next = true, next+length
	}
	if next == len(t.Words) || !t.sameClause(p.First, next) {
		return false
	}
	from := t.LengthAt(next, From)
	rest := Read(clauseBreak.Split(t.Source[t.Words[next].Start:], 2)[0])
	return t.LengthAt(next, Later) > 0 || t.isDateAt(next+from) || again && (from > 0 || t.isDateAt(len(t.Words)-1) || rest.Has(Later) || strings.ContainsFunc(rest.Source, unicode.IsDigit))
}

// isWeeksAway recognises "in stock in 3 weeks" and "ab KW 23 wieder lieferbar", but not "in stock, ships in 3 weeks".
func (t Text) isWeeksAway(p Phrase) bool {
	weeks, found := t.Find(Weeks)
	if !found || !t.sameClause(min(weeks.First, p.First), max(weeks.First, p.First)) || !slices.ContainsFunc(t.Words, isNumber) {
		return false
	}
	from, to := min(p.End, weeks.End), max(p.First, weeks.First)
	if from > to {
		return false
	}
	// One short word such as "in" may stand between, but not one such as "delivery".
	const longestLink = 4
	between := slices.DeleteFunc(slices.Clone(t.Words[from:to]), isNumber)
	return len(between) == 0 && weeks.First < p.First || len(between) == 1 && (len(between[0].Text) <= longestLink || t.Has(Again))
}

// isDateAt reports whether a date starts at a word: "12.3.", "12 March", "12 de marzo" or "March".
func (t Text) isDateAt(word int) bool {
	if word == len(t.Words) {
		return false
	}
	hasDay := isNumber(t.Words[word])
	if hasDay {
		if numericDate.MatchString(t.Source[t.Words[word].Start:]) && !strings.ContainsAny(t.Gap(word), "$€£") {
			return true
		}
		word += 1 + t.LengthAt(word+1, Of)
	}
	if word >= len(t.Words) {
		return false
	}
	// A short name such as "out" or "set" is more often another word, unless it ends the text or a day follows.
	month, isAmbiguous := Month(t.Words[word].Text, "")
	return (month != 0 || isAmbiguous) && (word+1 == len(t.Words) || isNumber(t.Words[word+1]) || hasDay && (t.Gap(word) == ". " || len(t.Words[word].Text) > 3))
}

// sameClause reports whether no punctuation parts an earlier word from a later one.
func (t Text) sameClause(earlier, later int) bool {
	return !clauseBreak.MatchString(t.Source[t.Words[earlier].End:t.Words[later].Start])
}
