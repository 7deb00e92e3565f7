package ui

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl/internal/app/worker"
	"trawl/internal/crawl/crawlfile"
	blobmemory "trawl/internal/port/blob/memory"
	"trawl/internal/port/secrets"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/stage/fetch"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	web "trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

const shopFile = `name: shop
seeds: [https://shop.example/]
shards: [{geo: us, locale: en-US}, {geo: de, locale: de-DE}, {geo: fr, locale: fr-FR}]
retries: {attempts: 1}
politeness: {rate: unlimited}
budget: {writes_per_day: 50000}
records:
  - type: product
    each: article
    id: sku
    fields:
      sku: {attr: data-sku}
      name: {css: h2}
      stock: {css: u, type: integer}
      price: {css: b, type: decimal}
      currency: {css: i}
      note: {css: p}
    expect: {name: 90%}
`

// shopPage has a product with no name, a dead link, and a link into a trap.
const shopPage = `<article data-sku="A1"><h2>Mug</h2><b>12.50</b><i>EUR</i></article>
<article data-sku="B2"><b>3.00</b><i>EUR</i></article>
<a href="/missing">x</a><a href="/a/a/a/a/a/a/a/a/a/a">x</a>`

// watched counts reads, and fails them on request.
type watched struct {
	table.Store
	reads, scans atomic.Int64
	broken       atomic.Bool
}

func (w *watched) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	w.reads.Add(1)
	if w.broken.Load() {
		return nil, errors.New("the table is away")
	}
	return w.Store.Range(ctx, name, r)
}

func (w *watched) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	w.reads.Add(1)
	if name == table.Records {
		w.scans.Add(1)
	}
	return w.Store.Scan(ctx, name, prefix, after)
}

// site answers for every host, by URL and geo. An empty body is a 404.
type site func(url, geo string) (status int, body string)

// Do implements fetch.Client.
func (s site) Do(_ context.Context, r web.Request) (*web.Response, error) {
	status, body := http.StatusNotFound, ""
	if r.URL.Path() != "/robots.txt" {
		language, _, _ := strings.Cut(r.Header.Get("Accept-Language"), "-")
		status, body = s(r.URL.String(), strings.Replace(language, "en", "us", 1))
	}
	return &web.Response{Status: status, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(body)}, nil
}

// onePage is a site that has nothing but its home page.
func onePage(home string) site {
	return func(url, _ string) (int, string) {
		if url != "https://shop.example/" {
			return http.StatusNotFound, "no such page"
		}
		return http.StatusOK, home
	}
}

// fixture is a crawl in memory, and its page.
type fixture struct {
	*state.State
	t      *testing.T
	tables *watched
	blobs  *blobmemory.Store
	server *Server
	// shown is the state that the page opens.
	shown atomic.Pointer[state.State]
}

// newFixture makes a page that reads afresh for each request. Edits are pairs of a text in shopFile and its replacement.
func newFixture(t *testing.T, edits ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, tables: &watched{Store: memory.New()}, blobs: blobmemory.New()}
	f.edit(edits...)
	f.serve(Config{})
	return f
}

// edit opens the same tables with another version of shopFile.
func (f *fixture) edit(edits ...string) {
	f.t.Helper()
	c, err := new(crawlfile.Loader).Parse("shop.yaml", []byte(strings.NewReplacer(edits...).Replace(shopFile)))
	f.must(err)
	f.show(state.New(c, state.Ports{Tables: f.tables, Archive: f.blobs, Region: regions.Local, Replicas: 1, Secrets: secrets.Env{}}))
}

func (f *fixture) show(s *state.State) {
	f.State = s
	f.shown.Store(s)
}

// serve starts the page anew.
func (f *fixture) serve(config Config) {
	config.Open = func(context.Context) (State, error) {
		return State{State: f.shown.Load(), Where: "memory", Start: "trawl run shop.yaml"}, nil
	}
	f.server = New(config)
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) crawl(ctx context.Context, s site) error {
	w, err := worker.New(f.State, worker.Options{Client: func(string) (fetch.Client, error) { return s, nil }})
	if err == nil {
		_, err = w.Run(ctx)
	}
	return err
}

func (f *fixture) run(s site) {
	f.t.Helper()
	f.must(f.crawl(f.t.Context(), s))
}

// runAgain fetches every page once more.
func (f *fixture) runAgain(s site) {
	f.t.Helper()
	for _, shard := range f.Shards {
		_, err := shard.Recrawl(f.t.Context(), func(*frontier.Page, weburl.URL) bool { return true })
		f.must(err)
	}
	f.run(s)
}

