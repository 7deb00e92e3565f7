// Package site is the shop that the benchmarks crawl. A page depends on its host
// and number alone, so every record can be checked without keeping any.
package site

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Config is the size of the site.
type Config struct {
	// Hosts each have a loopback port, and Pages pages that can be reached from page 0.
	Hosts, Pages int
	// Unlinked is the number of further pages on each host, to which no page links.
	Unlinked int
	Latency  time.Duration
	// Listings is the number of pages on each host that list ListingSize products. No page links to them.
	Listings int
}

// Log is what one host was asked.
type Log struct {
	// Whole and Unchanged count the pages answered with 200 and with 304.
	Whole, Unchanged int
	// Arrivals has every request, robots.txt included, as the time since the site started.
	Arrivals []time.Duration
}

// Site is running until Close.
type Site struct {
	// URLs has each host's origin.
	URLs []string

	config  Config
	parts   *parts
	began   time.Time
	buffers sync.Pool
	servers []*http.Server

	mu   sync.Mutex
	logs []Log
}

// Start listens for every host.
func Start(config Config) (*Site, error) {
	s := &Site{config: config, parts: newParts(config.Pages), began: time.Now(), logs: make([]Log, config.Hosts)}
	s.buffers.New = func() any { return new([]byte) }
	for host := range config.Hosts {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("listen for host %d of %d: %w", host+1, config.Hosts, err)
		}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(host, w, r) })}
		s.servers, s.URLs = append(s.servers, server), append(s.URLs, "http://"+listener.Addr().String())
		go func() { _ = server.Serve(listener) }() // It ends with Close.
	}
	return s, nil
}

// Close stops every host.
func (s *Site) Close() {
	for _, server := range s.servers {
		_ = server.Close()
	}
}

func (s *Site) serve(host int, w http.ResponseWriter, r *http.Request) {
	if number, ok := strings.CutPrefix(r.URL.Path, listingPrefix); ok {
		s.serveListing(host, number, w, r)
		return
	}
	page, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, pathPrefix))
	exists := err == nil && page >= 0 && page < s.config.Pages+s.config.Unlinked
	tag := `"` + strconv.Itoa(page) + `"`
	unchanged := exists && r.Header.Get("If-None-Match") == tag
	s.note(host, exists, unchanged)
	time.Sleep(s.config.Latency)

	switch {
	case r.URL.Path == "/robots.txt":
		_, _ = w.Write([]byte("User-agent: *\nDisallow: /cart\n"))
	case !exists:
		http.NotFound(w, r)
	case unchanged:
		w.Header().Set("ETag", tag)
		w.WriteHeader(http.StatusNotModified)
	default:
		buffer := s.buffers.Get().(*[]byte)
		defer s.buffers.Put(buffer)
		*buffer = s.parts.render((*buffer)[:0], host, page)
		w.Header().Set("ETag", tag)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(*buffer)))
		_, _ = w.Write(*buffer) // A client that has gone needs no answer.
	}
}

func (s *Site) note(host int, exists, unchanged bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := &s.logs[host]
	log.Arrivals = append(log.Arrivals, time.Since(s.began))
	if unchanged {
		log.Unchanged++
	} else if exists {
		log.Whole++
	}
}

// Control answers another process in JSON: GET /hosts with the URLs, GET /log
// with each host's Log, and DELETE /log with the same, which it then forgets.
func (s *Site) Control() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /hosts", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(s.URLs) })
	mux.HandleFunc("/log", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		_ = json.NewEncoder(w).Encode(s.logs)
		if r.Method == http.MethodDelete {
			clear(s.logs)
		}
	})
	return mux
}

// CrawlFile crawls the site from the seeds. Settings are further lines of YAML.
func CrawlFile(name string, seeds []string, settings ...string) string {
	return "name: " + name + "\nseeds:\n  - " + strings.Join(seeds, "\n  - ") + "\n" + strings.Join(settings, "\n") + `
records:
  - type: product
    id: sku
    fields:
      sku: {css: .product .sku}
      name: {css: .product h1}
      price: {css: .product .price, type: decimal}
`
}

// Seeds lists the pages from first up to, and not including, end on each host.
func Seeds(hosts []string, first, end int) []string {
	var seeds []string
	for _, host := range hosts {
		for page := first; page < end; page++ {
			seeds = append(seeds, host+Path(page))
		}
	}
	return seeds
}
