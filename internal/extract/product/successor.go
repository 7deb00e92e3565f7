package product

import (
	"slices"

	"trawl/internal/extract/product/money"
	"trawl/internal/extract/vocabulary"
)

// markSuccessor marks the product that a page offers in place of its own: an amount with a
// link to another page, soon after words such as "replaced by" or "sold out".
func (r *reading) markSuccessor() {
	if r.title == nil {
		return
	}
	isOver := false
	for _, run := range r.page.Runs {
		if run.Start < r.title.End || run.Start > r.title.End+2*maxCard || run.End-run.Start > smallCard || run.Element.Hidden {
			continue
		}
		notice := vocabulary.Read(r.page.Text[run.Start:run.End])
		isOver = isOver || vocabulary.IsUnavailable(notice.Stock())
		isAnnounced := notice.Has(vocabulary.Successor | vocabulary.Discontinued)
		if !isAnnounced && !isOver {
			continue
		}
		next := slices.IndexFunc(r.prices.Amounts, func(a *money.Amount) bool { return a.Start >= run.Start })
		if next < 0 || r.prices.Amounts[next].Start > run.Start+smallCard {
			continue
		}
		price := r.prices.Amounts[next]
		start := r.linkBy(price, run.Start, isAnnounced)
		if start == nil && notice.Has(vocabulary.Discontinued) {
			start = r.headingOver(price, run.End)
		}
		if start == nil {
			continue
		}
		// With no box of its own, the amount may be this product's, unless it is no longer sold.
		box := start.Common(price.Element)
		if box.Contains(r.title) && !isOver {
			continue
		}
		first := start
		if start.Start >= price.End {
			first = price.Element
		}
		for _, e := range r.page.Elements[first.Index : box.Last+1] {
			e.Foreign = e.Foreign || e.Start <= price.End+maxNotice
		}
		price.Role = money.Extra
		return
	}
}

// linkBy returns the link to another product that stands between an offset and an amount, or right
// after the amount in a box that the two share. With anyPage, a link before it need not look like a product's.
func (r *reading) linkBy(price *money.Amount, offset int, anyPage bool) *element {
	for _, e := range r.page.Elements[r.page.RunAt(offset).Element.Index:] {
		isAfter := e.Start >= price.End
		switch {
		case e.Start > price.End+1:
			return nil
		case e.End <= offset || !isPageLink(e) || !r.address.isElsewhere(e.Attr("href")):
		case isAfter && e.Common(price.Element).Contains(r.title):
		case anyPage && !isAfter, r.leadsToProduct(e):
			return e
		}
	}
	return nil
}

// headingOver returns a heading after an offset that names what an amount is for, in a box apart from the title's, or nil.
func (r *reading) headingOver(price *money.Amount, offset int) *element {
	for _, e := range r.page.Elements[r.title.Index:max(price.Element.Index, r.title.Index)] {
		isName := e.IsHeading() && e.Start >= offset && e.End <= price.Start && !vocabulary.Read(e.Text()).Has(vocabulary.Price)
		if isName && !e.Common(price.Element).Contains(r.title) {
			return e
		}
	}
	return nil
}

// leadsToProduct tells a link to another product from one such as "Notify me": it stays in the page's folder, or has a name like the page's.
func (r *reading) leadsToProduct(link *element) bool {
	return r.address.isSibling(link.Attr("href")) || r.title != nil && wordsOf(link.Text()).likeness(wordsOf(r.title.Text())) >= relatedName
}

// isTeased reports whether an amount comes right after a link that names another product, as it does among the suggestions on an error page.
func (r *reading) isTeased(price *money.Amount) bool {
	if price == nil || price.Start < 2 {
		return false
	}
	for e := r.page.RunAt(price.Start - 2).Element; e != nil && e.Size() <= maxNotice; e = e.Parent {
		if isPageLink(e) {
			href := e.Attr("href")
			return r.address.isElsewhere(href) && r.address.isProduct(href) && !e.Common(price.Element).Contains(r.title) && r.likenessToPage(e.Text()) < unlikeName
		}
	}
	return false
}
