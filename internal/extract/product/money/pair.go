package money

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/extract/product/outline"
	words "trawl/internal/extract/vocabulary"
)

// neighbourGap is the most text between two amounts that are read as a pair, in bytes.
const neighbourGap = 80

var percentage = regexp.MustCompile(`\d+%|%\d+`)

// captioned is an amount with what the page says about it.
type captioned struct {
	*Amount
	caption
}

// markInstalment recognises a part payment in any language: its caption has the number of parts, and they add up to its neighbour.
func markInstalment(part, whole captioned) {
	const mostRounding = 0.01
	parts := Float(whole.Value) / Float(part.Value)
	isCount := func(w words.Word) bool {
		return Float(w.Text) > 1 && math.Abs(Float(w.Text)-parts) < mostRounding*parts
	}
	if part.Role.IsPrimary() && slices.ContainsFunc(slices.Concat(part.before.Words, part.after.Words), isCount) {
		part.Role = Extra
	}
}

// correctPair reads two neighbouring amounts together, of which a comes first.
func (p *Prices) correctPair(a, b captioned) {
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
	case isRange && low.Amount == a.Amount:
		// The product's price is where its range starts.
		b.Role = max(a.Role, b.Role, Aside)
	case high.Role == Old && low.isConditional() && !isStruck(high.Element):
		// Beside a member's price, the "ordinary" one is not past: everyone else pays it.
		high.Role = Regular
	case low.Role == Net && ratio < HighestTax, isTaxPair(low, high):
		low.Role = Net
		// Some templates call a price the old one although its net price is the only other.
		isMisnamed := high.Role == Old && high.Amount == a.Amount && !isStruck(high.Element) && b.before.Has(words.Tax) && !p.hasNeighbour(a.Amount, b.Amount)
		if isMisnamed || high.Role < Old && (high.Role == Net || high.says(words.Tax)) && AddsTax(low.Value, high.Value) {
			high.Role = Gross
		}
	case low.Role == PerPiece && high.Role.IsPrimary() && (ratio > 1.5 && math.Abs(ratio-math.Round(ratio)) < 0.02*ratio || low.isInBrackets()):
		low.Role = PerUnit
	case low.Role.IsPrimary() && high.Role <= Regular && p.showsDiscount(a.Amount, b.Amount, 1-1/ratio):
		high.Role = Old
	case a.Role.IsPrimary() && b.Role.IsPrimary() && b.before.Ends(words.SalePrice):
		a.Role = Regular
	case p.isSpecial(low, high) && high.Role.IsPrimary() && !mayBeStruck(high):
		low.Role = Aside
	case p.isSpecial(low, high) && (high.Role.IsPrimary() || high.before.Ends(words.RegularPrice)):
		// The higher price is either the one before a sale, or the one without a loyalty card.
		low.Rival = high.Amount
	case high.Role == Plain && low.Role.IsPrimary() && p.undercuts(low.Amount, high.Amount, gap):
		high.Role = Regular
	}
}

// isTaxPair reports whether two amounts differ by a rate of tax, and a caption speaks of tax, in whatever words.
func isTaxPair(low, high captioned) bool {
	speaks := high.Role == Net || high.Role == Gross || high.Role < Old && low.Role != Gross && (low.says(words.Tax) || high.says(words.Tax))
	return speaks && (low.Role <= Net || low.Role == Aside) && AddsTax(low.Value, high.Value)
}

// isSpecial recognises a price that not everyone pays, under a name that no vocabulary can list: "Acme Plus price".
// It has words of its own, and stands by a higher price that needs none.
func (p *Prices) isSpecial(low, high captioned) bool {
	// On one line, words that have no box with the amount may be about both.
	ownsWords := low.isBoxed || strings.Contains(p.page.Text[min(low.End, high.End):max(low.Start, high.Start)], "\n")
	return ownsWords && low.Role.IsPrimary() && low.Role != Gross && low.isNamed() && !high.isNamed() && !low.hints.Has(outline.Current) &&
		low.Sign == high.Sign && (IsMarked(high.Element, outline.Price) || !IsMarked(low.Element, outline.Price))
}

// mayBeStruck reports whether an amount has no words, and a class that says nothing to us but may to a style sheet.
func mayBeStruck(a captioned) bool {
	return len(a.before.Words)+len(a.after.Words) == 0 && a.Element.Attr("class") != "" && !a.Element.Hints.Has(outline.Price|outline.Amount)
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
