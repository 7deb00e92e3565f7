package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"

	"trawl/bench/internal/site"
	"trawl/internal/testing/emulator"
)

const unlimited = "politeness: {rate: unlimited, concurrency: 16}"

func serveSite(flags *flag.FlagSet) func(*bench) {
	hosts := positiveFlag(flags, "hosts", 1, "hosts, each on a loopback port")
	pages := positiveFlag(flags, "pages", 30_000, "pages on each host")
	unlinked := flags.Int("unlinked", 0, "further pages that no page links to")
	listings := flags.Int("listings", 0, "further pages that each list 40 products")
	latency := flags.Duration("latency", 0, "the wait before each answer")
	port := flags.Int("control", 0, "the loopback port that serves /hosts and /log")
	return func(b *bench) {
		s, err := site.Start(site.Config{Hosts: *hosts, Pages: *pages, Unlinked: *unlinked, Listings: *listings, Latency: *latency})
		b.must(err)
		b.Cleanup(s.Close)
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(*port))
		b.must(err)
		b.Cleanup(func() { _ = listener.Close() })
		go func() { _ = http.Serve(listener, s.Control()) }() // It ends with its listener.
		fmt.Print(site.CrawlFile("bench", site.Seeds(s.URLs, 0, 1), unlimited))
		b.say("serving %s until Ctrl-C; requests are listed at http://%s/log", s.URLs[0]+site.Path(0), listener.Addr())
		<-b.ctx.Done()
	}
}

// shop is the site in a process of its own, so that its CPU time is not counted as a crawler's.
type shop struct {
	site.Config
	b       *bench
	control string
	urls    []string
}

func (b *bench) shop(config site.Config) *shop {
	self, err := os.Executable()
	b.must(err)
	s := &shop{Config: config, b: b}
	s.control = "http://" + emulator.Serve(b, func(port string) *exec.Cmd {
		return exec.Command(self, "site", "-control", port, "-hosts", strconv.Itoa(config.Hosts), "-pages", strconv.Itoa(config.Pages),
			"-unlinked", strconv.Itoa(config.Unlinked), "-listings", strconv.Itoa(config.Listings), "-latency", config.Latency.String())
	})
	s.ask(http.MethodGet, "/hosts", &s.urls)
	return s
}

func (s *shop) ask(method, path string, answer any) {
	request, err := http.NewRequestWithContext(s.b.ctx, method, s.control+path, nil)
	s.b.must(err)
	response, err := http.DefaultClient.Do(request)
	s.b.must(err)
	defer response.Body.Close()
	s.b.must(json.NewDecoder(response.Body).Decode(answer))
}

// seeds is the first page of each host.
func (s *shop) seeds() []string { return site.Seeds(s.urls, 0, 1) }

// takeLogs returns what each host was asked since the last call.
func (s *shop) takeLogs() (logs []site.Log) {
	s.ask(http.MethodDelete, "/log", &logs)
	return logs
}

// served counts the pages answered since the last takeLogs.
func (s *shop) served() (whole, unchanged int) {
	var logs []site.Log
	s.ask(http.MethodGet, "/log", &logs)
	for _, log := range logs {
		whole, unchanged = whole+log.Whole, unchanged+log.Unchanged
	}
	return whole, unchanged
}

// check fails unless a file has the record of each host's first pages, and no other.
func (s *shop) check(crawler, path string, pages int) {
	file, err := os.Open(path)
	s.b.must(err)
	defer file.Close()
	// Colly now and then visits a page twice, because it checks and marks a URL in two steps. Its count of downloads shows it.
	if err := site.Check(file, s.Hosts, pages); err != nil && (crawler != "Colly" || !errors.Is(err, site.ErrRepeated)) {
		s.b.Fatalf("%s: %w", crawler, err)
	}
}
