package product

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// numberPattern matches what looks like a product's number in a URL: five digits
// in a row, or a long run of capitals with digits among them.
var numberPattern = regexp.MustCompile(`[A-Za-z0-9]*\d{5,}[A-Za-z0-9]*|\b[A-Z][A-Z0-9]{2,}\d[A-Z0-9]{4,}\b`)

// categoryPattern matches a category's number in a path that goes on to the product's name.
var categoryPattern = regexp.MustCompile(`/(?:c|cat|category|categories)[/_-]?\d+[/_-][^/]*/?`)

// claimAddress backs the identifiers that the URL holds too. Failing those, the
// URL's number is the product's if the page also uses it.
func (r *reading) claimAddress() {
	for _, t := range r.claims.tallies(SKU) {
		if r.address.mentions(t.best.value) {
			r.claims.add(SKU, claim{source: fromURL, value: t.best.value, weight: 1.5, origin: "URL"})
		}
	}
	number := r.address.number()
	if number == "" || r.winner(SKU) != nil {
		return
	}
	// A model or a size in the name gets into the URL with it.
	named := r.title != none && strings.Contains(bare(r.textOf(r.title)), bare(number))
	ids := []string{number}
	if digits := strings.TrimLeftFunc(number, unicode.IsLetter); onlyDigits(digits) == digits {
		ids = append(ids, digits)
	}
	for _, holds := range []func(string) bool{
		r.dataHolds,
		func(id string) bool { return !named && hasToken(r.text, id) },
		func(id string) bool { return !named && r.markupMentions(id) },
	} {
		if i := slices.IndexFunc(ids, holds); i >= 0 {
			r.claims.add(SKU, claim{source: fromURL, value: ids[i], weight: quorum[SKU], origin: "URL, repeated in the page"})
			return
		}
	}
}

// number returns the value of a parameter that names a product, else the last number in the path.
func (a address) number() string {
	for param := range strings.SplitSeq(a.canonical.Query(), "&") {
		name, value, _ := strings.Cut(param, "=")
		if (attributeFields[bare(name)].field == SKU || memberFields[bare(name)].field == SKU) && isNumber(value) {
			return value
		}
	}
	decoded, _ := url.PathUnescape(a.canonical.Path())
	folder, last := path.Split(strings.TrimSuffix(decoded, "/"))
	numbers := numberPattern.FindAllString(categoryPattern.ReplaceAllString(folder, "/")+last, -1)
	if len(numbers) == 0 || !isNumber(numbers[len(numbers)-1]) {
		return ""
	}
	return numbers[len(numbers)-1]
}

func isNumber(text string) bool {
	return text != "" && len(text) <= 20 && numberPattern.FindString(text) == text && !measurePattern.MatchString(text)
}

// markupMentions reports whether a picture's name, a class or a handler holds an
// identifier. Links and meta tags don't count, since they repeat the whole URL.
func (r *reading) markupMentions(id string) bool {
	for _, e := range r.elements {
		if !e.foreign && slices.ContainsFunc(e.node.Attr, func(a html.Attribute) bool {
			telling := a.Key == "class" || a.Key == "id" || a.Key == "onclick" || e.node.Data == "img" && strings.HasSuffix(a.Key, "src")
			return telling && hasToken(a.Val, id)
		}) {
			return true
		}
	}
	return false
}

// dataHolds reports whether a script or an attribute has an identifier as a whole value.
func (r *reading) dataHolds(id string) bool {
	for _, script := range r.scripts {
		for _, around := range [...]string{`"#"`, `'#'`, `:#,`, `: #,`, `:#}`, `= #;`} {
			if strings.Contains(rawText(script), strings.Replace(around, "#", id, 1)) {
				return true
			}
		}
	}
	for _, e := range r.elements {
		if !e.foreign && slices.ContainsFunc(e.node.Attr, func(a html.Attribute) bool { return a.Val == id }) {
			return true
		}
	}
	return false
}
