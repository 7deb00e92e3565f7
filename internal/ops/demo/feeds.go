package demo

import (
	"encoding/json"
	"fmt"
	"html"
	"strconv"
	"strings"
)

const (
	perAPIPage   = 25
	cursorPrefix = "after-"
)

func (v visit) origin() string {
	if v.request.TLS != nil {
		return "https://" + v.request.Host
	}
	return "http://" + v.request.Host
}

func robotsFile(v visit) ([]byte, string, bool) {
	return fmt.Appendf(nil, "User-agent: *\nDisallow: /cart\n\nSitemap: %s/sitemap.xml\n", v.origin()), "text/plain; charset=utf-8", true
}

// sitemapFile lists the home page and every product.
func sitemapFile(v visit) ([]byte, string, bool) {
	body := []byte(`<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + "\n")
	for _, l := range append([]link{{Path: "/"}}, links(1, productCount)...) {
		body = fmt.Appendf(body, "<url><loc>%s</loc></url>\n", html.EscapeString(v.origin()+l.Path))
	}
	return append(body, "</urlset>\n"...), "application/xml", true
}

type apiProduct struct {
	SKU      string      `json:"sku"`
	Name     string      `json:"name"`
	Price    json.Number `json:"price"`
	Currency string      `json:"currency"`
	URL      string      `json:"url"`
}

func productsAPI(v visit) ([]byte, string, bool) {
	after := 0
	if cursor := v.request.URL.Query().Get("cursor"); cursor != "" {
		var err error
		after, err = strconv.Atoi(strings.TrimPrefix(cursor, cursorPrefix))
		if err != nil || after < 0 || after >= productCount {
			return nil, "", false
		}
	}
	var answer struct {
		Items      []apiProduct `json:"items"`
		NextCursor *string      `json:"next_cursor"`
	}
	last := min(after+perAPIPage, productCount)
	for i := item(after + 1); i <= item(last); i++ {
		price := json.Number(plainPrice(i.cents(v.geo, v.day)))
		answer.Items = append(answer.Items, apiProduct{i.sku(), i.name(), price, Currency(v.geo), i.path()})
	}
	if last < productCount {
		answer.NextCursor = new(cursorPrefix + strconv.Itoa(last))
	}
	body, err := json.Marshal(answer)
	return body, "application/json", err == nil
}
