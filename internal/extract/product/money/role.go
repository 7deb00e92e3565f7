package money

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/extract/product/outline"
	words "trawl/internal/extract/vocabulary"
)

// Role is what an amount is to the product.
type Role int

// The roles, from the likeliest to be the price.
const (
	// These can be the price.
	Plain Role = iota
	Current
	Gross
	PerPiece
	// These are the price only if none of the above is.
	Regular
	Net
	PerUnit
	// Aside is a total, the end of a range, the price of a used item, or one with an unclear condition.
	Aside
	// These never are.
	Old
	Extra
)

// IsPrimary reports whether an amount in this role can be the price outright.
func (r Role) IsPrimary() bool { return r < Regular }

// AssignRoles reads each amount's caption, and then corrects the roles of neighbours by each other.
// It passes over the amounts in foreign elements.
func (p *Prices) AssignRoles(title *outline.Element) {
	p.title = title
	var previous captioned
	for n, a := range p.Amounts {
		if a.Element.Foreign || a.Role == Extra {
			previous = captioned{}
			continue
		}
		current := captioned{a, p.captionOf(n)}
		a.Role = current.role()
		if isAdjustment(a, previous.Amount, current.caption) {
			a.Role = Extra
		}
		if previous.Amount != nil && a.Start-previous.End <= neighbourGap {
			markInstalment(previous, current)
			markInstalment(current, previous)
			p.correctPair(previous, current)
		}
		previous = current
	}
}

func (c caption) role() Role {
	before, after := c.before, c.after
	switch tax := cmp.Or(taxIn(after), taxIn(before)); {
	case c.isPast(), c.isConditional(), before.Has(words.Successor), tax == 0 && c.isTaxAmount():
		return Extra
	case c.hints.Has(outline.Old), before.Ends(words.OldPrice), before.Is(words.OldPriceAlone):
		return Old
	case c.isExtra():
		return Extra
	case isPer(after, words.Unit), before.Has(words.UnitPrice) && !before.Has(words.Piece), c.hints.Has(outline.PerUnit),
		before.Ends(words.Unit) && strings.ContainsAny(before.Source, "=/"):
		return PerUnit
	case tax == words.Net, tax == 0 && c.hints.Has(outline.Net):
		return Net
	case before.Ends(words.Total), c.isForSeveral(), before.Has(words.Lowest | words.ThirtyDays), isLowest(after), tax == 0 && c.isQualified():
		return Aside
	case c.hints.Has(outline.Regular) && !c.hints.Has(outline.Current), before.Ends(words.RegularPrice):
		return Regular
	case isPer(after, words.Piece), after.Starts(words.Piece):
		return PerPiece
	case tax == words.Gross:
		return Gross
	case c.hints.Has(outline.Current), before.Ends(words.Price | words.SalePrice):
		return Current
	}
	return Plain
}

// isPast recognises the lowest recent price. On a line of its own, the same words may be a badge on the price itself.
func (c caption) isPast() bool {
	hasColon := strings.HasSuffix(strings.TrimSpace(c.before.Source), ":")
	return !c.isBorrowed && (isLowest(c.before) || isLowest(c.after) || hasColon && c.before.Has(words.ThirtyDays))
}

// isTaxAmount recognises "VAT 20%: £4".
func (c caption) isTaxAmount() bool {
	return !c.isBorrowed && c.before.Starts(words.Tax) && !c.before.Has(words.Price)
}

// isForSeveral recognises "3 for $10" and "from 10 pieces: $3".
func (c caption) isForSeveral() bool {
	before := c.before
	count := slices.IndexFunc(before.Words, func(w words.Word) bool { return Float(w.Text) > 1 })
	if count < 0 || count != len(before.Words)-2 {
		return false
	}
	return before.Ends(words.Preposition) && before.Gap(count+1) == " " && count <= 1 || before.Precedes(count, words.From) && before.Ends(words.Piece)
}

// isQualified reports whether words after an amount may limit it in some way that the vocabulary lacks: "with PlusPass".
func (c caption) isQualified() bool {
	return (c.after.Starts(words.Preposition) || c.after.Has(words.Condition|words.Instalment)) && !c.after.Has(words.Extra) && !strings.Contains(c.after.Source, "%")
}

// isNamed reports whether a short caption has a word that the vocabulary lacks, and none that marks the ordinary price.
func (c caption) isNamed() bool {
	const mostWords = 6
	const ordinary = words.SalePrice | words.Tax | words.InStock | words.Available | words.Buy | words.Condition
	if c.says(ordinary) || len(c.before.Words)+len(c.after.Words) > mostWords {
		return false
	}
	// After an amount, "Free shipping" and "Save 20%" are about the ordinary price.
	return c.before.HasUnknown() || c.before.Starts(words.Preposition) || c.after.HasUnknown() && !c.after.Has(words.Extra|words.ExtraAfter) && !strings.Contains(c.after.Source, "%")
}

// isConditional recognises the price for members or with a coupon, but not "non-member price" or "$50 Members save 10%".
func (c caption) isConditional() bool {
	if p, found := c.before.Find(words.Condition); found {
		return !c.before.Precedes(p.First, words.Not|words.Without) && len(c.before.Words)-p.End <= captionReach
	}
	if c.after.Starts(words.Preposition) {
		p, found := c.after.Find(words.Condition)
		// In "with free delivery for members", the condition is the delivery's.
		extra, hasExtra := c.after.Find(words.Extra)
		return found && p.First <= captionReach && !c.after.Precedes(p.First, words.Not|words.Without) && (!hasExtra || extra.First >= p.First)
	}
	return c.after.Only(words.Condition|words.Price|words.Preposition) && c.after.Has(words.Condition)
}

// captionReach is how many words may stand between an amount and a word that is about it.
const captionReach = 5

// isExtra recognises shipping, savings and instalments.
func (c caption) isExtra() bool {
	near := func(p words.Phrase) bool {
		return p.Concepts&(words.Extra|words.Instalment) != 0 && len(c.before.Words)-p.End <= captionReach
	}
	// In "Free shipping! Price: $20" and "Save 25% $15", the amount is the price.
	labelled := slices.ContainsFunc(c.before.Phrases, near) && !c.before.Ends(words.Price|words.SalePrice) && !strings.Contains(c.before.Source, "%")
	followed := c.after.Starts(words.ExtraAfter|words.Period) && !strings.ContainsAny(c.after.Gap(0), "+,|") || isPer(c.after, words.Period)
	return labelled || followed || c.before.Is(words.Period) || c.before.Has(words.Instalment) && len(c.before.Words) <= captionReach ||
		c.hints.Has(outline.Extra) && !c.hints.Has(outline.Current)
}

var (
	timesBefore = regexp.MustCompile(`(?i)(?:\d ?[x×](?: de)?|\+) ?$`)
	timesAfter  = regexp.MustCompile(`^ ?[x×] ?\d`)
)

// isAdjustment recognises "-$5", "+ $5", "12x $5" and "$5 x 12 months", but not the end of "$4-$5".
func isAdjustment(a, previous *Amount, c caption) bool {
	hasMinus := strings.HasSuffix(c.before.Source, "-") || strings.HasSuffix(c.before.Source, "−")
	return hasMinus && (previous == nil || previous.End != a.Start-1) || timesBefore.MatchString(c.before.Source) ||
		timesAfter.MatchString(c.after.Source) && c.after.Has(words.Period|words.Instalment)
}
