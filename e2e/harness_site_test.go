package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// site is a scripted web server that logs its requests. It may be changed while it serves.
type site struct {
	// URL has no trailing slash.
	URL string

	mu     sync.Mutex
	routes map[string]http.HandlerFunc
	log    []request
}

type request struct {
	At     time.Time
	Method string
	// Target is the path and query as they were sent.
	Target string
	Header http.Header
	Body   string
}

// newSite answers 404 to everything at first.
func newSite(t *testing.T) *site {
	t.Helper()
	return newSiteAt(t, "127.0.0.1:0")
}

// newSiteAt listens on a loopback address. 127.0.0.2 and so on make other hosts.
func newSiteAt(t *testing.T, address string) *site {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	s := &site{routes: map[string]http.HandlerFunc{"*": http.NotFound, "/robots.txt": http.NotFound}}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s, ReadHeaderTimeout: patience}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	at := time.Now()
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	s.log = append(s.log, request{at, r.Method, r.RequestURI, r.Header.Clone(), string(body)})
	handler := s.routes["*"]
	for _, route := range []string{r.URL.Path, r.RequestURI} {
		if s.routes[route] != nil {
			handler = s.routes[route]
		}
	}
	s.mu.Unlock()
	handler(w, r)
}

// handle answers a path, or a path with its query, or "*": all the rest but robots.txt.
func (s *site) handle(route string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[route] = handler
}

// page serves HTML.
func (s *site) page(route, html string) { s.handle(route, reply(200, html)) }

// reply answers with a status, a body and pairs of header name and value. The type is HTML unless they say.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// linking is a page with a title and links.
func linking(title string, hrefs ...string) string {
	var html strings.Builder
	fmt.Fprintf(&html, "<!doctype html><title>%s</title>", title)
	for _, href := range hrefs {
		fmt.Fprintf(&html, `<a href="%s">link</a>`, href)
	}
	return html.String()
}

// tree serves n pages, /p/0 to /p/n-1, titled "Page 0" and so on. Each links to up
// to five more and back to the first.
func (s *site) tree(n int) {
	for i := range n {
		links := []string{"/p/0"}
		for child := 5*i + 1; child <= 5*i+5 && child < n; child++ {
			links = append(links, fmt.Sprint("/p/", child))
		}
		s.page(fmt.Sprint("/p/", i), linking(fmt.Sprint("Page ", i), links...))
	}
}

// requests returns the log so far, robots.txt included.
func (s *site) requests() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// asked returns the requests for one target.
func (s *site) asked(target string) []request {
	return slices.DeleteFunc(s.requests(), func(r request) bool { return r.Target != target })
}

// targets returns what was asked for but robots.txt, sorted, with any repeats.
func (s *site) targets() (list []string) {
	for _, r := range s.requests() {
		if r.Target != "/robots.txt" {
			list = append(list, r.Target)
		}
	}
	slices.Sort(list)
	return list
}

// served counts the requests so far.
func (s *site) served() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.log)
}

// forget empties the log.
func (s *site) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = nil
}
