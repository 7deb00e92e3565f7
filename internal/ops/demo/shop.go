// Package demo is a small shop to crawl, for `trawl demo` and for tests. It
// sells the same products in dollars and, to German visitors, in euros.
package demo

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Shop serves the site. It is safe for concurrent use, and its answers depend
// only on the request and on how often NextDay was called.
type Shop struct {
	routes *http.ServeMux

	mu   sync.Mutex
	day  int
	hits map[string]int
}

// visit is all that a page's content may depend on.
type visit struct {
	request *http.Request
	geo     string
	day     int
}

// page returns a body and its media type, or false when there is no such page.
type page func(visit) (body []byte, contentType string, ok bool)

// NewShop opens a shop on its first day.
func NewShop() *Shop {
	s := &Shop{routes: http.NewServeMux(), hits: map[string]int{}}
	for path, p := range map[string]page{
		"/{$}":            homePage,
		"/list/{n}":       listPage,
		"/p/{n}":          productPage,
		"/cart":           cartPage,
		"/docs/{name...}": docsPage,
		"/api/products":   productsAPI,
		"/robots.txt":     robotsFile,
		"/sitemap.xml":    sitemapFile,
	} {
		s.routes.Handle("GET "+path, s.serve(p))
	}
	s.routes.Handle("GET /sale", http.RedirectHandler("/list/1", http.StatusMovedPermanently))
	return s
}

func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.hits[geoOf(r)+" "+r.URL.RequestURI()]++
	s.mu.Unlock()
	s.routes.ServeHTTP(w, r)
}

// Products returns the whole catalog at today's prices.
func (s *Shop) Products() []Product {
	day := s.today()
	products := make([]Product, productCount)
	for n := range products {
		i := item(n + 1)
		products[n] = Product{SKU: i.sku(), Name: i.name(), Path: i.path(), Prices: map[string]string{
			US: plainPrice(i.cents(US, day)),
			DE: plainPrice(i.cents(DE, day)),
		}}
	}
	return products
}

// NextDay moves the price of one product in ten, in both geos. Listings show no
// prices, so only those products' pages and the API change.
func (s *Shop) NextDay() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.day++
}

// Hits counts the requests so far by geo, path and query, with keys such as "de /p/7".
func (s *Shop) Hits() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.hits)
}

func (s *Shop) today() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.day
}

func (s *Shop) serve(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, contentType, ok := p(visit{request: r, geo: geoOf(r), day: s.today()})
		if !ok {
			http.NotFound(w, r)
			return
		}
		sum := sha256.Sum256(body)
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum[:8]))
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Vary", "Accept-Language")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}

func geoOf(r *http.Request) string {
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Accept-Language")), "de") {
		return DE
	}
	return US
}

// CrawlFile returns the demo crawl of the shop that is served at baseURL.
func CrawlFile(baseURL string) []byte {
	return fmt.Appendf(nil, `name: demo
seeds: [%q]
shards:
  - {geo: us, locale: en-US}
  - {geo: de, locale: de-DE}
politeness: {rate: unlimited}
records:
  - type: product
    match: '^/p/'
    each: article.product
    id: sku
    fields:
      sku: {attr: data-sku}
      name: {css: h1}
      price: {css: .price, type: decimal, required: true}
      currency: {css: .price, attr: data-currency}
`, strings.TrimSuffix(baseURL, "/")+"/")
}
