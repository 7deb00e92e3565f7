// Package ui serves a read-only page about a crawl. Each view has a URL, a file here and a template
// in assets. All is rendered here, charts included; the page's script only fetches it again.
package ui

import (
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"time"

	"trawl/internal/state"
)

//go:embed assets
var assets embed.FS

// policy allows the page's own files and nothing inline, in case escaping ever fails.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config says what to show.
type Config struct {
	// Open returns the crawl's state as it is now, which may be empty. It is called
	// before each reading, by one goroutine at a time.
	Open func(context.Context) (State, error)
	// Every is how long a reading is used, and so how often the page refreshes.
	Every time.Duration
	// Billed is set when reads cost money, so that searches are kept short and are seldom repeated.
	Billed bool
}

// State is an open crawl.
type State struct {
	*state.State
	// Where is the place of the state, and Start the command that starts the crawl.
	Where, Start string
	// NoWorker is set when it is certain that nothing works on the crawl.
	NoWorker bool
}

// Server is the page's handler.
type Server struct {
	config    Config
	templates *template.Template
	views     map[string]view
	snapshots cache[*snapshot]
}

// New returns a handler that reads nothing until it is asked.
func New(config Config) *Server {
	templates := template.New("page.html").Funcs(templateFunctions())
	return &Server{config: config, templates: template.Must(templates.ParseFS(assets, "assets/*.html")), views: views()}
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
	v, isView := s.viewAt(r.URL)
	switch {
	// A site can point its own name at 127.0.0.1, and would then read the page as
	// its own. Any port will do, since a tunnel may change it.
	case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "trawl ui answers only as localhost or a loopback address; open the URL that it printed", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "trawl ui is read-only", http.StatusMethodNotAllowed)
	case isView && path.Ext(r.URL.Path) == csvSuffix:
		s.serveCSV(w, r, v)
	case isView:
		s.servePage(w, r, v)
	case assetType(r.URL.Path) != "":
		header.Set("Content-Type", assetType(r.URL.Path))
		http.ServeFileFS(w, r, assets, "assets"+r.URL.Path)
	default:
		http.NotFound(w, r)
	}
}

// viewAt returns the view that a URL shows or downloads.
func (s *Server) viewAt(u *url.URL) (view, bool) {
	name, download := strings.CutSuffix(strings.TrimPrefix(u.Path, "/"), csvSuffix)
	switch {
	case u.Path == "/" && u.Query().Get("id") != "":
		// This is where version 0.1.0 showed a record.
		name = "record"
	case u.Path == "/":
		name = "changes"
	}
	v, ok := s.views[name]
	return v, ok && (!download || v.csv != nil)
}

// assetType returns the media type of a path that may be one of the page's files, or nothing for any other.
// It does not ask the system, whose table may be wrong on Windows.
func assetType(file string) string {
	if path.Dir(file) != "/" {
		return ""
	}
	return map[string]string{
		".css": "text/css; charset=utf-8",
		".js":  "text/javascript; charset=utf-8",
		".svg": "image/svg+xml",
	}[path.Ext(file)]
}
