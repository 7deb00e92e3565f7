package demo

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
)

func get(s *Shop, geo, target, etag string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, "http://shop.example"+target, nil)
	r.Header.Set("Accept-Language", map[string]string{US: "en-US,de;q=0.5", DE: "de-DE"}[geo])
	r.Header.Set("If-None-Match", etag)
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func TestPricesAreWrittenTheLocalWay(t *testing.T) {
	s := NewShop()
	for geo, want := range map[string][]string{
		US: {">$1,499.00<", `"price":"1499.00"`, `"priceCurrency":"USD"`},
		DE: {">1.379,08\u00a0€<", `"price":"1379.08"`, `"priceCurrency":"EUR"`},
	} {
		body := get(s, geo, "/p/10", "").Body.String()
		for _, text := range append(want, `"price":"`+s.Products()[9].Prices[geo]+`"`, `data-sku="SKU-010"`) {
			if !strings.Contains(body, text) {
				t.Errorf("%s: no %q in\n%s", geo, text, body)
			}
		}
	}
}

func TestLinksLeadToEveryProductAndNoneIsBroken(t *testing.T) {
	s := NewShop()
	href := regexp.MustCompile(`href="([^"]+)"`)
	status := map[string]int{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		if path := queue[0]; status[path] == 0 {
			w := get(s, US, path, "")
			status[path] = w.Code
			for _, m := range href.FindAllStringSubmatch(w.Body.String(), -1) {
				queue = append(queue, m[1])
			}
		}
	}
	for path, code := range status {
		if want := map[bool]int{true: 301, false: 200}[path == "/sale"]; code != want {
			t.Errorf("%s answers %d, want %d", path, code, want)
		}
	}
	sitemap := get(s, US, "/sitemap.xml", "").Body.String()
	for _, p := range s.Products() {
		if status[p.Path] == 0 || !strings.Contains(sitemap, "<loc>http://shop.example"+p.Path+"</loc>") {
			t.Errorf("%s is not linked, or not in the sitemap", p.Path)
		}
	}
	if robots := get(s, US, "/robots.txt", "").Body.String(); !strings.Contains(robots, "Disallow: /cart\n\nSitemap: http://shop.example/sitemap.xml") {
		t.Errorf("robots.txt is %q", robots)
	}
	for _, path := range []string{"/p/0", "/p/61", "/p/01", "/list/7", "/docs/none", "/api/products?cursor=x"} {
		if code := get(s, US, path, "").Code; code != http.StatusNotFound {
			t.Errorf("%s answers %d", path, code)
		}
	}
}

func TestEachDayMovesOnePriceInTenAndTheRestAnswer304(t *testing.T) {
	s := NewShop()
	for day := range 11 {
		before, etags := s.Products(), map[string]string{}
		for _, p := range before {
			etags[p.Path] = get(s, DE, p.Path, "").Header().Get("ETag")
		}
		s.NextDay()
		moved := 0
		for i, p := range s.Products() {
			want := http.StatusNotModified
			if p.Prices[DE] != before[i].Prices[DE] && p.Prices[US] != before[i].Prices[US] {
				moved++
				want = http.StatusOK
			}
			if code := get(s, DE, p.Path, etags[p.Path]).Code; code != want {
				t.Errorf("day %d: %s answers %d, want %d", day, p.Path, code, want)
			}
		}
		if moved != 6 {
			t.Errorf("day %d: %d prices moved, want 6", day, moved)
		}
	}
}

func TestCursorPagesThroughTheCatalog(t *testing.T) {
	s := NewShop()
	var items []apiProduct
	for cursor, more := "", true; more; more = cursor != "" {
		var answer struct {
			Items []apiProduct
			Next  string `json:"next_cursor"`
		}
		if err := json.Unmarshal(get(s, DE, "/api/products?cursor="+cursor, "").Body.Bytes(), &answer); err != nil {
			t.Fatal(err)
		}
		items, cursor = append(items, answer.Items...), answer.Next
	}
	if len(items) != 60 {
		t.Fatalf("got %d products", len(items))
	}
	for i, p := range s.Products() {
		if want := (apiProduct{p.SKU, p.Name, json.Number(p.Prices[DE]), "EUR", p.Path}); items[i] != want {
			t.Errorf("got %v, want %v", items[i], want)
		}
	}
}

func TestHitsAreCountedByGeoAndPath(t *testing.T) {
	s := NewShop()
	var visitors sync.WaitGroup
	for _, geo := range []string{US, DE, DE} {
		visitors.Go(func() { get(s, geo, "/p/1", "") })
	}
	visitors.Wait()
	if hits := s.Hits(); len(hits) != 2 || hits["us /p/1"] != 1 || hits["de /p/1"] != 2 {
		t.Errorf("got %v", hits)
	}
}
