package product

import (
	"slices"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

const (
	inStock      = "InStock"
	outOfStock   = "OutOfStock"
	discontinued = "Discontinued"
)

// claimShownStock reads the stock notices near the product, and the state of its buy button.
func (r *reading) claimShownStock() {
	for _, run := range r.page.Runs {
		e := run.Element
		if e.Foreign || e.Hidden || run.End-run.Start > maxNotice {
			continue
		}
		near, isAboutStock := r.nearProduct(e), e.NearHints().Has(outline.Stock|outline.Buy)
		if isAboutStock {
			near += stockClassNearness
		}
		if near < nearby {
			continue
		}
		notice := vocabulary.Read(r.wholeNotice(run))
		state := notice.Stock()
		if state == vocabulary.InStock && !isAboutStock && !notice.Has(vocabulary.InStock) && !notice.Is(vocabulary.Available) {
			continue
		}
		r.claims.add(Availability, shownClaim(e, stockName(state), lastResortWeight+near))
		isFirm := isAboutStock || e.NearHints().Has(outline.Disabled) ||
			near >= nearby+stockClassNearness && (notice.Only(vocabulary.OutOfStock) || notice.Has(vocabulary.InStock|vocabulary.Discontinued))
		if isFirm && vocabulary.IsUnavailable(state) && r.soldOut.value == "" {
			r.soldOut = shownClaim(e, stockName(state), 0)
		}
	}
	if r.canBuy() {
		r.claims.add(Availability, claim{source: fromText, value: inStock, weight: lastResortWeight, origin: "visible: buy button"})
	}
}

// wholeNotice joins a notice that has a word in bold, as in "<b>Not</b> in stock".
func (r *reading) wholeNotice(run outline.Run) string {
	box := run.Element
	if isEmphasis(box) {
		box = box.Parent
	}
	if box.Size() <= maxNotice && !slices.ContainsFunc(firstElements(box)[1:], func(e *element) bool { return !isEmphasis(e) || e.Hidden }) {
		return box.Text()
	}
	return r.page.Text[run.Start:run.End]
}

func isEmphasis(e *element) bool {
	return slices.Contains([]string{"b", "strong", "em", "i", "u", "time"}, e.Tag())
}

func (r *reading) canBuy() bool {
	return slices.ContainsFunc(r.buttons, func(e *element) bool {
		return !e.Hidden && !e.Hints.Has(outline.Disabled) && !vocabulary.IsUnavailable(vocabulary.Read(e.Text()).Stock())
	})
}

// soldOutNotice returns the notice that overrules markup which says InStock, as templates often do for
// every product. The page must say plainly that the product is out, and neither say otherwise nor let one buy it.
func (r *reading) soldOutNotice() (notice claim, found bool) {
	winner := r.claims.winner(Availability)
	return r.soldOut, r.soldOut.value != "" && winner.best.value == inStock && !winner.has(fromText)
}

// stockName returns schema.org's name for a state of stock, or "".
func stockName(state vocabulary.Concept) string {
	switch state {
	case vocabulary.InStock:
		return inStock
	case vocabulary.OutOfStock:
		return outOfStock
	case vocabulary.Discontinued:
		return discontinued
	case vocabulary.PreOrder:
		return "PreOrder"
	case vocabulary.BackOrder:
		return "BackOrder"
	}
	return ""
}

// availabilityName reads a schema.org name, with or without its URL, or a shop's own words.
func availabilityName(text string) string {
	key := markup.Bare(markup.ShortName(text))
	for _, name := range []string{inStock, outOfStock, discontinued, "SoldOut", "PreOrder", "PreSale", "BackOrder", "LimitedAvailability",
		"InStoreOnly", "OnlineOnly", "MadeToOrder", "Reserved"} {
		if key == markup.Bare(name) {
			return name
		}
	}
	switch key {
	case "oos":
		return outOfStock
	case "onbackorder":
		return "BackOrder"
	}
	return stockName(vocabulary.Read(text).Stock())
}
