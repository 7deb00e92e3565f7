package product

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/outline"
)

// claimShownPrices claims each amount that could be the price, by how prominent it is.
func (r *reading) claimShownPrices() {
	r.assignRoles()
	places := map[string]int{}
	for n, a := range r.amounts {
		if a.isCandidate() && a.role.isPrimary() && (n == 0 || !r.isRepeat(n)) {
			places[canonical(Price, a.value)]++
		}
	}
	isFirst := true
	for _, a := range r.amounts {
		if !a.isCandidate() {
			continue
		}
		a.weight = r.prominence(a)
		if isFirst && a.role.isPrimary() && !a.element.Hidden && (r.title == nil || a.start >= r.title.Start) && a.weight >= quorum(Price) {
			a.weight += firstAmountWeight
			isFirst = false
		}
		a.weight += repeatWeight * float64(min(max(places[canonical(Price, a.value)]-1, 0), maxRepeats))
		r.claims.add(Price, a.claim(max(a.weight, faintWeight)))
	}
}

func (a *amount) isCandidate() bool {
	return !a.element.Foreign && a.role < old && (a.value != "" || a.isAmbiguous)
}

func (a *amount) claim(weight float64) claim {
	c := shownClaim(a.element, a.value, weight)
	c.amount = a
	return c
}

func (r *reading) prominence(a *amount) float64 {
	const longestCaption = 40 // With more text around it, an amount is part of a sentence.
	run := r.page.RunAt(a.start)
	weight := titleNearnessWeight*nearness(a.element, r.title) + buttonNearnessWeight*r.nearButton(a.element)
	for _, signal := range [...]struct {
		holds  bool
		weight float64
	}{
		{isMarked(a.element, outline.Price|outline.Amount), markedPriceWeight},
		{a.sign != "", signWeight},
		{a.role == current || a.role == gross, currentWeight},
		{!a.role.isPrimary(), -secondaryPenalty},
		{a.element.Hidden, -hiddenPenalty},
		{run.End-run.Start > a.end-a.start+longestCaption, -prosePenalty},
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
	case lead.shownWeight() >= prominentPrice && lead.by[fromText].amount.role.isPrimary() && lead.amount() > largestAddOn*best.amount():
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
	for _, a := range r.amounts {
		if a.isAmbiguous && a.weight >= max(lead.shownWeight(), quorum(Price)) && (best == nil || best.has(fromText) || !r.isShown(best)) {
			return verdict{doubt: &Doubt{number.ErrAmbiguous, r.page.Text[a.start:a.end]}}
		}
	}
	switch {
	case best == nil:
		return verdict{}
	case !r.isShown(best) && lead.shownWeight() >= clearPrice:
		// A script's number may be in cents, without tax, or another product's.
		return verdict{chosen: lead}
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
	return t.has(fromText) || r.shows(t.best.value) || r.spells(t.best.value)
}

// isSuperseded reports whether the page shows a declared price only as the old one beside a lower, or as the net one beside the gross.
func (r *reading) isSuperseded(declared, lead *tally) bool {
	const highestTax = 1.28
	roles := map[role]bool{}
	for _, a := range r.amounts {
		if !a.element.Foreign && !a.element.Hidden && a.role != extra && canonical(Price, a.value) == canonical(Price, declared.best.value) {
			roles[a.role] = true
		}
	}
	ratio := lead.amount() / declared.amount()
	return len(roles) == 1 && lead.by[fromText].amount.role <= net && (roles[old] && ratio < 1 || roles[net] && 1 < ratio && ratio < highestTax)
}

// explains reports whether there is a reason why the page shows one price and declares another.
func (r *reading) explains(lead, declared *tally) bool {
	shown := lead.by[fromText].amount
	code, declaredCode := r.currencyOf(shown.sign), r.claims.winner(Currency)
	isBacked := func(t *tally) bool { return t.has(fromScript) || t.has(fromAttribute) }
	switch {
	case canonical(Price, number.FromCents(declared.best.value)) == canonical(Price, shown.value):
		// The markup is in cents.
	case !shown.role.isPrimary() && shown.role != regular:
		return false
	case addsTax(declared.best.value, shown.value):
	case math.Round(declared.amount()) == lead.amount() && lead.amount() >= leastRounded:
	case code != "" && declaredCode != nil && code != declaredCode.best.value:
		// The page converts its prices.
	case strings.HasSuffix(declared.best.origin, ".lowPrice") && lead.amount() > declared.amount() && lead.shownWeight() >= prominentPrice:
		// The page shows one of a range.
	case isBacked(lead) && !isBacked(declared):
	default:
		// A price beside a struck one is that of a sale which the markup has missed.
		return lead.amount() < declared.amount() && slices.ContainsFunc(r.beside(shown), func(a *amount) bool {
			return a.role == old && asFloat(a.value) >= declared.amount()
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
	return support <= 0 && !isRange && !addsTax(rival.best.value, best.best.value) && len(r.claims.tallies(Currency)) <= 1
}

// beside returns the product's amounts that stand near one.
func (r *reading) beside(a *amount) []*amount {
	return slices.DeleteFunc(slices.Clone(r.amounts), func(other *amount) bool {
		return other.element.Foreign || other.element.Hidden || other.end < a.start-maxNotice || other.start > a.end+maxNotice
	})
}

func (t *tally) amount() float64 { return asFloat(t.best.value) }

// spelling returns the claim that words a price best. A computed price such as 71.910401 is better as it is shown.
func (t *tally) spelling() claim {
	if _, decimals, _ := strings.Cut(t.best.value, "."); len(decimals) > 3 && t.has(fromText) {
		return t.by[fromText]
	}
	return t.best
}
