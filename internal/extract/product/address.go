package product

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"trawl/internal/extract/product/markup"
	"trawl/internal/web/weburl"
)

// address is where a page is, and where it says that it is.
type address struct {
	page weburl.URL
	// canonical is the page's own URL when it names no other.
	canonical weburl.URL
	// text holds the decoded paths and queries of both, in lower case.
	text string
}

func newAddress(page weburl.URL, meta markup.Meta) address {
	a := address{page: page, canonical: page}
	for _, key := range []string{"canonical", "og:url"} {
		// Some templates name the home page on every page.
		if u, ok := a.resolve(meta[key]); ok && u.Target() != "/" {
			a.canonical = u
			break
		}
	}
	for _, u := range []weburl.URL{a.page, a.canonical} {
		target := u.Key()
		if decoded, err := url.PathUnescape(target); err == nil {
			target = decoded
		}
		a.text += strings.ToLower(target) + "\n"
	}
	return a
}

func (a address) resolve(ref string) (weburl.URL, bool) {
	if ref == "" {
		return weburl.URL{}, false
	}
	u, err := a.page.Resolve(ref, nil)
	if err != nil {
		u, err = weburl.Parse(ref)
	}
	return u, err == nil
}

// id identifies a product that has no number.
func (a address) id() string {
	// A canonical link that drops the query of a script names no product.
	script := strings.HasSuffix(a.canonical.Path(), ".php") || strings.Contains(a.canonical.Path(), ".asp")
	if script && a.canonical.Query() == "" && a.canonical.Path() == a.page.Path() {
		return a.page.Key()
	}
	return a.canonical.Key()
}

// isHere reports whether a reference leads to this page, or to a variant on it.
func (a address) isHere(ref string) bool {
	u, ok := a.resolve(ref)
	return ok && (samePage(u, a.page) || samePage(u, a.canonical))
}

// isElsewhere reports whether a link leads to another page.
func (a address) isElsewhere(ref string) bool {
	u, ok := a.resolve(ref)
	return ok && !samePage(u, a.page) && !samePage(u, a.canonical)
}

// isSibling reports whether a link leads into the page's own folder, as one to another product does.
func (a address) isSibling(ref string) bool {
	u, ok := a.resolve(ref)
	return ok && path.Dir(a.page.Path()) != "/" && path.Dir(u.Path()) == path.Dir(a.page.Path())
}

//nolint:misspell // The folders are in many languages.
var productPath = regexp.MustCompile(`(?i)/(?:products?|produkt|produit|producto|produto|prodotto|item|itm|goods|p|dp|pd)/[^/]`)

// isProductLike reports whether the address is of the kind that shops give to products.
func (a address) isProductLike() bool { return productPath.MatchString(a.canonical.Path()) }

// isProduct is isProductLike for a link. One that goes on from the page's own address, as to its reviews, is none.
func (a address) isProduct(ref string) bool {
	u, ok := a.resolve(ref)
	return ok && productPath.MatchString(u.Path()) && !strings.HasPrefix(u.Path(), a.page.Path())
}

// samePage allows a to add parameters to b, or b to a.
func samePage(a, b weburl.URL) bool {
	if strings.TrimSuffix(a.Path(), "/") != strings.TrimSuffix(b.Path(), "/") {
		return false
	}
	return hasParams(a.Query(), b.Query()) || hasParams(b.Query(), a.Query())
}

func hasParams(query, wanted string) bool {
	have := strings.Split(query, "&")
	for param := range strings.SplitSeq(wanted, "&") {
		if param != "" && !slices.Contains(have, param) {
			return false
		}
	}
	return true
}

// mentions reports whether the URL holds an identifier. Short ones occur by chance.
func (a address) mentions(id string) bool {
	if len(id) < shortestID || !strings.ContainsFunc(id, unicode.IsDigit) {
		return false
	}
	id = strings.ToLower(id)
	return hasToken(a.text, id) || len(id) > 6 && hasToken(a.text, unpunctuated(id))
}

// hasToken finds a token that is not part of a longer number or word.
func hasToken(text, token string) bool {
	if token == "" {
		return false
	}
	joins := func(a, b byte) bool { return isDigit(a) && isDigit(b) || isLower(a) && isLower(b) }
	for from := 0; ; {
		i := strings.Index(text[from:], token)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(token)
		if (start == 0 || !joins(text[start-1], token[0])) && (end == len(text) || !joins(text[end], token[len(token)-1])) {
			return true
		}
		from = start + 1
	}
}

// selects reports whether one of the page's parameters has this value.
func (a address) selects(value string) bool {
	// The parameters that do parse are still returned with an error.
	params, _ := url.ParseQuery(a.page.Query())
	for _, values := range params {
		if value != "" && slices.Contains(values, value) {
			return true
		}
	}
	return false
}
