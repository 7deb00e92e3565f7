package sim

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"trawl/internal/web/download"
)

// pageOfItems lists the items of a request's page, whose size is in a parameter.
func pageOfItems(request download.Request, sizeParam string, total int, item string) string {
	size := numberIn(request, sizeParam, perPage)
	first := (numberIn(request, "page", 1) - 1) * size
	return "[" + strings.TrimSuffix(each(item+",", first, min(first+size, total)), ",") + "]"
}

func TestTheShopifyExampleReadsEveryVariantAndItsNextPrice(t *testing.T) {
	example, err := os.ReadFile("../../../examples/shopify.yaml")
	if err != nil {
		t.Fatal(err)
	}
	eachRunner(t, func(w *world, r *region, start func()) {
		price := "9.90"
		w.script = func(request download.Request) (*download.Response, error) {
			if request.URL.Path() != "/products.json" {
				return reply(http.StatusNotFound, "")
			}
			return replyJSON(`{"products":` + pageOfItems(request, "limit", 260, `{"id":%[1]d,"title":"Mug","variants":[
				{"id":4%[1]d1,"product_id":%[1]d,"sku":"","price":"`+price+`","available":true},
				{"id":4%[1]d2,"product_id":%[1]d,"sku":"","price":"1299.00","available":false}]}`) + "}")
		}
		w.deploy(strings.NewReplacer("name: shopify", "name: sim", "24h", "20m").Replace(string(example)))
		start()
		w.sleep(10 * time.Minute)
		r.wantRecords("are cheap", holding(`"price":9.90`), 260)
		r.wantRecords("are dear", holding(`"price":1299.00`), 260)
		r.wantWell(3)
		w.change(func() { price = "8.50" })
		w.sleep(20 * time.Minute)
		r.wantRecords("have the new price", holding(`"price":8.50`), 260)
		r.wantRecords("have changed", hasChanged, 260)
	})
}

func TestAWooCommerceShopIsReadThroughItsStoreAPI(t *testing.T) {
	const total, api = 230, "/wp-json/wc/store/v1/products"
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = func(request download.Request) (*download.Response, error) {
			if request.URL.Path() != api {
				return reply(http.StatusNotFound, "")
			}
			page, link := numberIn(request, "page", 1), ""
			if page*100 < total {
				link = fmt.Sprintf(`<http://shop.test%s?per_page=100&page=%d>; rel="next"`, api, page+1)
			}
			const product = `{"id":%d,"name":"Mug","is_in_stock":true,"prices":{"price":"1999","currency_code":"EUR","currency_minor_unit":2}}`
			return replyJSON(pageOfItems(request, "per_page", total, product), "Link", link, "X-WP-Total", fmt.Sprint(total), "X-WP-TotalPages", "3")
		}
		w.deploy("name: sim\nseeds: ['http://shop.test" + api + "?per_page=100']\nfollow: [{header: Link, paginate: true}]\n" + fastPace + `records:
  - type: product
    each: {json: '$[*]'}
    id: id
    fields:
      id: {json: $.id, type: text}
      minor_price: {json: $.prices.price, type: integer, required: true}
      currency: {json: $.prices.currency_code}`)
		start()
		w.sleep(10 * time.Minute)
		r.wantRecords("have their price", holding(`"minor_price":1999,"currency":"EUR"`), total)
		r.wantWell(3)
	})
}
