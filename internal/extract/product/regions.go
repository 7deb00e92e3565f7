package product

import (
	"slices"
	"strings"
)

// maxCard is the most text that a teaser of another product has, in bytes.
const maxCard = 900

// maxButtons bounds the buy buttons that each price is measured against.
const maxButtons = 8

// markForeign marks what is not about the page's product: menus, related
// products, the cart. What holds the title is never foreign, whatever its class.
func (r *reading) markForeign() {
	r.markCards()
	// section holds the parents in which a heading has announced other products.
	section := map[int]bool{}
	for i := 1; i < len(r.elements); i++ {
		e := &r.elements[i]
		if r.contains(i, r.title) {
			e.foreign = false
			continue
		}
		if isHeading(r.tag(i)) && i > r.title && r.size(i) < 100 {
			section[e.parent] = relatedHeadings.in(r.textOf(i))
		}
		e.foreign = e.foreign || r.elements[e.parent].foreign || section[e.parent] ||
			e.hints.has(hintForeign) && !r.isBuyBoxFooter(i) || r.tag(i) == "header" && e.last < r.title
	}
}

// isBuyBoxFooter tells the foot of the product's own box from that of the page.
func (r *reading) isBuyBoxFooter(i int) bool {
	footer := r.tag(i) == "footer" || strings.Contains(r.attr(i, "class"), "footer")
	return footer && r.title != none && r.common(i, r.title) > 3 && r.size(r.common(i, r.title)) < maxCard && r.tag(r.elements[i].parent) != "body"
}

func isHeading(tag string) bool { return len(tag) == 2 && tag[0] == 'h' && isDigit(tag[1]) }

// markCards finds the teasers of other products: small boxes with a price and a
// link to another page, that repeat or look the part.
func (r *reading) markCards() {
	type family struct {
		parent     int
		tag, class string
	}
	families := map[family][]int{}
	links := map[int]teaserLink{}
	for _, p := range r.prices {
		for i := p.element; i > 0 && r.size(i) <= maxCard && !r.contains(i, r.title); i = r.elements[i].parent {
			if _, seen := links[i]; seen {
				break
			}
			if links[i] = r.teaserLink(i); links[i].href != "" {
				class, _, _ := strings.Cut(r.attr(i, "class"), " ")
				key := family{r.elements[i].parent, r.tag(i), class}
				families[key] = append(families[key], i)
			}
		}
	}
	for _, members := range families {
		targets := map[string]bool{}
		for _, i := range members {
			targets[links[i].href] = true
		}
		for _, i := range members {
			pair := len(targets) == 2 && (links[i].named || r.tag(i) == "tr" || r.tag(i) == "article")
			if len(targets) >= 3 || pair || links[i].named && r.looksLikeCard(i) {
				r.elements[i].foreign = true
			}
		}
	}
	for i := 0; i < len(r.elements); i++ {
		if r.elements[i].foreign {
			r.cards++
			i = r.elements[i].last
		}
	}
}

func (r *reading) looksLikeCard(i int) bool {
	h := r.elements[i].hints
	if h.has(hintPrice | hintBuy) {
		return false
	}
	tag := r.tag(i)
	return tag == "li" || tag == "article" || tag == "a" || r.size(i) < 250 && h.has(hintCard|hintProduct) && !r.holdsLabel(i)
}

// holdsLabel reports whether a box has what only a product's own box has: its number or its brand.
func (r *reading) holdsLabel(box int) bool {
	for i := box; i <= min(r.elements[box].last, box+maxCardElements); i++ {
		if r.elements[i].hints.has(hintSKU | hintBrand) {
			return true
		}
	}
	return false
}

const maxCardElements = 200

type teaserLink struct {
	href string
	// named is set when the link is a product's picture or name, not a word about shipping.
	named bool
}

func (r *reading) teaserLink(box int) teaserLink {
	var found teaserLink
	for i, tried := box, 0; i <= min(r.elements[box].last, box+maxCardElements) && tried < 6; i++ {
		href := r.attr(i, "href")
		if r.tag(i) != "a" || href == "" || href[0] == '#' || isImage(href) {
			continue
		}
		if tried++; !r.address.isElsewhere(href) {
			continue
		}
		if r.isNameLink(i, box) {
			return teaserLink{href, true}
		}
		if found.href == "" {
			found.href = href
		}
	}
	return found
}

func (r *reading) isNameLink(link, box int) bool {
	named := func(i int) bool { return isHeading(r.tag(i)) || r.elements[i].hints.has(hintName) }
	if named(r.elements[link].parent) || r.elements[link].parent == box && r.tag(box) == "li" && link == box+1 {
		return true
	}
	for i := link; i <= min(r.elements[link].last, link+20); i++ {
		// A picture counts only at the top: below the price it is a payment logo.
		if named(i) || r.tag(i) == "img" && r.elements[i].start-r.elements[box].start < 12 && !r.elements[link].hints.has(hintBrand|hintBuy) {
			return true
		}
	}
	return false
}

func isImage(href string) bool {
	path, _, _ := strings.Cut(strings.ToLower(href), "?")
	for _, ext := range [...]string{".jpg", ".jpeg", ".png", ".webp", ".gif"} {
		if strings.HasSuffix(path, ext) {
			return true
		}
	}
	return false
}

func (r *reading) findButtons() {
	for i := 0; i < len(r.elements) && len(r.buttons) < maxButtons; i++ {
		if !r.elements[i].foreign && r.isBuyButton(i) {
			r.buttons = append(r.buttons, i)
			i = r.elements[i].last
		}
	}
}

func (r *reading) isBuyButton(i int) bool {
	if r.size(i) > 80 {
		return false
	}
	marked := r.elements[i].hints.has(hintBuy)
	switch r.tag(i) {
	case "button":
		return marked || nameHints(r.attr(i, "name")).all(hintAdd|hintCart) || buyPhrases.in(r.textOf(i)) || r.isCartButton(i)
	case "input":
		kind := strings.ToLower(r.attr(i, "type"))
		return (kind == "submit" || kind == "button" || kind == "image") && (marked || buyPhrases.in(r.attr(i, "value")+" "+r.attr(i, "alt")))
	case "a", "div", "span":
		class := strings.ToLower(r.attr(i, "class"))
		pressed := strings.Contains(class, "btn") || strings.Contains(class, "button") || r.attr(i, "role") == "button"
		return (pressed || marked) && buyPhrases.in(r.textOf(i)) || r.tag(i) == "a" && (marked || buyPhrases.is(r.textOf(i)) && len(r.textOf(i)) > len("buy"))
	}
	return false
}

// isCartButton accepts a button that only names the cart, if it comes soon after the product's name and a price.
func (r *reading) isCartButton(i int) bool {
	if !r.elements[i].hints.has(hintCart) && !cartNouns.in(r.textOf(i)) || r.nearness(i, r.title) <= 0.6 {
		return false
	}
	return slices.ContainsFunc(r.prices, func(p shownPrice) bool {
		return r.title < p.element && p.element < i && !r.elements[p.element].foreign
	})
}

// nearButton is the nearness of the nearest buy button.
func (r *reading) nearButton(i int) float64 {
	best := 0.0
	for _, button := range r.buttons {
		best = max(best, r.nearness(button, i))
	}
	return best
}
