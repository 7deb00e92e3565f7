package site

import (
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
)

// ListingSize is how many products a listing has. Each begins where the one before it ends.
const ListingSize = 40

const listingPrefix = "/list/"

func (s *Site) serveListing(host int, number string, w http.ResponseWriter, r *http.Request) {
	listing, err := strconv.Atoi(number)
	exists := err == nil && listing >= 0 && listing < s.config.Listings
	tag := strconv.Quote(number)
	unchanged := exists && r.Header.Get("If-None-Match") == tag
	s.note(host, exists, unchanged)
	if !exists {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("ETag", tag)
	if unchanged {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	fmt.Fprintf(w, `<!doctype html><meta charset="utf-8"><title>Page %d</title><ul>`, listing)
	for i := range ListingSize {
		p := ProductAt(host, listing*ListingSize+i)
		fmt.Fprintf(w, `<li><h2>%s</h2><span class="price">$%d.%02d</span><span class="sku">%s</span></li>`,
			html.EscapeString(p.Name), p.Cents/100, p.Cents%100, p.SKU)
	}
}

// ListingsFile crawls a host's listings. Settings are further lines of YAML.
func ListingsFile(name, host string, listings int, settings ...string) string {
	var seeds []string
	for listing := range listings {
		seeds = append(seeds, host+listingPrefix+strconv.Itoa(listing))
	}
	return "name: " + name + "\nseeds:\n  - " + strings.Join(seeds, "\n  - ") + "\n" + strings.Join(settings, "\n") + `
records:
  - {type: product, each: li, id: sku, fields: {sku: .sku, name: h2, price: {css: .price, type: decimal}}}
`
}
