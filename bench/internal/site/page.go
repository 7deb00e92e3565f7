package site

import (
	"fmt"
	"html"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Each page has 50 links. In a crawl that goes breadth first, only those to its children are new.
const (
	// menuLinks are the same on every page.
	menuLinks = 20
	// nearLinks go to the nearSpan pages before this one, and farLinks to any before it.
	nearLinks, nearSpan = 16, 200
	farLinks            = 10
	children            = 4
)

const (
	// A page takes reviewsShown of the reviews, which brings it to about 45 KB.
	reviews      = 512
	reviewsShown = 40
)

var words = strings.Fields(`oak linen copper travel garden kitchen steel wool lamp kettle shelf basket sturdy light
	simple quiet warm handle finish colour arrived quickly works well daily morning gift price quality would again
	the a and with for it is was very after weeks of use café still looks new fits our small table`)

// Product is what a page's three fields hold.
type Product struct {
	SKU, Name string
	Cents     int
}

// ProductAt is the product on one page of one host.
func ProductAt(host, page int) Product {
	n := int(mix(host, page) >> 40)
	return Product{
		SKU:   "H" + strconv.Itoa(host) + "-P" + strconv.Itoa(page),
		Name:  words[n%12] + " & " + words[n/12%len(words)] + " № " + strconv.Itoa(page),
		Cents: 100 + n%49900,
	}
}

func random(host, page int) *rand.Rand { return rand.New(rand.NewPCG(uint64(host), uint64(page))) }

func mix(host, page int) uint64 { return random(host, page).Uint64() }

// parts holds the markup that is made once, so that a request is little more than a copy.
type parts struct {
	pages      int
	head, foot string
	reviews    []string
}

func newParts(pages int) *parts {
	p, r := &parts{pages: pages}, random(-1, 0)
	var head, foot strings.Builder
	head.WriteString(`<meta name="viewport" content="width=device-width, initial-scale=1"><style>`)
	for i := range 50 {
		fmt.Fprintf(&head, ".c%d>.row{margin:%dpx auto;color:#%06x;display:flex}\n", i, r.IntN(32), r.IntN(1<<24))
	}
	head.WriteString(`</style></head><body class="shop"><header class="top"><nav aria-label="Main"><ul class="menu">`)
	for i := range menuLinks {
		fmt.Fprintf(&head, `<li class="menu-item"><a class="menu-link" href="%s">%s</a></li>`+"\n", Path(i%pages), words[i])
	}
	head.WriteString("</ul></nav></header>\n")
	foot.WriteString(`</main><footer class="bottom"><p>` + sentence(r, 40) + `</p></footer><script>window.dataLayer=[`)
	for i := range 40 {
		fmt.Fprintf(&foot, `{"event":"view","slot":%d,"label":"%s"},`, i, sentence(r, 5))
	}
	foot.WriteString("];</script></body></html>\n")
	p.head, p.foot = head.String(), foot.String()
	for i := range reviews {
		p.reviews = append(p.reviews, review(r, i))
	}
	return p
}

func review(r *rand.Rand, id int) string {
	return fmt.Sprintf(`<div class="review c%d" data-review="%d">
  <div class="row"><img class="avatar" src="/img/%d.png" alt="" width="32" height="32" loading="lazy">
    <span class="author">%s</span> <span class="stars" aria-label="%d of 5">&#9733;</span>
    <time datetime="2026-03-%02d">March</time></div>
  <h3 class="review-title">%s</h3>
  <p>%s <em>%s</em> &mdash; %s</p>
  <ul class="tags"><li>%s</li><li>%s</li></ul>
  <button type="button" class="btn btn-small">Helpful</button>
</div>
`, id%50, id, id, sentence(r, 2), 1+r.IntN(5), 1+r.IntN(28), sentence(r, 5),
		sentence(r, 30), sentence(r, 3), sentence(r, 30), sentence(r, 1), sentence(r, 1))
}

func sentence(r *rand.Rand, length int) string {
	picked := make([]string, length)
	for i := range picked {
		picked[i] = words[r.IntN(len(words))]
	}
	return strings.Join(picked, " ")
}

// Path is where a page is served.
func Path(page int) string { return pathPrefix + strconv.Itoa(page) }

const pathPrefix = "/p/"

func (p *parts) render(b []byte, host, page int) []byte {
	product, r := ProductAt(host, page), random(host, page)
	name := html.EscapeString(product.Name)
	b = fmt.Appendf(b, `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>%s</title>`, name)
	b = append(b, p.head...)
	b = fmt.Appendf(b, `<main><article class="product"><h1 class="name">%s</h1>
<p class="offer"><span class="price">$%d.%02d</span> Item <span class="sku">%s</span></p></article>
<section class="reviews">`, name, product.Cents/100, product.Cents%100, product.SKU)
	for range reviewsShown {
		b = append(b, p.reviews[r.IntN(reviews)]...)
	}
	b = append(b, `</section><ul class="related">`...)
	for i := range children + nearLinks + farLinks {
		b = append(b, `<li class="card"><a class="card-link" href="`+pathPrefix...)
		b = strconv.AppendInt(b, int64(p.link(r, page, i)), 10)
		b = append(b, `"><span class="card-title">`...)
		b = append(b, words[r.IntN(len(words))]...)
		b = append(b, "</span></a></li>\n"...)
	}
	return append(append(b, "</ul>"...), p.foot...)
}

// link picks the page that the i-th link after the menu leads to.
func (p *parts) link(r *rand.Rand, page, i int) int {
	if child := children*page + i + 1; i < children && child < p.pages {
		return child
	}
	span := min(page+1, p.pages)
	last := span - 1
	if i < children+nearLinks {
		span = min(span, nearSpan)
	}
	return last - r.IntN(span)
}
