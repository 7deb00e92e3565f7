package product

import (
	"slices"
	"strings"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

const (
	inStock      = "InStock"
	outOfStock   = "OutOfStock"
	discontinued = "Discontinued"
)

// longestPlainNotice is the most words in a notice such as "Sorry, this item is out of stock".
const longestPlainNotice = 8

// claimShownStock reads the stock notices near the product, and the state of its buy button.
func (r *reading) claimShownStock() {
	canBuy := r.canBuy()
	for _, run := range r.page.Runs {
		if run.End-run.Start <= maxNotice {
			r.claimNotice(run.Element, func() vocabulary.Text { return r.wholeNotice(run) }, canBuy)
		}
	}
	for _, e := range r.page.Elements {
		if e.Tag() == "input" && e.Attr("type") == "submit" {
			r.claimNotice(e, func() vocabulary.Text { return vocabulary.Read(outline.Clip(e.Attr("value"), maxNotice)) }, canBuy)
		}
	}
	if canBuy {
		r.claims.add(Availability, claim{source: fromText, value: inStock, weight: lastResortWeight, origin: "visible: buy button"})
	}
}

// claimNotice reads an element's words only if it is near the product, since reading them all would be slow.
func (r *reading) claimNotice(e *element, read func() vocabulary.Text, canBuy bool) {
	if e.Foreign || e.Hidden {
		return
	}
	near, isAboutStock := r.nearProduct(e), e.NearHints().Has(outline.Stock|outline.Buy)
	if isAboutStock {
		near += stockClassNearness
	}
	if near < nearby {
		return
	}
	notice := read()
	state := notice.Stock()
	// "Available" may be said of a colour, of delivery, or in an offer to send an e-mail.
	isVague := !isAboutStock && !notice.Has(vocabulary.InStock|vocabulary.OutOfStock|vocabulary.Discontinued|vocabulary.PreOrder|vocabulary.BackOrder)
	if state == 0 && !canBuy && strings.Contains(markup.Bare(e.Attr("class")), "outofstock") {
		// The class speaks for words that the vocabulary lacks.
		state = vocabulary.OutOfStock
	}
	isDoubtful := canBuy && vocabulary.IsUnavailable(state)
	switch {
	case state == 0:
	case isVague && (canBuy || notice.Has(vocabulary.Extra) || state == vocabulary.InStock && !notice.Is(vocabulary.Available)):
	case canBuy && isOption(e) && !isAboutStock:
	case isDoubtful && (notice.Has(vocabulary.Extra) || strings.Contains(e.Attr("class"), "badge")):
		// It is about delivery, or is one of the badges that themes print on every page for a style sheet to choose from.
	default:
		c := shownClaim(e, stockName(state), lastResortWeight+near)
		if isDoubtful {
			c.weight = lastResortWeight + doubtedNoticeShare*near
		}
		r.claims.add(Availability, c)
		isPlain := isAboutStock || e.NearHints().Has(outline.Disabled) ||
			near >= nearby+stockClassNearness && (len(notice.Words) <= longestPlainNotice || state == vocabulary.Discontinued || notice.Has(vocabulary.ThisProduct))
		if isPlain && vocabulary.IsUnavailable(state) && r.soldOut.value == "" {
			r.soldOut = c
		}
	}
}

// isOption reports whether an element is one of the choices on a page, such as a size.
func isOption(e *element) bool {
	choices := []string{"label", "li", "button", "a"}
	return slices.Contains(choices, e.Tag()) || slices.Contains(choices, e.Parent.Tag())
}

// wholeNotice reads a text node, or its whole line if other elements may turn "in stock" around:
// "<b>Not</b> in stock", "<dt>In stock:<dd>No". A line may also hold two notices, of which a style sheet hides one.
func (r *reading) wholeNotice(run outline.Run) vocabulary.Text {
	own := vocabulary.Read(r.page.Text[run.Start:run.End])
	if !own.Has(vocabulary.InStock | vocabulary.Available) {
		return own
	}
	before, after := r.page.Text[max(run.Start-maxNotice, 0):run.Start], r.page.Text[run.End:min(run.End+maxNotice, len(r.page.Text))]
	if strings.HasSuffix(own.Source, ":") {
		after = strings.Replace(after, "\n", " ", 1)
	}
	after, _, _ = strings.Cut(after, "\n")
	if line := vocabulary.Read(before[strings.LastIndexByte(before, '\n')+1:] + own.Source + after); !line.Has(vocabulary.OutOfStock | vocabulary.Discontinued) {
		return line
	}
	return own
}

func (r *reading) canBuy() bool {
	return slices.ContainsFunc(r.buttons, func(e *element) bool {
		return !e.Hidden && !e.Hints.Has(outline.Disabled) && !vocabulary.IsUnavailable(vocabulary.Read(e.Text()+" "+e.Attr("value")).Stock())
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
