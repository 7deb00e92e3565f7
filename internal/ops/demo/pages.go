package demo

import (
	"bytes"
	_ "embed"
	"html/template"
	"strconv"
)

const (
	perListing = 10
	listings   = productCount / perListing
	brand      = "Demo Goods"
)

var (
	//go:embed pages.html
	pagesText string
	templates = template.Must(template.New("pages").Parse(pagesText))
)

// docTitles maps a path below /docs/ to its title. Its text is the template "docs/NAME".
var docTitles = map[string]string{"": "Help", "shipping": "Shipping", "returns": "Returns", "api": "Product API"}

// view is what the templates read.
type view struct {
	Lang, Title string
	Links       []link
	Next        int

	SKU, Price, Currency string
	JSONLD               map[string]any
}

type link struct{ Path, Name string }

func render(v visit, name string, data view) ([]byte, string, bool) {
	data.Lang = "en-US"
	if v.geo == DE {
		data.Lang = "de-DE"
	}
	var body bytes.Buffer
	err := templates.ExecuteTemplate(&body, name, data)
	return body.Bytes(), "text/html; charset=utf-8", err == nil
}

// number reads the number in the path. It must be from 1 to last and spelled plainly, so that "07" is no second URL for 7.
func (v visit) number(last int) (int, bool) {
	n, _ := strconv.Atoi(v.request.PathValue("n"))
	return n, n >= 1 && n <= last && strconv.Itoa(n) == v.request.PathValue("n")
}

func links(first, count int) []link {
	var all []link
	for i := item(first); i < item(first+count); i++ {
		all = append(all, link{i.path(), i.name()})
	}
	return all
}

func homePage(v visit) ([]byte, string, bool) {
	return render(v, "home", view{Title: "Demo shop", Links: links(1, 3)})
}

func cartPage(v visit) ([]byte, string, bool) {
	return render(v, "cart", view{Title: "Cart"})
}

func docsPage(v visit) ([]byte, string, bool) {
	title, ok := docTitles[v.request.PathValue("name")]
	if !ok {
		return nil, "", false
	}
	return render(v, "docs/"+v.request.PathValue("name"), view{Title: title})
}

func listPage(v visit) ([]byte, string, bool) {
	n, ok := v.number(listings)
	if !ok {
		return nil, "", false
	}
	data := view{Title: "All products, page " + strconv.Itoa(n), Links: links((n-1)*perListing+1, perListing)}
	if n < listings {
		data.Next = n + 1
	}
	return render(v, "list", data)
}

func productPage(v visit) ([]byte, string, bool) {
	n, ok := v.number(productCount)
	if !ok {
		return nil, "", false
	}
	i := item(n)
	cents := i.cents(v.geo, v.day)
	return render(v, "product", view{
		Title: i.name(), SKU: i.sku(), Price: localPrice(cents, v.geo), Currency: Currency(v.geo),
		JSONLD: map[string]any{
			"@context": "https://schema.org", "@type": "Product",
			"sku": i.sku(), "name": i.name(),
			"brand": map[string]string{"@type": "Brand", "name": brand},
			"offers": map[string]string{
				"@type": "Offer", "price": plainPrice(cents), "priceCurrency": Currency(v.geo),
				"availability": "https://schema.org/InStock",
			},
		},
	})
}
