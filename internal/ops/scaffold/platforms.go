package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/web/weburl"
)

// platform is shop software with a public listing of its products. One request to that gives what hundreds of pages do.
type platform struct {
	name string
	// target is the listing's path. sizeParam set to size asks for its largest page.
	target, sizeParam, size string
	// sign matches something in the HTML of a shop that may run it.
	sign *regexp.Regexp
	// list is the path of the products in an answer, and member something that each has.
	list, member string
	records      string
}

func platforms() []platform {
	return []platform{{
		name: "Shopify", target: "/products.json", sizeParam: "limit", size: "250",
		sign: regexp.MustCompile(`shopify|/collections/|/products/`), list: "$.products", member: "variants",
		records: `  - type: product
    each: {json: '$.products[*]'}
    id: id
    fields:
      id: {json: $.id, type: text}
      title: {json: $.title}
      vendor: {json: $.vendor}
      handle: {json: $.handle}  # its page is /products/HANDLE
  - type: variant
    each: {json: '$.products[*].variants[*]'}
    id: id  # a SKU may be empty, or shared
    fields:
      id: {json: $.id, type: text}
      product_id: {json: $.product_id, type: text}
      sku: {json: $.sku}
      name: {json: $.title, from: parent}
      title: {json: $.title}
      price: {json: $.price, type: decimal}
      compare_at_price: {json: $.compare_at_price, type: decimal}
      available: {json: $.available, type: boolean}
`,
	}, {
		name: "WooCommerce", target: "/wp-json/wc/store/v1/products", sizeParam: "per_page", size: "100",
		sign: regexp.MustCompile(`woocommerce|/wp-json|/wp-content/`), list: "$", member: "prices",
		records: `  - type: product
    each: {json: '$[*]'}
    id: id
    fields:
      id: {json: $.id, type: text}
      sku: {json: $.sku}
      name: {json: $.name, html: true}
      link: {json: $.permalink, type: url}
      price: {expr: 'minor_price / 10 ** minor_unit', type: decimal}
      minor_price: {json: $.prices.price, type: integer, keep: false}  # in cents, if minor_unit is 2
      minor_unit: {json: $.prices.currency_minor_unit, type: integer, keep: false}
      currency: {json: $.prices.currency_code}
      in_stock: {json: $.is_in_stock, type: boolean}
`,
	}}
}

// serves reports whether an answer is this platform's listing.
func (p platform) serves(u weburl.URL, root any) bool {
	list, items := findItems(root)
	if list.path != p.list || !strings.Contains(strings.Replace(u.Target(), "/store/products", "/store/v1/products", 1), strings.TrimPrefix(p.target, "/wp-json")) {
		return false
	}
	first, _ := items[0].(map[string]any)
	return first[p.member] != nil
}

// draft writes the crawl file for the listing at u.
func (p platform) draft(u weburl.URL) Result {
	var b strings.Builder
	writeHead(&b, u.WithParam(p.sizeParam, p.size))
	b.WriteString("follow:\n  - {param: page, step: 1, paginate: true}\n\nrecords:\n" + p.records)
	writeTail(&b, u)
	note := fmt.Sprintf("This is a %s shop, so the crawl reads %s, which lists %s products a request.", p.name, u.Path(), p.size)
	return Result{Name: nameOf(u), YAML: []byte(b.String()), Notes: []string{note}}
}

// findPlatform asks for the listing of each platform that the first page hints at, if robots.txt allows that and its later pages.
func findPlatform(ctx context.Context, v *visitor, first page) (Result, bool) {
	html := bytes.ToLower(first.Body)
	for _, p := range slices.DeleteFunc(platforms(), func(p platform) bool { return !p.sign.Match(html) }) {
		u, err := first.url.Resolve(p.target, nil)
		if err != nil {
			continue
		}
		if allowed, _ := v.rules[u.Origin()].Allows(u.WithParam(p.sizeParam, p.size).WithParam("page", "2").Target()); !allowed {
			continue
		}
		if root, ok := v.getJSON(ctx, u); ok && p.serves(u, root) {
			return p.draft(u), true
		}
	}
	return Result{}, false
}
