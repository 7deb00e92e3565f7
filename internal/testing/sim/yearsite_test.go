package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"trawl/internal/web/download"
)

const (
	shopHost, apiHost, clubHost = "shop.test", "api.test", "club.test"
	// shopDelay is the shop's Crawl-delay.
	shopDelay = 2 * time.Second
	// The shop lists this many products, half on each of two pages, and has a few more in its sitemap alone.
	listedProducts, unlistedProducts = 12, 4
	offers, deals                    = 9, 3
)

// trouble is what a host does in place of serving its pages.
type trouble string

const (
	well        trouble = ""
	refusing    trouble = "refuses connections"
	overloaded  trouble = "answers 503"
	maintenance trouble = "shows a maintenance page"
	blocking    trouble = "answers 403"
	challenging trouble = "answers with a challenge"
	missingAll  trouble = "answers 404"
)

// item is a product, an offer or a deal.
type item struct {
	kind, id string
	// prices holds its price on each day from added on, until it was removed.
	added  int
	prices []int
	// removed is the first day without it; zero while it lasts.
	removed int
}

func (it *item) price() int { return it.prices[len(it.prices)-1] }

// market is a web that changes each day: a shop with listings and a sitemap, an API
// whose cursors differ on each pass, and a club behind a login.
type market struct {
	random *rand.Rand
	today  int
	items  map[string]*item
	// products are those on sale, the listed ones first.
	products []*item
	troubles map[string]trouble
	// session is the one cookie that the club honours.
	session, passes int
}

func newMarket(seed uint64) *market {
	m := &market{random: rand.New(rand.NewPCG(seed, 2)), items: map[string]*item{}, troubles: map[string]trouble{}, session: 1}
	for range listedProducts + unlistedProducts {
		m.products = append(m.products, m.add("product", fmt.Sprint("P", len(m.items))))
	}
	for n := range offers {
		m.add("offer", fmt.Sprint("O", n))
	}
	for n := range deals {
		m.add("deal", fmt.Sprint("D", n))
	}
	return m
}

func (m *market) add(kind, id string) *item {
	m.items[id] = &item{kind: kind, id: id, added: m.today, prices: []int{100 + m.random.IntN(900)}}
	return m.items[id]
}

// nextDay replaces a product, moves one price in five, and every fourth day ends the club's session.
func (m *market) nextDay() {
	m.today++
	slot := m.random.IntN(len(m.products))
	m.products[slot].removed = m.today
	for _, id := range slices.Sorted(maps.Keys(m.items)) {
		if it := m.items[id]; it.removed == 0 {
			it.prices = append(it.prices, it.price()+max(0, m.random.IntN(5)-3))
		}
	}
	m.products[slot] = m.add("product", fmt.Sprint("P", len(m.items)))
	if m.today%4 == 0 {
		m.session++
	}
}

