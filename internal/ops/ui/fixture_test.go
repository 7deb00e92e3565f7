package ui

import (
	"context"
	"encoding/json"
	"errors"
	"io"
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
	"trawl/internal/port/secrets"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

const shopFile = `name: shop
seeds: [SITE/]
shards: [{geo: us}, {geo: de}, {geo: fr}]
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
    expect: {name: 90%}
`

// shopPage has a product with no name, a dead link, and a link into a trap.
const shopPage = `<article data-sku="A1"><h2>Mug</h2><b>12.50</b><i>EUR</i></article>
<article data-sku="B2"><b>3.00</b><i>EUR</i></article>
<a href="/missing">x</a><a href="/a/a/a/a/a/a/a/a/a/a">x</a>`

// watched counts reads, and fails them on request.
type watched struct {
	table.Store
	reads  atomic.Int64
	broken atomic.Bool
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
	return w.Store.Scan(ctx, name, prefix, after)
}

// fixture is a crawl in memory, and its page.
type fixture struct {
	*state.State
	t      *testing.T
	tables *watched
	server *Server
}

// newFixture serves home as the only page of the crawl's site.
func newFixture(t *testing.T, home string, every time.Duration) *fixture {
	t.Helper()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, home)
	}))
	t.Cleanup(site.Close)
	c, err := new(crawlfile.Loader).Parse("shop.yaml", []byte(strings.Replace(shopFile, "SITE", site.URL, 1)))
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, tables: &watched{Store: memory.New()}}
	f.State = state.New(c, state.Ports{Tables: f.tables, Region: regions.Local, Replicas: 1, Secrets: secrets.Env{}})
	open := func(context.Context) (State, error) { return State{State: f.State}, nil }
	f.server = New(Config{Open: open, Name: c.Name, Where: "memory", Start: "trawl run shop.yaml", Every: every})
	return f
}

func (f *fixture) run() {
	f.t.Helper()
	w, err := worker.New(f.State, worker.Options{})
	if err == nil {
		_, err = w.Run(f.t.Context())
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

// sighting is a page's word on a product on a day in 2020. No fields means that it is gone.
type sighting struct {
	shard, day      int
	id, url, fields string
}

func (f *fixture) merge(sightings ...sighting) {
	f.t.Helper()
	for _, s := range sightings {
		seen := records.Sighting{Ref: records.Ref{Type: "product", ID: s.id, Checksum: s.fields}}
		if s.fields == "" {
			seen.Kind = records.Vanished
		} else if err := json.Unmarshal([]byte(s.fields), &seen.Fields); err != nil {
			f.t.Fatal(err)
		}
		at := stamp.Of(time.Date(2020, 1, s.day, 0, 0, 0, 0, time.UTC))
		page := &records.Observation{Requested: s.url, URL: s.url, At: at, Sightings: []records.Sighting{seen}}
		if _, err := f.Records.Merge(f.t.Context(), &f.Crawl.Shards[s.shard], []*records.Observation{page}); err != nil {
			f.t.Fatal(err)
		}
	}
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
