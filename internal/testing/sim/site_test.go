package sim

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"trawl/internal/stage/fetch"
	"trawl/internal/web/download"
)

// page is one URL of the simulated web. All but a redirect sell one product.
type page struct {
	host, path, sku string
	links           []*page
	// version is part of the price, so that a record shows which one it holds.
	version int
	// flaky is how many of each geo's first requests fail, with a status or by timing out.
	flaky, failWith int
	missing, poison bool
	movedTo         *page

	requests map[string]int
	// lastAsked is when each geo last asked for it.
	lastAsked map[string]time.Time
}

func (p *page) url() string { return "http://" + p.host + p.path }

func price(geo string, version int) string { return fmt.Sprintf("%s-%d", geo, version) }

type site struct {
	pages  []*page
	byURL  map[string]*page
	hosts  []string
	delays map[string]time.Duration
	// visits holds the times of each host's requests, by geo.
	visits map[string]map[string][]time.Time
}

func newSite() *site {
	return &site{byURL: map[string]*page{}, delays: map[string]time.Duration{}, visits: map[string]map[string][]time.Time{}}
}

func (s *site) add(host string) *page {
	n := strconv.Itoa(len(s.pages))
	p := &page{host: host, path: "/p/" + n, sku: "S" + n, requests: map[string]int{}, lastAsked: map[string]time.Time{}}
	s.pages, s.byURL[p.url()] = append(s.pages, p), p
	if s.visits[host] == nil {
		s.hosts, s.visits[host] = append(s.hosts, host), map[string][]time.Time{}
	}
	return p
}

// grow makes a random site in which every page is reachable from the first, many by one link only.
func (w *world) grow(hosts, pages int, poison bool) {
	s := newSite()
	sound := []*page{s.add("h0.test")}
	for len(s.pages) < pages {
		parent := sound[w.intN(min(len(sound), 1+len(sound)/2))]
		p := s.add(fmt.Sprintf("h%d.test", w.intN(hosts)))
		parent.links = append(parent.links, p)
		switch kind := w.intN(20); {
		case kind == 0:
			p.missing = true
		case kind == 1 && poison:
			p.poison, poison = true, false
		case kind == 2:
			p.movedTo = s.add(s.hosts[w.intN(len(s.hosts))])
			sound = append(sound, p.movedTo)
		case kind < 6:
			p.flaky, p.failWith = 1+w.intN(2), []int{0, 500, 503, 429}[w.intN(4)]
			fallthrough
		default:
			sound = append(sound, p)
		}
	}
	for range pages / 2 {
		from := sound[w.intN(len(sound))]
		from.links = append(from.links, s.pages[w.intN(len(s.pages))])
	}
	if w.chance(0.15) {
		s.delays[s.hosts[w.intN(len(s.hosts))]] = time.Duration([]int{3, 20, 100}[w.intN(3)]) * time.Second
	}
	w.site = s
}

// changePrices moves about one price in three.
func (w *world) changePrices() {
	w.trace("prices change")
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.site.pages {
		if w.random.IntN(3) == 0 {
			p.version++
		}
	}
}

func (p *process) client(string) (fetch.Client, error) { return p, nil }

// Do implements fetch.Client.
func (p *process) Do(_ context.Context, request download.Request) (*download.Response, error) {
	if p.dead() {
		return nil, errDead
	}
	w := p.region.world
	w.trace("%s GET %s %s", p.name, request.URL, request.Header.Get("X-Geo"))
	if w.script != nil {
		return p.serve(request)
	}
	response, poison := w.answer(request)
	took := w.between(5*time.Millisecond, 400*time.Millisecond)
	if response == nil {
		took = request.Timeout
	}
	if poison {
		p.crashed.Store(true)
		p.kill()
	}
	if !sleep(p.ctx, took) || p.dead() {
		return nil, errDead
	}
	if response == nil {
		return nil, &download.Error{Kind: download.Transient, Reason: "timeout"}
	}
	return response, nil
}

func (w *world) answer(request download.Request) (response *download.Response, poison bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s, geo, host := w.site, request.Header.Get("X-Geo"), request.URL.Host()
	s.visits[host][geo] = append(s.visits[host][geo], time.Now())
	response = &download.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}}
	p := s.byURL[request.URL.String()]
	if p == nil {
		response.Body = fmt.Appendf(nil, "User-agent: *\nCrawl-delay: %d\n", int(s.delays[host].Seconds()))
		return response, false
	}
	p.requests[geo]++
	p.lastAsked[geo] = time.Now()
	etag := strconv.Quote(price(geo, p.version))
	switch {
	case p.requests[geo] <= p.flaky && p.failWith == 0:
		return nil, false
	case p.requests[geo] <= p.flaky:
		response.Status = p.failWith
	case p.missing:
		response.Status = http.StatusNotFound
	case p.movedTo != nil:
		response.Status = http.StatusMovedPermanently
		response.Header.Set("Location", p.movedTo.url())
	case request.Header.Get("If-None-Match") == etag:
		response.Status = http.StatusNotModified
	default:
		var body strings.Builder
		fmt.Fprintf(&body, "<!doctype html><title>t</title><h1>%s</h1><p>%s</p>", p.sku, price(geo, p.version))
		for _, link := range p.links {
			fmt.Fprintf(&body, `<a href="%s">x</a>`, link.url())
		}
		response.Body = []byte(body.String())
		response.Header.Set("Etag", etag)
	}
	return response, p.poison
}
