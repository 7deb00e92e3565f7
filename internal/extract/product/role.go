package product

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

// role is what an amount is to the product.
type role int

const (
	// These can be the price.
	plain role = iota
	current
	gross
	perPiece
	// These are the price only if none of the above is.
	regular
	net
	perUnit
	// aside is a total, the end of a range, or the price of a used item.
	aside
	// These never are.
	old
	extra
)

func (ro role) isPrimary() bool { return ro < regular }

// neighbourGap is the most text between two amounts that are read as a pair, in bytes.
const neighbourGap = 60

// assignRoles reads each amount's caption, and then corrects the roles of neighbours by each other.
func (r *reading) assignRoles() {
	var previous *amount
	for n, a := range r.amounts {
		if a.element.Foreign || a.role == extra {
			previous = nil
			continue
		}
		c := r.captionOf(n)
		a.role = c.role()
		if isAdjustment(a, previous, c) {
			a.role = extra
		}
		if previous != nil && a.start-previous.end <= neighbourGap {
			r.correctPair(previous, a, c)
		}
		previous = a
	}
}

func (c caption) role() role {
	before, after := c.before, c.after
	switch tax := cmp.Or(taxIn(after), taxIn(before)); {
	case (isLowest(before) || isLowest(after)) && c.isBorrowed:
		// It may be a badge on the price itself.
		return aside
	case before.Has(words.Lowest|words.ThirtyDays) && !before.Ends(words.SalePrice), isLowest(after), c.isConditional(), before.Has(words.Successor):
		return extra
	case c.hints.Has(outline.Old), before.Ends(words.OldPrice), before.Is(words.OldPriceAlone):
		return old
	case c.isExtra():
		return extra
	case isPer(after, words.Unit), before.Has(words.UnitPrice) && !before.Has(words.Piece), c.hints.Has(outline.PerUnit),
		before.Ends(words.Unit) && strings.Contains(before.Source, "="):
		return perUnit
	case tax == words.Net, tax == 0 && c.hints.Has(outline.Net):
		return net
	case before.Ends(words.Total):
		return aside
	case c.hints.Has(outline.Regular) && !c.hints.Has(outline.Current), before.Ends(words.RegularPrice):
		return regular
	case isPer(after, words.Piece), after.Starts(words.Piece):
		return perPiece
	case tax == words.Gross:
		return gross
	case c.hints.Has(outline.Current), before.Ends(words.Price | words.SalePrice):
		return current
	}
	return plain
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
	timesAfter  = regexp.MustCompile(`^ ?[x×] ?\d`)
)

// isAdjustment recognises "-$5", "+ $5", "12x $5" and "$5 x 12 months", but not the end of "$4-$5".
func isAdjustment(a, previous *amount, c caption) bool {
	hasMinus := strings.HasSuffix(c.before.Source, "-") || strings.HasSuffix(c.before.Source, "−")
	return hasMinus && (previous == nil || previous.end != a.start-1) || timesBefore.MatchString(c.before.Source) ||
		timesAfter.MatchString(c.after.Source) && c.after.Has(words.Period|words.Instalment)
}

// correctPair reads two neighbouring amounts together. The caption is the second one's.
func (r *reading) correctPair(a, b *amount, c caption) {
	gap := strings.TrimSpace(r.page.Text[a.end:b.start])
	low, high := a, b
	if asFloat(a.value) > asFloat(b.value) {
		low, high = b, a
	}
	ratio := asFloat(high.value) / asFloat(low.value)
	isRange := slices.Contains([]string{"-", "–", "—", "~", "〜"}, gap) || words.Read(gap).Is(words.Range)
	switch {
	case low.value == "" || a.element.Hidden != b.element.Hidden:
	case ratio == 1:
		if gap == "" && a.role == aside {
			b.role = aside
		}
	case isRange && low == a:
		// The product's price is where its range starts.
		b.role = max(a.role, b.role, aside)
	case (low.role == net || high.role == net || high.role == gross) && low.role <= net && addsTax(low.value, high.value):
		low.role = net
		// Some templates call a price the old one although its net price is the only other.
		if high.role == net || high.role == old && high == a && !isStruck(high.element) && c.before.Has(words.Tax) && !r.hasNeighbour(a, b) {
			high.role = gross
		}
	case low.role == perPiece && high.role.isPrimary() && ratio > 1.5 && math.Abs(ratio-math.Round(ratio)) < 0.02*ratio:
		low.role = perUnit
	case low.role.isPrimary() && high.role <= regular && r.showsDiscount(a, b, 1-1/ratio):
		high.role = old
	case a.role.isPrimary() && b.role.isPrimary() && c.before.Ends(words.SalePrice):
		a.role = regular
	case high.role == plain && low.role.isPrimary() && r.undercuts(low, high, gap):
		high.role = regular
	}
}

// showsDiscount reports whether a badge such as "-25%" stands by a pair of amounts, and is their difference.
func (r *reading) showsDiscount(a, b *amount, share float64) bool {
	const reach = 16
	around := strings.ReplaceAll(r.page.Text[max(a.start-reach, 0):min(b.end+reach, len(r.page.Text))], " %", "%")
	percent := strconv.Itoa(int(math.Round(100 * share)))
	return (hasToken(around, percent+"%") || hasToken(around, "%"+percent)) && !words.Read(around).Has(words.Tax|words.Condition)
}

func isStruck(e *element) bool { return e.Tag() == "s" || e.Tag() == "del" || e.Tag() == "strike" }

// hasNeighbour reports whether a third amount stands beside a pair.
func (r *reading) hasNeighbour(a, b *amount) bool {
	return slices.ContainsFunc(r.amounts, func(other *amount) bool {
		return other != a && other != b && !other.element.Foreign && other.end > a.start-neighbourGap && other.start < b.end+neighbourGap
	})
}

// undercuts reports whether a price stands right beside a higher one, which a style sheet that we can't see then strikes through.
func (r *reading) undercuts(low, high *amount, gap string) bool {
	const deepestCut = 0.3
	isBare := gap == "" || gap == "*" || len(gap) <= len("- 25 %") && strings.HasSuffix(gap, "%")
	return isBare && low.sign == high.sign && low.element.Common(high.element).Size() <= maxNotice && asFloat(low.value) > deepestCut*asFloat(high.value) &&
		(isMarked(low.element, outline.Price) || !isMarked(high.element, outline.Price))
}
