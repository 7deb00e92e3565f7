package product

import (
	"path"
	"slices"
	"strings"

	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

// Sizes of text, in bytes.
const (
	// maxCard is the most that the teaser of another product has, and smallCard the most that needs no further sign of being one.
	maxCard   = 900
	smallCard = 250
	// maxNotice is the most that a heading, a button or a notice has.
	maxNotice = 120
)

// maxBoxElements bounds the elements that are searched in one card or table.
const maxBoxElements = 200

// markForeign marks what is not about the page's product: menus, related
// products, the cart. What holds the title is never foreign, whatever its class.
func (r *reading) markForeign() {
	r.markCards()
	r.markSuccessor()
	// announced holds the parents in which a heading has announced other products.
	announced := map[*element]bool{}
	for _, e := range r.page.Elements[1:] {
		if e.Contains(r.title) {
			e.Foreign = false
			continue
		}
		beforeTitle := r.title != nil && e.Index < r.title.Index
		if e.IsHeading() && !beforeTitle && e.Size() < maxNotice {
			announced[e.Parent] = vocabulary.Read(e.Text()).Has(vocabulary.Related)
		}
		e.Foreign = e.Foreign || e.Parent.Foreign || announced[e.Parent] ||
			e.Hints.Has(outline.Foreign) && !r.isBuyBoxFooter(e) || e.Tag() == "header" && beforeTitle
	}
}

// isBuyBoxFooter tells the foot of the product's own box from that of the page.
func (r *reading) isBuyBoxFooter(e *element) bool {
	isFooter := e.Tag() == "footer" || strings.Contains(e.Attr("class"), "footer")
	return isFooter && r.title != nil && e.Common(r.title).Size() < maxCard && e.Common(r.title).Tag() != "body"
}

// markCards finds the teasers of other products: small boxes with a price and a
// link to another page, that repeat or look the part.
func (r *reading) markCards() {
	type kin struct {
		parent     *element
		tag, class string
	}
	siblings := map[kin][]*element{}
	links := map[*element]*teaserLink{}
	for _, a := range r.prices.Amounts {
		for e := a.Element; e.Parent != nil && e.Size() <= maxCard && !e.Contains(r.title) && links[e] == nil; e = e.Parent {
			links[e] = r.linkIn(e)
			if links[e].href != "" {
				class, _, _ := strings.Cut(e.Attr("class"), " ")
				key := kin{e.Parent, e.Tag(), class}
				siblings[key] = append(siblings[key], e)
			}
		}
	}
	for _, boxes := range siblings {
		targets := map[string]bool{}
		for _, e := range boxes {
			targets[links[e].href] = true
		}
		for _, e := range boxes {
			isPair := len(targets) == 2 && (links[e].isName || e.Tag() == "tr" || e.Tag() == "article")
			e.Foreign = len(targets) > 2 || isPair || links[e].isName && looksLikeCard(e)
		}
	}
	for i := 0; i < len(r.page.Elements); i++ {
		if e := r.page.Elements[i]; e.Foreign {
			r.cards++
			i = e.Last
		}
	}
}

func looksLikeCard(box *element) bool {
	// Only a product's own box has its number or its brand.
	isOwn := func(e *element) bool { return e.Hints.Has(outline.SKU | outline.Brand) }
	return !box.Hints.Has(outline.Price|outline.Amount|outline.Buy) && (slices.Contains([]string{"li", "article", "a"}, box.Tag()) ||
		box.Size() < smallCard && box.Hints.Has(outline.Card|outline.Product) && !slices.ContainsFunc(firstElements(box), isOwn))
}

func firstElements(box *element) []*element {
	return box.Subtree()[:min(len(box.Subtree()), maxBoxElements)]
}

// teaserLink is a box's link to another page. Its href is empty if the box has none.
type teaserLink struct {
	href string
	// isName is set when the link is a product's picture or name, not a word about shipping.
	isName bool
}

func (r *reading) linkIn(box *element) *teaserLink {
	const maxLinks = 6
	found, tried := &teaserLink{}, 0
	for _, e := range firstElements(box) {
		if !isPageLink(e) || tried == maxLinks {
			continue
		}
		tried++
		switch href := e.Attr("href"); {
		case !r.address.isElsewhere(href):
		case isNameLink(e, box):
			return &teaserLink{href, true}
		case found.href == "":
			found.href = href
		}
	}
	return found
}

func isPageLink(e *element) bool {
	if e.Tag() != "a" {
		return false
	}
	target, _, _ := strings.Cut(strings.ToLower(e.Attr("href")), "?")
	return e.Attr("href") != "" && !strings.HasPrefix(target, "#") && !slices.Contains([]string{".jpg", ".jpeg", ".png", ".webp", ".gif"}, path.Ext(target))
}

func isNameLink(link, box *element) bool {
	// A picture counts only after a badge at most: below the price it is a payment logo.
	const longestBadge = 12
	isName := func(e *element) bool { return e.IsHeading() || e.Hints.Has(outline.Name) }
	return isName(link.Parent) || box.Tag() == "li" && link.Index == box.Index+1 || slices.ContainsFunc(firstElements(link), func(e *element) bool {
		return isName(e) || e.Tag() == "img" && e.Start-box.Start < longestBadge && !link.Hints.Has(outline.Brand|outline.Buy)
	})
}

func (r *reading) findButtons() {
	const maxButtons = 8 // Each amount is measured against each button.
	for i := 0; i < len(r.page.Elements) && len(r.buttons) < maxButtons; i++ {
		if e := r.page.Elements[i]; !e.Foreign && e.Size() <= maxNotice && r.isBuyButton(e) {
			r.buttons = append(r.buttons, e)
			i = e.Last
		}
	}
}

func (r *reading) isBuyButton(e *element) bool {
	says := func(text string) bool { return vocabulary.Read(text).Has(vocabulary.Buy) }
	marked := e.Hints.Has(outline.Buy)
	switch e.Tag() {
	case "button":
		return marked || outline.NameHints(e.Attr("name")).HasAll(outline.Add|outline.Cart) || says(e.Text()) || r.isCartButton(e)
	case "input":
		return slices.Contains([]string{"submit", "button", "image"}, strings.ToLower(e.Attr("type"))) && (marked || says(e.Attr("value")+" "+e.Attr("alt")))
	case "a":
		return marked || looksPressable(e) && says(e.Text()) || len(e.Text()) > len("buy") && vocabulary.Read(e.Text()).Is(vocabulary.Buy)
	case "div", "span":
		return (marked || looksPressable(e)) && says(e.Text())
	}
	return false
}

func looksPressable(e *element) bool {
	class := strings.ToLower(e.Attr("class"))
	return strings.Contains(class, "btn") || strings.Contains(class, "button") || e.Attr("role") == "button"
}

// isCartButton accepts a button that only names the cart, if it comes soon after the product's name and a price.
func (r *reading) isCartButton(e *element) bool {
	return nearness(e, r.title) > nearby && (e.Hints.Has(outline.Cart) || vocabulary.Read(e.Text()).Has(vocabulary.Cart)) &&
		slices.ContainsFunc(r.prices.Amounts, func(a *money.Amount) bool { return r.title.End <= a.Start && a.End <= e.Start && !a.Element.Foreign })
}

// nearness says how close an element is to a landmark, from 0 to 1. What comes before the landmark counts as twice as far.
func nearness(e, landmark *element) float64 {
	if landmark == nil {
		return 0
	}
	between := max(e.Start-landmark.End, 2*(landmark.Start-e.End), 0)
	return distanceShare/(1+float64(between)/halfDistance) + (1-distanceShare)/(1+float64(e.Common(landmark).Size())/halfBox)
}

// nearButton is the nearness of the nearest buy button, which belongs after the element.
func (r *reading) nearButton(e *element) float64 {
	best := 0.0
	for _, button := range r.buttons {
		best = max(best, nearness(button, e))
	}
	return best
}

// nearProduct is an element's nearness to the title or a buy button.
func (r *reading) nearProduct(e *element) float64 {
	return max(nearness(e, r.title), buttonShare*r.nearButton(e))
}
