// Package ui serves one read-only page about a crawl. It is rendered here, charts
// included; the page's script only fetches it again.
package ui

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/shared"
)

//go:embed assets
var assets embed.FS

// policy allows the page's own files and nothing inline, in case escaping ever fails.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config says what to show.
type Config struct {
	// Open returns the crawl's state as it is now, which may be empty. It is called
	// before each read, by one goroutine at a time.
	Open func(context.Context) (State, error)
	// Name is the crawl's, and Where the place of its state.
	Name, Where string
	// Start is the command that starts the crawl.
	Start string
	// Every is how long a reading is used, and so how often the page refreshes.
	Every time.Duration
}

// State is an open crawl.
type State struct {
	*state.State
	// NoWorker is set when it is certain that nothing works on the crawl.
	NoWorker bool
}

// Server is the page's handler.
type Server struct {
	config Config
	page   *template.Template

	snapshots cache[*snapshot]
	examples  cache[[]example]
	versions  caches[[]shared.Record]
}

// New returns a handler that reads nothing until it is asked.
func New(config Config) *Server {
	page := template.New("page.html").Funcs(template.FuncMap{
		"count":   func(n int) string { return humanize.Comma(int64(n)) },
		"count64": humanize.Comma, "percent": percent, "clip": clip, "when": when,
	})
	return &Server{config: config, page: template.Must(page.ParseFS(assets, "assets/*.html"))}
}

// IsLoopback reports whether a host, without its port, can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-DNS-Prefetch-Control", "off")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	path := r.URL.Path
	switch {
	// A site can point its own name at 127.0.0.1, and would then read the page as
	// its own. Any port will do, since a tunnel may change it.
	case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "trawl ui answers only as localhost or a loopback address; open the URL that it printed", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "trawl ui is read-only", http.StatusMethodNotAllowed)
	case path == "/":
		s.servePage(w, r)
	case assetType(path) != "":
		header.Set("Content-Type", assetType(path))
		http.ServeFileFS(w, r, assets, "assets"+path)
	default:
		http.NotFound(w, r)
	}
}

// assetType returns the media type of one of the page's files, or nothing for any other path.
// It does not ask the system, whose table may be wrong on Windows.
func assetType(path string) string {
	return map[string]string{
		"/style.css":  "text/css; charset=utf-8",
		"/refresh.js": "text/javascript; charset=utf-8",
		"/icon.svg":   "image/svg+xml",
	}[path]
}

// view is what the template sees.
type view struct {
	Config
	// Trouble is why the last read failed. Overview is then the last good one, or nil.
	Trouble  string
	Overview *overview
	Lookup   lookup
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	v, status := view{Config: s.config}, http.StatusOK
	v.Lookup.Query = strings.TrimSpace(r.URL.Query().Get("id"))
	snap, err := s.snapshot(r.Context())
	if err != nil {
		v.Trouble, status = err.Error(), http.StatusServiceUnavailable
	}
	if snap != nil {
		v.Overview = newOverview(snap, stamp.Now())
		v.Lookup = s.lookUp(r.Context(), snap, v.Lookup.Query, r.URL.Query().Get("field"))
	}
	var body bytes.Buffer
	if err := s.page.Execute(&body, v); err != nil {
		http.Error(w, "render the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // The tab may have been closed.
}