func (m *market) serve(request download.Request) (*download.Response, error) {
	host := request.URL.Host()
	switch trouble := m.troubles[host]; {
	case trouble == refusing:
		return nil, &download.Error{Kind: download.Unreachable, Reason: "connection refused"}
	case trouble == overloaded:
		return reply(http.StatusServiceUnavailable, "")
	case request.URL.Path() == "/robots.txt" && host == shopHost:
		return reply(200, fmt.Sprintf("User-agent: *\nCrawl-delay: %.0f\n", shopDelay.Seconds()), "Content-Type", "text/plain")
	case request.URL.Path() == "/robots.txt", trouble == missingAll:
		return reply(http.StatusNotFound, "")
	case trouble == maintenance:
		return reply(200, "<title>Down for maintenance</title><h1>Back soon</h1>", "Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	case trouble == blocking:
		return reply(http.StatusForbidden, "<title>Forbidden</title>")
	case trouble == challenging:
		return reply(http.StatusAccepted, "<h1>JavaScript is disabled</h1>", "X-Amzn-Waf-Action", "challenge")
	case host == apiHost:
		return m.api(request)
	case host == clubHost:
		return m.club(request)
	default:
		return m.shop(request)
	}
}

func (it *item) page() string {
	return fmt.Sprintf(`<title>%s</title><h1>Item %[1]s</h1><b class=sku>%[1]s</b><p class=price>%d</p><a href="/">Home</a>`, it.id, it.price())
}

func (m *market) shop(request download.Request) (*download.Response, error) {
	var body strings.Builder
	path := request.URL.Path()
	if n, ok := numberAfter(request, "/list/"); ok {
		for _, p := range m.products[n*listedProducts/2:][:listedProducts/2] {
			fmt.Fprintf(&body, `<li><a href="/p/%s">%[1]s</a><i>Shelf %d</i>`, p.id, n)
		}
		return tagged(request, body.String())
	}
	switch p := m.items[strings.TrimPrefix(path, "/p/")]; {
	case path == "/sitemap.txt":
		for _, p := range m.products[listedProducts:] {
			fmt.Fprintf(&body, "http://%s/p/%s\n", shopHost, p.id)
		}
		return reply(200, body.String(), "Content-Type", "text/plain")
	case p == nil:
		return tagged(request, `<title>Shop</title><a href="/list/0">One</a><a href="/list/1">Two</a>`)
	case p.removed == 0:
		return tagged(request, p.page())
	case p.removed%4 == 0:
		return reply(http.StatusFound, "", "Location", "/")
	case p.removed%4 == 1:
		return tagged(request, fmt.Sprintf(`<title>Sold</title><h2>%s is no longer sold</h2><a href="/">Home</a>`, p.id))
	default:
		return reply([]int{http.StatusNotFound, http.StatusGone}[p.removed%2], "")
	}
}

func (m *market) api(request download.Request) (*download.Response, error) {
	var pass, first int
	if _, err := fmt.Sscanf(request.URL.Query(), "cursor=%d-%d", &pass, &first); err != nil {
		m.passes++
		pass = m.passes
	}
	page := map[string]any{}
	var items []map[string]any
	for n := first; n < first+3; n++ {
		offer := m.items[fmt.Sprint("O", n)]
		items = append(items, map[string]any{"sku": offer.id, "price": offer.price()})
	}
	page["items"] = items
	if first+3 < offers {
		page["next"] = fmt.Sprintf("%d-%d", pass, first+3)
	}
	body, _ := json.Marshal(page)
	return reply(200, string(body), "Content-Type", "application/json")
}

func (m *market) club(request download.Request) (*download.Response, error) {
	cookie := fmt.Sprintf("session=s%06d", m.session)
	switch path := request.URL.Path(); {
	case path == "/login" && strings.Contains(request.Body, "pass=sesame-opens"):
		return reply(http.StatusSeeOther, "", "Location", "/", "Set-Cookie", cookie+"; Path=/")
	case path == "/login":
		return reply(200, `<form class=login method=post><input name=user><input type=password name=pass></form>`)
	case !strings.Contains(request.Header.Get("Cookie"), cookie):
		return reply(http.StatusFound, "", "Location", "/login")
	case path == "/":
		return tagged(request, "<title>Club</title>"+each(`<a href="/deal/D%d">x</a>`, 0, deals))
	default:
		return tagged(request, m.items[strings.TrimPrefix(path, "/deal/")].page())
	}
}

// clubSecret is the secrets port of every simulated process.
type clubSecret struct{}

func (clubSecret) Get(context.Context, string) (string, error) {
	return `{"username": "watcher", "password": "sesame-opens"}`, nil
}

// marketFile is the crawl file of the market, in the parts that its owner edits.
type marketFile struct {
	budget, maxPages int
	period           time.Duration
	rules            []string
}

const (
	listingRule = `{type: product, match: '^/list/', each: li, id: sku, fields: {sku: a, shelf: i}}`
	detailRule  = `{type: product, match: '^/p/', id: sku, fields: {sku: .sku, name: h1, price: {css: .price, type: integer}}}`
	offerRule   = `{type: offer, match: '^/offers', each: {json: '$.items[*]'}, id: sku, fields: {sku: {json: $.sku}, price: {json: $.price}}}`
	dealRule    = `{type: deal, match: '^/deal/', id: sku, fields: {sku: .sku, name: h1, price: {css: .price, type: integer}}}`
	// idleRule matches no page, and shifts the others when it is inserted.
	idleRule = `{type: product, match: '^/outlet/', id: sku, fields: {sku: .sku}}`
)

func (f marketFile) String() string {
	return fmt.Sprintf(`name: sim
politeness: {rate: 5}
retries: {attempts: 3, backoff: 1s}
budget: {writes_per_day: %d}
scope: {max_pages: %d}
revisit: %s
pools:
  members:
    login: {url: 'http://club.test/login', form: {user: '{username}', pass: '{password}'}}
    accounts: [{name: first, secret: env:CLUB}]
shards:
  - {geo: us, seeds: ['http://shop.test/', 'http://api.test/offers'], sitemaps: ['http://shop.test/sitemap.txt']}
  - {geo: us, pool: members, seeds: ['http://club.test/']}
follow: [a, {json: $.next, param: cursor, paginate: true}]
records: [%s]
`, f.budget, f.maxPages, f.period, strings.Join(f.rules, ", "))
}
