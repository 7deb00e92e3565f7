package product

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
)

// readPrices gives the amounts their values, in the currency that the page declares.
func (r *reading) readPrices(declared []*markup.Item) {
	r.prices.Prefer(number.ISOCode(cmp.Or(r.meta["product:price:currency"], r.meta["og:price:currency"])))
	if len(declared) > 0 && len(declared[0].Node.Offers()) > 0 {
		r.prices.Prefer(number.ISOCode(declared[0].Node.Offers()[0].Text("priceCurrency")))
	}
	r.prices.Read(r.address.canonical.Hostname())
}

// claimShownPrices claims each amount that could be the price, by how prominent it is.
func (r *reading) claimShownPrices() {
	r.prices.AssignRoles(r.title)
	places := map[string]int{}
	for n, a := range r.prices.Amounts {
		if isCandidate(a) && a.Role.IsPrimary() && !r.prices.IsRepeat(n) {
			places[money.Canonical(a.Value)]++
		}
	}
	isFirst := true
	for _, a := range r.prices.Amounts {
		if !isCandidate(a) {
			continue
		}
		weight := r.prominence(a)
		if isFirst && a.Role.IsPrimary() && !a.Element.Hidden && (r.title == nil || a.Start >= r.title.Start) && weight >= quorum(Price) {
			weight += firstAmountWeight
			isFirst = false
		}
		weight += repeatWeight * float64(min(max(places[money.Canonical(a.Value)]-1, 0), maxRepeats))
		c := amountClaim(a, max(weight, faintWeight))
		r.claims.add(Price, c)
		if a.IsAmbiguous && c.weight > r.ambiguous.weight {
			r.ambiguous = c
		}
	}
}

func isCandidate(a *money.Amount) bool {
	return !a.Element.Foreign && a.Role < money.Old && (a.Value != "" || a.IsAmbiguous)
}

func amountClaim(a *money.Amount, weight float64) claim {
	c := shownClaim(a.Element, a.Value, weight)
	c.amount = a
	return c
}

func (r *reading) prominence(a *money.Amount) float64 {
	const longestCaption = 40 // With more text around it, an amount is part of a sentence.
	run := r.page.RunAt(a.Start)
	weight := titleNearnessWeight*nearness(a.Element, r.title) + buttonNearnessWeight*r.nearButton(a.Element)
	for _, signal := range [...]struct {
		holds  bool
		weight float64
	}{
		{money.IsMarked(a.Element, outline.Price|outline.Amount), markedPriceWeight},
		{a.Sign != "", signWeight},
		{a.Role == money.Current || a.Role == money.Gross, currentWeight},
		{!a.Role.IsPrimary(), -secondaryPenalty},
		{a.Element.Hidden, -hiddenPenalty},
		{run.End-run.Start > a.End-a.Start+longestCaption, -prosePenalty},
	} {
		if signal.holds {
			weight += signal.weight
		}
	}
	return weight
}

// verdict is the outcome of choosing a price. With neither a choice nor a doubt, the page has no price.
type verdict struct {
	chosen *tally
	doubt  *Doubt
	// overrules is set where the markup declares a price that was not believed.
	overrules bool
}

// choosePrice believes a declared price that the page shows. If it shows another instead,
// there must be a reason to believe that one, or there is no price.
func (r *reading) choosePrice() verdict {
	declared := slices.DeleteFunc(r.claims.tallies(Price), func(t *tally) bool { return !t.isDeclared() })
	if len(declared) == 0 {
		return r.chooseUndeclaredPrice()
	}
	best, lead := declared[0], r.claims.mostShown(Price)
	if !r.isShown(best) {
		if i := slices.IndexFunc(declared, func(t *tally) bool { return t.shownWeight() >= plausiblePrice }); i >= 0 {
			best = declared[i]
		}
	}
	switch isShown, isClear := r.isShown(best), lead != best && lead.shownWeight() >= clearPrice; {
	case isShown && isClear && r.isSuperseded(best, lead):
		return verdict{chosen: lead, overrules: true}
	case isShown:
		return verdict{chosen: best}
	case isClear && r.explains(lead, best):
		return verdict{chosen: lead, overrules: true}
	case lead.shownWeight() >= prominentPrice && lead.by[fromText].amount.Role.IsPrimary() && lead.amount() > largestAddOn*best.amount():
		return disagreement(best.best, lead.by[fromText])
	}
	for _, rival := range declared {
		if r.contradicts(rival, best) {
			return disagreement(best.best, rival.best)
		}
	}
	return verdict{chosen: best}
}

// largestAddOn is the share of a declared price below which a shown amount is taken for a service or a fee, and casts no doubt.
const largestAddOn = 0.25

