package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/testing/emulator"
	"trawl/shared"
)

const (
	// The catalogue is a JSON API, so that a million records take few requests.
	itemsPerPage = 2000
	// moved is how many prices of its first page change on each day.
	moved = 100
)

func changeFeed(flags *flag.FlagSet) func(*bench) {
	records := positiveFlag(flags, "records", 1_000_000, "records among which 100 change")
	pages := positiveFlag(flags, "pages", 1500, "pages of the crawl whose writes are counted")
	return func(b *bench) {
		binary := b.trawlBinary()
		r := biller{b, binary, emulator.NewWire(b, emulator.Dynalite(b))}
		first, again := r.feedUnits(*pages)
		read, latency := b.readChanges(binary, *records)

		heading("The change feed")
		targets()
		atMost("Write units a new page", first, 0.2)
		atMost("Write units an unchanged revisit", again, 0)
		judged(fmt.Sprintf("`changes` for %d of %d records", moved, *records), seconds(read), "under 1 s", read < time.Second)
		judged("From the request to `changes --follow`", seconds(latency), "under 2 s", latency < 2*time.Second)
	}
}

// feedUnits returns the feed's write units a page. With no version replaced, it is alone in the history table.
func (r biller) feedUnits(pages int) (first, again float64) {
	each := func(b bill) float64 {
		return float64(b.byTable[table.History.Physical("trawl")].Writes) / float64(pages)
	}
	newPages, revisits := r.revisits(pages)
	return each(newPages), each(revisits)
}

// readChanges times `changes` on the second day of a catalogue, and `changes --follow` on the third.
func (b *bench) readChanges(binary string, records int) (read, latency time.Duration) {
	var day atomic.Int64
	server := httptest.NewServer(catalogue(&day))
	b.Cleanup(server.Close)
	var seeds []string
	for page := range max(1, records/itemsPerPage) {
		seeds = append(seeds, fmt.Sprintf("%s/%d", server.URL, page))
	}
	c := b.crawl(binary, fmt.Sprintf("name: feed\nseeds: [%s]\n%s\n%s\n", strings.Join(seeds, ", "), unlimited,
		"records: [{type: product, each: {json: '$[*]'}, id: sku, fields: {sku: {json: $.sku}, price: {json: $.price, type: integer}}}]"))
	nextDay := func() {
		day.Add(1)
		c.do(nil, "recrawl", "--match", "^/0$")
		c.run()
	}
	b.say("storing %d records", records)
	c.run()
	var last lastLine
	c.do(&last, "changes", "--json")
	nextDay()
	// A change can be read a moment after it is stored, and that wait is the other figure.
	time.Sleep(time.Second)
	var out bytes.Buffer
	read = c.do(&out, "changes", "--json", "--after", b.event(last.line).Cursor).wall
	lines := bytes.Split(bytes.TrimSpace(out.Bytes()), []byte("\n"))
	if change := b.event(lines[0]).Changes["price"]; len(lines) != moved || string(change.Old) != "100" || string(change.New) != "101" {
		b.Fatalf("got %d events, and wanted %d; the first is %s", len(lines), moved, lines[0])
	}

	follower := c.command("changes", c.file, "--json", "--follow", "--after", b.event(lines[moved-1]).Cursor)
	pipe, err := follower.StdoutPipe()
	b.must(err)
	b.must(follower.Start())
	b.Cleanup(func() { _, _ = follower.Process.Kill(), follower.Wait() })
	nextDay()
	line, err := bufio.NewReader(pipe).ReadBytes('\n')
	b.must(err)
	requested, err := time.Parse(shared.TimeLayout, b.event(line).Record.LastChanged)
	b.must(err)
	return read, time.Since(requested)
}

func catalogue(day *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		items := make([]map[string]any, itemsPerPage)
		for i := range items {
			items[i] = map[string]any{"sku": fmt.Sprintf("SKU-%d-%d", page, i), "price": 100}
			if page == 0 && i < moved {
				items[i]["price"] = 100 + day.Load()
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(items) // It fails only if the crawler has hung up.
	}
}

func (b *bench) event(line []byte) (e shared.Event) {
	b.must(json.Unmarshal(line, &e))
	return e
}

// lastLine keeps the last line of what is written to it.
type lastLine struct{ line []byte }

func (l *lastLine) Write(data []byte) (int, error) {
	l.line = append(l.line, data...)
	l.line = l.line[bytes.LastIndexByte(bytes.TrimSuffix(l.line, []byte("\n")), '\n')+1:]
	return len(data), nil
}
