package money

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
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

// neighbourGap is the most text between two amounts that are read as a pair, in bytes.
const neighbourGap = 60

// AssignRoles reads each amount's caption, and then corrects the roles of neighbours by each other.
// It passes over the amounts in foreign elements.
func (p *Prices) AssignRoles(title *outline.Element) {
	p.title = title
	var previous *Amount
	var previousCaption caption
	for n, a := range p.Amounts {
		if a.Element.Foreign || a.Role == Extra {
			previous = nil
			continue
		}
		c := p.captionOf(n)
		a.Role = c.role()
		if isAdjustment(a, previous, c) {
			a.Role = Extra
		}
		if previous != nil && a.Start-previous.End <= neighbourGap {
			markInstalment(previous, previousCaption, a)
			markInstalment(a, c, previous)
			p.correctPair(previous, a, c)
		}
		previous, previousCaption = a, c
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
		before.Ends(words.Unit) && strings.Contains(before.Source, "="):
		return PerUnit
	case tax == words.Net, tax == 0 && c.hints.Has(outline.Net):
		return Net
	case before.Ends(words.Total), before.Has(words.Lowest | words.ThirtyDays), isLowest(after), tax == 0 && c.isQualified():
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

// isQualified reports whether words after an amount may limit it in some way that the vocabulary lacks: "with PlusPass".
func (c caption) isQualified() bool {
	return (c.after.Starts(words.Preposition) || c.after.Has(words.Condition|words.Instalment)) && !c.after.Has(words.Extra) && !strings.Contains(c.after.Source, "%")
}

// isConditional recognises the price for members or with a coupon, but not "non-member price" or "$50 Members save 10%".
func (c caption) isConditional() bool {
	if p, found := c.before.Find(words.Condition); found {
		return !c.before.Precedes(p.First, words.Not|words.Without) && len(c.before.Words)-p.End <= captionReach
	}
	if c.after.Starts(words.Preposition) {
		p, found := c.after.Find(words.Condition)
		return found && p.First <= captionReach && !c.after.Precedes(p.First, words.Not|words.Without) && !c.after.Has(words.Extra)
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
	percentage  = regexp.MustCompile(`\d+%|%\d+`)
	timesAfter  = regexp.MustCompile(`^ ?[x×] ?\d`)
)

// isAdjustment recognises "-$5", "+ $5", "12x $5" and "$5 x 12 months", but not the end of "$4-$5".
func isAdjustment(a, previous *Amount, c caption) bool {
	hasMinus := strings.HasSuffix(c.before.Source, "-") || strings.HasSuffix(c.before.Source, "−")
	return hasMinus && (previous == nil || previous.End != a.Start-1) || timesBefore.MatchString(c.before.Source) ||
		timesAfter.MatchString(c.after.Source) && c.after.Has(words.Period|words.Instalment)
}

// markInstalment recognises a part payment in any language: its caption has the number of parts, and they add up to its neighbour.
func markInstalment(part *Amount, c caption, whole *Amount) {
	const mostRounding = 0.01
	parts := Float(whole.Value) / Float(part.Value)
	isCount := func(w words.Word) bool {
		return Float(w.Text) > 1 && math.Abs(Float(w.Text)-parts) < mostRounding*parts
	}
	if part.Role.IsPrimary() && slices.ContainsFunc(slices.Concat(c.before.Words, c.after.Words), isCount) {
		part.Role = Extra
	}
}

// correctPair reads two neighbouring amounts together. The caption is the second one's.
func (p *Prices) correctPair(a, b *Amount, c caption) {
	gap := strings.TrimSpace(p.page.Text[a.End:b.Start])
	low, high := a, b
	if Float(a.Value) > Float(b.Value) {
		low, high = b, a
	}
	ratio := Float(high.Value) / Float(low.Value)
	isRange := slices.Contains([]string{"-", "–", "—", "~", "〜"}, gap) || words.Read(gap).Is(words.Range)
	switch {
	case low.Value == "" || a.Element.Hidden != b.Element.Hidden:
	case ratio == 1:
		if gap == "" && a.Role == Aside {
			b.Role = Aside
		}
	case isRange && low == a:
		// The product's price is where its range starts.
		b.Role = max(a.Role, b.Role, Aside)
	case low.Role == Net && ratio < HighestTax, (high.Role == Net || high.Role == Gross) && low.Role <= Net && AddsTax(low.Value, high.Value):
		low.Role = Net
		// Some templates call a price the old one although its net price is the only other.
		if high.Role == Net && AddsTax(low.Value, high.Value) ||
			high.Role == Old && high == a && !isStruck(high.Element) && c.before.Has(words.Tax) && !p.hasNeighbour(a, b) {
			high.Role = Gross
		}
	case low.Role == PerPiece && high.Role.IsPrimary() && ratio > 1.5 && math.Abs(ratio-math.Round(ratio)) < 0.02*ratio:
		low.Role = PerUnit
	case low.Role.IsPrimary() && high.Role <= Regular && p.showsDiscount(a, b, 1-1/ratio):
		high.Role = Old
	case a.Role.IsPrimary() && b.Role.IsPrimary() && c.before.Ends(words.SalePrice):
		a.Role = Regular
	case high.Role == Plain && low.Role.IsPrimary() && p.undercuts(low, high, gap):
		high.Role = Regular
	}
}

// showsDiscount reports whether a badge such as "-25%" stands by a pair of amounts, and is their difference.
func (p *Prices) showsDiscount(a, b *Amount, share float64) bool {
	const reach = 16
	around := strings.ReplaceAll(p.page.Text[max(a.Start-reach, 0):min(b.End+reach, len(p.page.Text))], " %", "%")
	percent := strconv.Itoa(int(math.Round(100 * share)))
	return slices.ContainsFunc(percentage.FindAllString(around, -1), func(badge string) bool { return strings.Trim(badge, "%") == percent }) &&
		!words.Read(around).Has(words.Tax|words.Condition)
}

func isStruck(e *outline.Element) bool {
	return e.Tag() == "s" || e.Tag() == "del" || e.Tag() == "strike"
}

// hasNeighbour reports whether a third amount stands beside a pair.
func (p *Prices) hasNeighbour(a, b *Amount) bool {
	return slices.ContainsFunc(p.Amounts, func(other *Amount) bool {
		return other != a && other != b && !other.Element.Foreign && other.End > a.Start-neighbourGap && other.Start < b.End+neighbourGap
	})
}

// undercuts reports whether a price stands right beside a higher one, which a style sheet that we can't see then strikes through.
func (p *Prices) undercuts(low, high *Amount, gap string) bool {
	const deepestCut = 0.3
	isBare := gap == "" || gap == "*" || len(gap) <= len("- 25 %") && strings.HasSuffix(gap, "%")
	return isBare && low.Sign == high.Sign && low.Element.Common(high.Element).Size() <= maxPriceLine && Float(low.Value) > deepestCut*Float(high.Value) &&
		(IsMarked(low.Element, outline.Price) || !IsMarked(high.Element, outline.Price))
}
