package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"trawl/shared"
)

func delivery(flags *flag.FlagSet) func(*bench) {
	local := positiveFlag(flags, "local", 20, "changes to time under `run --watch`")
	deployed := positiveFlag(flags, "deployed", 15, "changes to time through the functions, ten seconds apart")
	return func(b *bench) {
		trawl := b.trawlBinary()
		var onLaptop, onLambda []time.Duration
		b.must(withBench(b.ctx, func(b *bench) {
			t := b.newTicker()
			c := b.crawl(trawl, t.crawlFile("1300ms"))
			watch := c.command("run", c.file, "--watch")
			b.must(watch.Start())
			b.Cleanup(func() { _, _ = watch.Process.Kill(), watch.Wait() })
			onLaptop = t.await(*local)
		}))
		binaries := map[string]string{}
		for _, name := range append(functionNames(), "deliver") {
			binaries[name] = b.buildFunction(name)
		}
		t := b.newTicker()
		d := b.deploy(b.crawl(trawl, t.crawlFile("10s")), binaries)
		d.region.Pump()
		d.region.Schedule(time.Minute)
		onLambda = t.await(*deployed)
		b.must(d.region.Err())

		heading("Delivery")
		note("The time runs from the site's answer with a new price to the webhook's receipt of the event. The functions tick each minute.")
		targets()
		judgeLatency("Under `run --watch`", onLaptop, 5*time.Second)
		judgeLatency("Through the functions", onLambda, 2*time.Minute)
		raw, zipped := b.armSize("deliver")
		reported("deliver for arm64", fmt.Sprintf("%.1f MB, and %.1f MB zipped", raw, zipped))
	}
}

func judgeLatency(where string, took []time.Duration, limit time.Duration) {
	figure := fmt.Sprintf("median %s, longest %s of %d", seconds(median(took)), seconds(slices.Max(took)), len(took))
	judged(where, figure, fmt.Sprintf("within %.0f s", limit.Seconds()), slices.Max(took) <= limit)
}

// ticker is a page whose price is the time of its answer, in milliseconds, and a webhook that notes how old each price is.
type ticker struct {
	b   *bench
	url string

	mu   sync.Mutex
	ages []time.Duration
}

func (b *bench) newTicker() *ticker {
	t, routes := &ticker{b: b}, http.NewServeMux()
	routes.HandleFunc("GET /p", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>Clock</title><b>%d</b>", time.Now().UnixMilli())
	})
	routes.HandleFunc("POST /hook", t.receive)
	server := httptest.NewServer(routes)
	b.Cleanup(server.Close)
	t.url = server.URL
	return t
}

func (t *ticker) crawlFile(revisit string) string {
	return fmt.Sprintf("name: ticker\nseeds: [%s/p]\nrevisit: %s\n%s\n%s\n", t.url, revisit, unlimited, onLoopback) +
		"records: [{type: product, fields: {price: {css: b, type: integer}}}]\n" +
		fmt.Sprintf("outputs: [{name: hook, webhook: '%s/hook'}]\n", t.url)
}

func (t *ticker) receive(w http.ResponseWriter, r *http.Request) {
	var body struct{ Events []shared.Event }
	err := json.NewDecoder(r.Body).Decode(&body)
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := 0; i < len(body.Events) && err == nil; i++ {
		var served int64
		err = json.Unmarshal(body.Events[i].Changes["price"].New, &served)
		t.ages = append(t.ages, time.Since(time.UnixMilli(served)))
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// await returns the ages of all the events so far, once there are n.
func (t *ticker) await(n int) (ages []time.Duration) {
	t.b.say("timing %d changes", n)
	t.b.await("the webhook to get the changes", 5*time.Minute+time.Duration(n)*time.Minute, func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		ages = slices.Clone(t.ages)
		return len(ages) >= n
	})
	return ages
}
