package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// catalogFormat is one way to write a product feed. Item takes a number, a text and cents, and field a name.
type catalogFormat struct {
	name, head, item, between, tail string
	each, field                     string
}

func catalogFormats() []catalogFormat {
	const object = `{"id":"S%[1]d","title":"Shoe %[1]d","description":"%[2]s","link":"https://shop.example/p/%[1]d","cents":%[3]d,"availability":"in stock","brand":"Acme"}`
	const entry = "<item><g:id>S%[1]d</g:id><g:title>Shoe %[1]d</g:title><g:description><![CDATA[%[2]s]]></g:description>" +
		"<g:link>https://shop.example/p/%[1]d</g:link><g:cents>%[3]d</g:cents><g:availability>in stock</g:availability><g:brand>Acme</g:brand></item>\n"
	return []catalogFormat{
		{
			name: "csv", head: "id,title,description,link,cents,availability,brand\r\n", each: "{csv: true}", field: "column: %s",
			item: "S%[1]d,Shoe %[1]d,\"%[2]s\",https://shop.example/p/%[1]d,%[3]d,in stock,Acme\r\n",
		},
		{name: "ndjson", item: object + "\n", each: "{json: '$[*]'}", field: "json: $.%s"},
		{name: "json", head: `{"products":[`, item: object, between: ",", tail: "]}", each: "{json: '$.products[*]'}", field: "json: $.%s"},
		{
			name: "xml", head: `<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Acme</title>`, item: entry, tail: "</channel></rss>",
			each: "item", field: `css: 'g\:%s'`,
		},
	}
}

func catalogCents(item int) int { return 101 + item%9000*10 }

// write returns the feed as a gzip file, and its size before that. The descriptions compress about as well as prose.
func (f catalogFormat) write(items, words int) (packed []byte, size int) {
	var file bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed) // The level is valid.
	put := func(text string) {
		size += len(text)
		_, _ = io.WriteString(zipped, text) // A buffer takes every write.
	}
	random := rand.New(rand.NewPCG(1, 1))
	put(f.head)
	for i := range items {
		if i > 0 {
			put(f.between)
		}
		var text strings.Builder
		for range words {
			fmt.Fprintf(&text, "word%d ", random.IntN(500))
		}
		put(fmt.Sprintf(f.item, i, text.String(), catalogCents(i)))
	}
	put(f.tail)
	_ = zipped.Close()
	return file.Bytes(), size
}

func (f catalogFormat) crawlFile(address string) string {
	text := fmt.Sprintf("name: catalog\nseeds: [%s/feed.%s.gz]\nfollow: []\nlimits: {body: 300MB, timeout: 60s}\n%s\nrecords:\n"+
		"- type: product\n  each: %s\n  id: id\n  unlisted: gone\n  fields:\n    price: {expr: cents / 100}\n", address, f.name, onLoopback, f.each)
	for _, name := range []string{"id", "title", "description", "link", "availability", "brand"} {
		text += fmt.Sprintf("    %s: {"+f.field+"}\n", name, name)
	}
	return text + fmt.Sprintf("    cents: {"+f.field+", type: integer, keep: false}\n", "cents")
}

func catalog(flags *flag.FlagSet) func(*bench) {
	items := positiveFlag(flags, "items", 200_000, "items of the feed")
	words := positiveFlag(flags, "words", 20, "words in each item's description")
	only := flags.String("format", "", "only csv, ndjson, json or xml")
	functions := flags.Bool("functions", false, "store it through the functions, which takes the emulators many minutes")
	return func(b *bench) {
		binary := b.trawlBinary()
		heading("A gzipped product feed of %d items", *items)
		if *functions {
			columns("Format", "Unpacked", "Stored in", "fetch's peak memory", "store's peak memory", "Longest invocation of either")
		} else {
			columns("Format", "Unpacked", "run", "CPU", "Peak memory", "Revisit", "Peak memory")
		}
		for _, format := range catalogFormats() {
			if *only == "" || *only == format.name {
				b.must(withBench(b.ctx, func(b *bench) { b.storeCatalog(binary, format, *items, *words, *functions) }))
			}
		}
	}
}

func (b *bench) storeCatalog(binary string, format catalogFormat, items, words int, functions bool) {
	packed, size := format.write(items, words)
	var downloads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			return
		}
		downloads.Add(1)
		w.Header().Set("Content-Type", "application/gzip")
		_, _ = w.Write(packed)
	}))
	b.Cleanup(server.Close)
	c, unpacked, visits := b.crawl(binary, format.crawlFile(server.URL)), megabytes(float64(size)/1e6), int64(1)
	if functions {
		row(append([]string{format.name, unpacked}, b.catalogThroughFunctions(c)...)...)
	} else {
		first := c.run()
		c.do(nil, "recrawl")
		again := c.run()
		visits++
		row(format.name, unpacked, seconds(first.wall), seconds(first.cpu), megabytes(first.peakMB), seconds(again.wall), megabytes(again.peakMB))
	}
	if downloads.Load() != visits {
		b.Fatalf("%d visits took %d downloads", visits, downloads.Load())
	}
	c.checkCatalog(items)
}

func (b *bench) catalogThroughFunctions(c *crawl) []string {
	binaries := map[string]string{}
	for _, name := range functionNames() {
		binaries[name] = b.buildFunction(name)
	}
	d, began := b.deploy(c, binaries), time.Now()
	d.region.Pump()
	d.region.Schedule(time.Minute)
	b.await("the functions to store the feed", 2*time.Hour, func() bool {
		b.must(d.region.Err())
		time.Sleep(2 * time.Second) // Running `status` takes CPU from the crawl.
		counted, _ := d.status()
		return counted.Pages.Done == 1
	})
	var longest time.Duration
	for _, invocation := range d.region.Invocations() {
		if invocation.Function != deployedName("claim") {
			longest = max(longest, invocation.Took)
		}
	}
	return []string{seconds(time.Since(began)), megabytes(d.peakMB("fetch")), megabytes(d.peakMB("store")), seconds(longest)}
}

// checkCatalog wants each item once, in its first version and with its exact price.
func (c *crawl) checkCatalog(items int) {
	path := filepath.Join(filepath.Dir(c.file), "records.jsonl")
	c.do(nil, "export", "-o", path)
	file, err := os.Open(path)
	c.b.must(err)
	defer file.Close()
	seen := map[int]bool{}
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var record struct {
			ID      string
			Version int
			Fields  struct{ Price json.Number }
		}
		var item int
		c.b.must(json.Unmarshal(lines.Bytes(), &record))
		_, err := fmt.Sscanf(record.ID, "S%d", &item)
		cents := catalogCents(item)
		if err != nil || seen[item] || record.Version != 1 || record.Fields.Price.String() != fmt.Sprintf("%d.%02d", cents/100, cents%100) {
			c.b.Fatalf("a wrong record: %s", lines.Bytes())
		}
		seen[item] = true
	}
	if len(seen) != items {
		c.b.Fatalf("%d records of %d items", len(seen), items)
	}
}