// sighting is a page's word on a product on a day. No fields means that it is gone.
type sighting struct {
	shard, day      int
	id, url, fields string
}

// The places of the shards in shopFile.
const us, de, fr = 0, 1, 2

// onDay is the time of a sighting: a day of 2020, or for day 0 the present.
func onDay(day int) stamp.Time {
	if day == 0 {
		return stamp.Now()
	}
	return stamp.Of(time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC))
}

// merge stores the sightings one by one.
func (f *fixture) merge(sightings ...sighting) {
	f.t.Helper()
	for _, s := range sightings {
		f.mergeBatch(s)
	}
}

// mergeBatch stores sightings of one shard together.
func (f *fixture) mergeBatch(sightings ...sighting) {
	f.t.Helper()
	var pages []*records.Observation
	for _, s := range sightings {
		seen := records.Sighting{Ref: records.Ref{Type: "product", ID: s.id, Checksum: table.Digest(s.fields)}}
		if s.fields == "" {
			seen.Kind = records.Vanished
		} else {
			f.must(json.Unmarshal([]byte(s.fields), &seen.Fields))
		}
		pages = append(pages, &records.Observation{Requested: s.url, URL: s.url, At: onDay(s.day), Sightings: []records.Sighting{seen}})
	}
	// The feed orders what is stored by the millisecond.
	time.Sleep(time.Millisecond)
	_, err := f.Records.Merge(f.t.Context(), &f.Crawl.Shards[sightings[0].shard], pages)
	f.must(err)
}

// product is a sighting at the product's own page.
func product(shard, day int, id, name, price string) sighting {
	return sighting{shard, day, id, "https://shop.example/p/" + id, fmt.Sprintf(`{"name":%q,"price":%s,"currency":"EUR"}`, name, price)}
}

// csv returns the rows of a download, with commas between the cells.
func (f *fixture) csv(target string) (rows []string) {
	f.t.Helper()
	w := f.request(http.MethodGet, "localhost", target)
	all, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(w.Body.String(), "\uFEFF"))).ReadAll()
	if err != nil || w.Code != http.StatusOK || !strings.HasPrefix(w.Header().Get("Content-Disposition"), "attachment") {
		f.t.Fatalf("%s: status %d, %v: %s", target, w.Code, err, w.Body)
	}
	for _, cells := range all {
		rows = append(rows, strings.Join(cells, ","))
	}
	return rows
}

func (f *fixture) request(method, host, target string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(f.t.Context(), method, target, nil), httptest.NewRecorder()
	r.Host = host
	f.server.ServeHTTP(w, r)
	return w
}

// document is a page as a browser would parse it.
type document struct {
	t    *testing.T
	root *html.Node
}

func (f *fixture) page(target string) document {
	f.t.Helper()
	root, err := html.Parse(f.request(http.MethodGet, "localhost", target).Body)
	if err != nil {
		f.t.Fatal(err)
	}
	return document{f.t, root}
}

// texts returns the words of each match.
func (d document) texts(selector string) (texts []string) {
	for _, match := range cascadia.QueryAll(d.root, cascadia.MustCompile(selector)) {
		var words []string
		for node := range match.Descendants() {
			if node.Type == html.TextNode {
				words = append(words, strings.Fields(node.Data)...)
			}
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return texts
}

func (d document) wantText(selector, want string) {
	d.t.Helper()
	if got := strings.Join(d.texts(selector), " | "); !strings.Contains(got, want) {
		d.t.Errorf("%s has %q, want %q in it", selector, got, want)
	}
}

func (d document) wantCount(selector string, want int) {
	d.t.Helper()
	if got := len(d.texts(selector)); got != want {
		d.t.Errorf("%s matches %d times, want %d", selector, got, want)
	}
}

// link returns where the first match leads, or nothing if there is none.
func (d document) link(selector string) string {
	if match := cascadia.Query(d.root, cascadia.MustCompile(selector)); match != nil {
		for _, attribute := range match.Attr {
			if attribute.Key == "href" {
				return attribute.Val
			}
		}
	}
	return ""
}

// allPages follows a list from page to page, and returns the texts that a selector matches on each.
func (f *fixture) allPages(target, selector string) (texts []string) {
	for target != "" {
		page := f.page(target)
		if !strings.Contains(strings.Join(page.texts("#reach"), ""), "…") {
			texts, target = append(texts, page.texts(selector)...), page.link("#next")
		}
	}
	return texts
}
