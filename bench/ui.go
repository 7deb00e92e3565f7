package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// repricedPages of the range change every price on the second day, and deadPages answer 404.
	repricedPages, deadPages = 10, 300
	viewTarget, searchTarget = 300 * time.Millisecond, 2 * time.Second
	// askings is how often each view is timed.
	askings = 5
)

// question is one view of the page, with a text that a right answer has.
type question struct {
	name, path, want string
	target           time.Duration
}

func page(flags *flag.FlagSet) func(*bench) {
	records := positiveFlag(flags, "records", 1_000_000, "records in the state")
	serve := flags.Bool("serve", false, "leave the page up afterwards, until interrupted")
	return func(b *bench) {
		pages := max(1, *records/itemsPerPage)
		c, site := b.storeRange(pages)
		address := c.serveUI()
		heading("`trawl ui` on %d records", pages*itemsPerPage)
		note("Each view is read afresh %d times, in a process that starts with the first of them.", askings)
		columns("View", "Median", "Slowest", "Target", "")
		for _, q := range questions(site, pages*itemsPerPage-1) {
			b.timeView(address, q)
		}
		if *serve {
			b.say("%s shows %s", address, c.file)
			<-b.ctx.Done()
		}
	}
}

func questions(site string, last int) []question {
	search := func(text string) string { return "records?q=" + url.QueryEscape(text) }
	return []question{
		{"Changes", "?", "Largest moves of price", viewTarget},
		{"Changes of one kind and host", "?kind=new&host=127.0.0.1", "kind-new", viewTarget},
		{"Changes that nothing passes", "?host=other.example", "Latest changes", viewTarget},
		{"Records", "records?", "SKU-", viewTarget},
		{"One record", "record?id=" + rangeSKU(1), "price in EUR", viewTarget},
		{"Two versions", "diff?type=product&geo=default&pool=default&to=2&id=" + rangeSKU(1), "version 2", viewTarget},
		{"Trouble", "trouble?", "HTTP 404", viewTarget},
		{"The URLs of a reason", "urls?reason=HTTP+404", "/dead/", viewTarget},
		{"Why", "why?url=" + url.QueryEscape(site+"/dead/1"), "HTTP 404", viewTarget},
		{"Progress", "progress?", "Fill rates", viewTarget},
		{"Search for one name", search(strings.ToUpper(rangeName(last))), rangeSKU(last), searchTarget},
		{"Search that most records match", search("sku"), "records for", searchTarget},
		{"Search that finds nothing", search("price"), "No record has", searchTarget},
	}
}

func (b *bench) timeView(address string, q question) {
	var times []time.Duration
	var slowest time.Duration
	for n := range askings {
		began := time.Now()
		// The page keeps a reading for each URL, so each asking has its own.
		request, err := http.NewRequestWithContext(b.ctx, http.MethodGet, address+q.path+"&asking="+strconv.Itoa(n), nil)
		b.must(err)
		response, err := http.DefaultClient.Do(request)
		b.must(err)
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		b.must(err)
		took := time.Since(began)
		times, slowest = append(times, took), max(slowest, took)
		// A view may take a few askings to read far enough back.
		if response.StatusCode != http.StatusOK || n == askings-1 && !strings.Contains(string(body), q.want) {
			b.Fatalf("%s: status %d, or no %q in:\n%.3000s", q.name, response.StatusCode, q.want, body)
		}
	}
	verdict := "met"
	if slowest >= q.target {
		verdict = "**missed**"
	}
	millis := func(d time.Duration) string { return fmt.Sprintf("%d ms", d.Milliseconds()) }
	row(q.name, millis(median(times)), millis(slowest), "under "+millis(q.target), verdict)
}

// storeRange crawls a shop's range of products, and its first pages again after their prices have changed.
func (b *bench) storeRange(pages int) (c *crawl, site string) {
	var day atomic.Int64
	server := httptest.NewServer(productRange(&day))
	b.Cleanup(server.Close)
	var seeds []string
	for n := range pages {
		seeds = append(seeds, fmt.Sprintf("%s/range/%d", server.URL, n))
	}
	for n := range deadPages {
		seeds = append(seeds, fmt.Sprintf("%s/dead/%d", server.URL, n))
	}
	c = b.crawl(b.trawlBinary(), fmt.Sprintf(`name: range
seeds: [%s]
%s
records:
  - type: product
    match: '^/range/'
    each: {json: '$[*]'}
    id: sku
    fields:
      sku: {json: $.sku}
      name: {json: $.name}
      price: {json: $.price, type: decimal}
      currency: {json: $.currency}
      brand: {json: $.brand}
      availability: {json: $.availability}
`, strings.Join(seeds, ", "), unlimited))
	b.say("storing %d records", pages*itemsPerPage)
	c.run()
	day.Add(1)
	c.do(nil, "recrawl", "--match", `^/range/\d$`)
	c.run()
	return c, server.URL
}

func rangeSKU(n int) string { return fmt.Sprintf("SKU-%07d", n) }

func rangeName(n int) string {
	finishes := []string{"Alpine", "Harbour", "Café", "Salt & Stone", "Nordic", "Meadow", "Größe"}
	goods := []string{"Mug", "Kettle", "Reading Lamp", "Wool Blanket", "Armchair"}
	return fmt.Sprintf("%s %s no. %07d", finishes[n%len(finishes)], goods[n%len(goods)], n)
}

func productRange(day *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/range/"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		items := make([]map[string]string, itemsPerPage)
		for i := range items {
			n := page*itemsPerPage + i
			cents := 1000 + n*37%9000
			if page < repricedPages {
				cents += int(day.Load()) * (n*53%600*2 - 599)
			}
			items[i] = map[string]string{
				"sku": rangeSKU(n), "name": rangeName(n), "price": fmt.Sprintf("%d.%02d", cents/100, cents%100),
				"currency": "EUR", "brand": "Demo Goods", "availability": "InStock",
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(items) // It fails only if the crawler has hung up.
	}
}

// serveUI starts `trawl ui`, and returns its URL.
func (c *crawl) serveUI() string {
	ui := c.command("ui", c.file, "--port", "0")
	pipe, err := ui.StdoutPipe()
	c.b.must(err)
	c.b.must(ui.Start())
	c.b.Cleanup(func() { _, _ = ui.Process.Kill(), ui.Wait() })
	line, err := bufio.NewReader(pipe).ReadString('\n')
	c.b.must(err)
	return strings.TrimSpace(line)
}
