package product_test

import (
	"strings"
	"testing"

	"trawl/internal/extract/product"
)

func TestVariantsAreRecordsWithTheSelectedOneFirst(t *testing.T) {
	group := ld(`{"@type":"ProductGroup","name":"Mug","productGroupID":"M","brand":"Acme","hasVariant":[
		{"@type":"Product","sku":"M-S","offers":{"price":5,"url":"/p/mug?size=s"}},{"@type":"Product","sku":"M-L","offers":{"price":7,"url":"/p/mug?size=l"}}]}`)
	const inCents = `<script type="application/json">{"id":1,"title":"Mug","handle":"mug","price":500,"variants":[
		{"id":11,"option1":"S","title":"S","sku":"M-S","price":500},{"id":12,"option1":"L","title":"L","sku":"M-L","price":700}]}</script>`
	for name, c := range map[string]struct{ query, html, want string }{
		"group":              {"", group, "M-S 5, M-L 7"},
		"chosen by the URL":  {"?size=l", group, "M-L 7, M-S 5"},
		"chosen by the page": {"", group + `<p>SKU: M-L</p>`, "M-L 7, M-S 5"},
		"linked to a group": {"", ld(`[{"@type":"ProductGroup","@id":"#g","name":"Mug"},
			{"@type":"Product","name":"Small","isVariantOf":{"@id":"#g"},"sku":"M-S","offers":{"price":5}},
			{"@type":"Product","name":"Large","isVariantOf":{"@id":"#g"},"sku":"M-L","offers":{"price":7}}]`), "M-S 5, M-L 7"},
		"offers":             {"", ld(`{"@type":"Product","name":"Mug","sku":"M-L","offers":[{"sku":"M-S","price":5},{"sku":"M-L","price":7}]}`), "M-L 7, M-S 5"},
		"parent with an SKU": {"", ld(`{"@type":"Product","name":"Mug","sku":"M","offers":[{"sku":"M-S","price":5},{"sku":"M-L","price":7}]}`), "M 5, M-S 5, M-L 7"},
		"sellers":            {"", ld(`{"@type":"Product","name":"Mug","sku":"M","offers":[{"price":5},{"price":7}]}`), "M 5"},
		"no SKUs": {"", ld(`{"@type":"ProductGroup","name":"Mug","hasVariant":[{"size":"S","offers":{"price":5}},{"size":"L","offers":{"price":7}}]}`),
			"/p/mug#S 5, /p/mug#L 7"},
		"one SKU for all": {"", ld(`{"@type":"ProductGroup","name":"Mug","hasVariant":[{"sku":"M","size":"S","offers":{"price":5}},{"sku":"M","size":"L"}]}`),
			"M#S 5, M#L "},
		"embedded in cents": {"?variant=12", inCents + `<button>Add to cart</button>`, "M-L 7.00, M-S 5.00"},
		"cents known by a sibling": {"", `<p class=price>$5.00</p><button>Add to cart</button>` + strings.ReplaceAll(inCents, "option1", "size"),
			"M-S 5.00, M-L 7.00"},
		"embedded in a form": {"", `<p class=price>$5.00</p><form data-product_variations='[{"variation_id":1,"sku":"M-S","display_price":5},
			{"variation_id":2,"sku":"M-L","display_price":7}]'><button>Add to cart</button></form>`, "M-S 5, M-L 7"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range product.Find(page(t, mugURL+c.query, `<h1>Mug</h1>`+c.html)) {
				got = append(got, p.ID+" "+p.Values["price"])
				if !strings.HasPrefix(p.Values["name"], "Mug") {
					t.Errorf("%s is named %q", p.ID, p.Values["name"])
				}
			}
			if got := strings.Join(got, ", "); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