// chooseUndeclaredPrice takes the amount that the text, the scripts and the attributes support most.
func (r *reading) chooseUndeclaredPrice() verdict {
	best, lead := r.claims.winner(Price), r.claims.mostShown(Price)
	switch {
	case r.ambiguous.weight >= max(lead.shownWeight(), quorum(Price)) && (best == nil || best.has(fromText) || !r.isShown(best)):
		return verdict{doubt: &Doubt{number.ErrAmbiguous, r.page.Text[r.ambiguous.amount.Start:r.ambiguous.amount.End]}}
	case best == nil:
		return verdict{}
	case !r.isShown(best) && lead.shownWeight() >= clearPrice:
		// A script's number may be in cents, without tax, or another product's.
		return verdict{chosen: lead}
	case best.weight == best.shownWeight() && best.by[fromText].amount.Rival != nil:
		return disagreement(best.best, amountClaim(best.by[fromText].amount.Rival, 0))
	case best.weight < plausiblePrice && best.has(fromText):
		if all := r.claims.tallies(Price); len(all) > 1 && best.weight-all[1].weight < tieMargin {
			return disagreement(best.best, all[1].best)
		}
	}
	return verdict{chosen: best}
}

func disagreement(a, b claim) verdict {
	return verdict{overrules: true, doubt: &Doubt{ErrDisagree, fmt.Sprintf("%s (%s) or %s (%s)", a.value, a.origin, b.value, b.origin)}}
}

// isShown reports whether the page shows a price anywhere, in any spelling.
func (r *reading) isShown(t *tally) bool {
	return t.has(fromText) || r.prices.Shows(t.best.value) || r.prices.Spells(t.best.value)
}

// isSuperseded reports whether the page shows a declared price only as the old one beside a lower, or as the net one beside the gross.
func (r *reading) isSuperseded(declared, lead *tally) bool {
	roles := map[money.Role]bool{}
	for _, a := range r.prices.Amounts {
		if !a.Element.Foreign && !a.Element.Hidden && a.Role != money.Extra && money.Canonical(a.Value) == money.Canonical(declared.best.value) {
			roles[a.Role] = true
		}
	}
	ratio := lead.amount() / declared.amount()
	return len(roles) == 1 && lead.by[fromText].amount.Role <= money.Net && (roles[money.Old] && ratio < 1 || roles[money.Net] && 1 < ratio && ratio < money.HighestTax)
}

// explains reports whether there is a reason why the page shows one price and declares another.
func (r *reading) explains(lead, declared *tally) bool {
	shown := lead.by[fromText].amount
	code, declaredCode := r.prices.CurrencyOf(shown.Sign), r.claims.winner(Currency)
	isBacked := func(t *tally) bool { return t.has(fromScript) || t.has(fromAttribute) }
	switch {
	case money.Canonical(number.FromCents(declared.best.value)) == money.Canonical(shown.Value):
		// The markup is in cents.
	case !shown.Role.IsPrimary() && shown.Role != money.Regular:
		return false
	case money.AddsTax(declared.best.value, shown.Value):
	case math.Round(declared.amount()) == lead.amount() && lead.amount() >= leastRounded:
	case code != "" && declaredCode != nil && code != declaredCode.best.value:
		// The page converts its prices.
	case strings.HasSuffix(declared.best.origin, ".lowPrice") && lead.amount() > declared.amount() && lead.shownWeight() >= prominentPrice:
		// The page shows one of a range.
	case isBacked(lead) && !isBacked(declared):
	default:
		// A price beside a struck one is that of a sale which the markup has missed.
		return lead.amount() < declared.amount() && slices.ContainsFunc(r.prices.Beside(shown), func(a *money.Amount) bool {
			return a.Role == money.Old && money.Float(a.Value) >= declared.amount()
		})
	}
	return true
}

// leastRounded is the price from which shops leave out the cents. Below it, they are more likely set apart.
const leastRounded = 100

// contradicts reports whether two kinds of markup each declare a price of their own, and nothing backs the first more.
func (r *reading) contradicts(rival, best *tally) bool {
	support := 0
	for from := range sourceCount {
		switch {
		case best.has(from) && rival.has(from):
			// One source lists both, so they are two offers.
			return false
		case best.has(from):
			support++
		case rival.has(from):
			support--
		}
	}
	isRange := strings.HasSuffix(best.best.origin, ".lowPrice") || strings.HasSuffix(rival.best.origin, ".lowPrice")
	// A meta tag often lacks the tax.
	return support <= 0 && !isRange && !money.AddsTax(rival.best.value, best.best.value) && len(r.claims.tallies(Currency)) <= 1
}

func (t *tally) amount() float64 { return money.Float(t.best.value) }

// spelling returns the claim that words a price best. A computed price such as 71.910401 is better as it is shown.
func (t *tally) spelling() claim {
	if _, decimals, _ := strings.Cut(t.best.value, "."); len(decimals) > 3 && t.has(fromText) {
		return t.by[fromText]
	}
	return t.best
}
