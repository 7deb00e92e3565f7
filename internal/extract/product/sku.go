package product

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/outline"
)

// shortestID is the length below which an identifier occurs in a URL or a script by chance.
const shortestID = 4

var (
	// numberPattern matches what looks like a product's number in a URL: five digits
	// in a row, or a long run of capitals with digits among them.
	numberPattern = regexp.MustCompile(`[A-Za-z0-9]*\d{5,}[A-Za-z0-9]*|\b[A-Z][A-Z0-9]{2,}\d[A-Z0-9]{4,}\b`)
	// categoryPattern matches a category's number in a path that goes on to the product's name.
	categoryPattern = regexp.MustCompile(`/(?:c|cat|category|categories)[/_-]?\d+[/_-][^/]*/?`)
)

// chooseSKU prefers what a shopper can read and quote: a shown number over an
// internal one, and the spelling that the page shows.
func (r *reading) chooseSKU() claim {
	winner := r.claims.winner(SKU)
	if winner == nil {
		return claim{}
	}
	if shown := r.claims.mostShown(SKU); shown != nil && r.displaces(shown, winner) {
		winner = shown
	}
	if shown := winner.by[fromText]; shown.value != "" && !strings.EqualFold(shown.value, winner.best.value) {
		return shown
	}
	return winner.best
}

// displaces reports whether a shown number stands in for the best supported one.
func (r *reading) displaces(shown, winner *tally) bool {
	hasRival := slices.ContainsFunc(r.claims.tallies(SKU), func(t *tally) bool { return t != shown && t.shownWeight() >= skuLabelWeight })
	switch {
	case shown.shownWeight() < quorum(SKU) || isGTIN(shown.best.value) || winner.shownWeight() >= vagueLabelWeight:
		return false
	case shown.shownWeight() >= nearLabelWeight && !hasRival:
		return true
	case winner.has(fromText) || hasToken(r.page.Text, winner.best.value):
		return false
	}
	// The winner looks like a database key, or the page's data knows the shown number too.
	return winner.best.weight <= possibleWeight || isCount(winner.best.value) || shown.weight > shown.shownWeight() || r.dataHolds(shown.best.value)
}

// isRowID reports whether an identifier is only a key in the shop's database: nothing calls
// it an SKU, the page doesn't show it, and the URL doesn't either, or it is a short count.
func (t *tally) isRowID() bool {
	return t.best.weight <= possibleWeight && !t.has(fromText) && (!t.has(fromURL) || isCount(t.best.value))
}

func isCount(id string) bool { return len(id) <= shortestID && isNumeric(id) }

// claimAddress backs the identifiers that the URL holds too. Failing those, the
// URL's number is the product's if the page also uses it.
func (r *reading) claimAddress() {
	for _, t := range r.claims.tallies(SKU) {
		if r.address.mentions(t.best.value) {
			r.claims.add(SKU, claim{source: fromURL, value: t.best.value, weight: faintWeight, origin: "URL"})
		}
	}
	number := r.address.number()
	if number == "" || r.claims.winner(SKU) != nil {
		return
	}
	// A model or a size in the name gets into the URL with it.
	isInName := r.title != nil && strings.Contains(markup.Bare(r.title.Text()), markup.Bare(number))
	ids := []string{number}
	if digits := strings.TrimLeftFunc(number, unicode.IsLetter); isNumeric(digits) {
		ids = append(ids, digits)
	}
	for _, holds := range []func(string) bool{
		r.dataHolds,
		func(id string) bool { return !isInName && hasToken(r.page.Text, id) },
		func(id string) bool { return !isInName && r.markupMentions(id) },
	} {
		if i := slices.IndexFunc(ids, holds); i >= 0 {
			r.claims.add(SKU, claim{source: fromURL, value: ids[i], weight: quorum(SKU), origin: "URL, repeated in the page"})
			return
		}
	}
}

// number returns the value of a parameter that names a product, else the last number in the path.
func (a address) number() string {
	for param := range strings.SplitSeq(a.canonical.Query(), "&") {
		name, value, _ := strings.Cut(param, "=")
		if (attributeKeys[markup.Bare(name)].field == SKU || memberKeys[markup.Bare(name)].field == SKU) && isProductNumber(value) {
			return value
		}
	}
	decoded, _ := url.PathUnescape(a.canonical.Path())
	folder, last := path.Split(strings.TrimSuffix(decoded, "/"))
	numbers := numberPattern.FindAllString(categoryPattern.ReplaceAllString(folder, "/")+last, -1)
	if len(numbers) == 0 || !isProductNumber(numbers[len(numbers)-1]) {
		return ""
	}
	return numbers[len(numbers)-1]
}

func isProductNumber(text string) bool {
	const longest = 20 // Longer ones are hashes.
	return text != "" && len(text) <= longest && numberPattern.FindString(text) == text && !measurePattern.MatchString(text)
}

// markupMentions reports whether a picture's name, a class or a handler holds an
// identifier. Links and meta tags don't count, since they repeat the whole URL.
func (r *reading) markupMentions(id string) bool {
	return r.hasAttribute(func(e *element, a html.Attribute) bool {
		return (a.Key == "class" || a.Key == "id" || a.Key == "onclick" || e.Tag() == "img" && strings.HasSuffix(a.Key, "src")) && hasToken(a.Val, id)
	})
}

// dataHolds reports whether a script or an attribute has an identifier as a whole value.
func (r *reading) dataHolds(id string) bool {
	for _, script := range r.page.Scripts {
		for _, around := range [...]string{`"#"`, `'#'`, `:#,`, `: #,`, `:#}`, `= #;`} {
			if strings.Contains(outline.RawText(script), strings.Replace(around, "#", id, 1)) {
				return true
			}
		}
	}
	return r.hasAttribute(func(_ *element, a html.Attribute) bool { return a.Val == id })
}

func (r *reading) hasAttribute(is func(*element, html.Attribute) bool) bool {
	return slices.ContainsFunc(r.page.Elements, func(e *element) bool {
		return !e.Foreign && slices.ContainsFunc(e.Node.Attr, func(a html.Attribute) bool { return is(e, a) })
	})
}
