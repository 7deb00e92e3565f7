package compat

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// An edition is what the site shows on one day. The fixtures hold what a release
// read from the first three, so those must never change.
type edition int

const (
	firstDay edition = iota + 1
	// On secondDay A1 and L1 cost less, A4 is gone, A5 appears but fails, and the first day's login ends.
	secondDay
	// On thirdDay the listing renames A1. Only the messages in flight have seen it.
	thirdDay
	// On today A2 and L2 cost less, the listing renames A3, and A5 answers.
	today
)

// site serves shop.example and lamps.example as the crawls' proxy, so that the
// stored URLs hold no port. Visitors who ask for German must log in.
type site struct {
	url string

	mu      sync.Mutex
	edition edition
	visits  []visit
}

// visit is one request and the status of its answer.
type visit struct {
	geo, method, uri string
	status           int
}

func newSite(t *testing.T, e edition) *site {
	s := &site{edition: e}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) publish(e edition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.edition = e
}

// takeVisits returns the requests since the last call, other than those for robots.txt.
func (s *site) takeVisits() []visit {
	s.mu.Lock()
	defer s.mu.Unlock()
	visits := s.visits
	s.visits = nil
	return slices.DeleteFunc(visits, func(v visit) bool { return v.uri == "/robots.txt" })
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	geo := "us"
	if strings.HasPrefix(r.Header.Get("Accept-Language"), "de") {
		geo = "de"
	}
	answer := httptest.NewRecorder()
	s.edition.answer(answer, r, geo)
	s.visits = append(s.visits, visit{geo, r.Method, r.URL.RequestURI(), answer.Code})
	for name, values := range answer.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // A crawler that has gone needs no answer.
}

const loginForm = `<!doctype html><form id="login" method="post" action="/login"><input name="user"><input name="pass" type="password"></form>`

func (e edition) answer(w http.ResponseWriter, r *http.Request, geo string) {
	session := &http.Cookie{Name: "session", Value: fmt.Sprintf("session-of-day-%d", min(e, secondDay)), Path: "/", HttpOnly: true}
	name := path.Base(r.URL.Path)
	switch p := r.URL.Path; {
	case p == "/robots.txt":
		fmt.Fprint(w, "User-agent: *\nDisallow: /private\n")
	case p == "/sitemap.xml":
		serve(w, r, `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://shop.example/about</loc></url></urlset>`)
	case p == "/login" && r.PostFormValue("user") == "ann" && r.PostFormValue("pass") == "not-a-real-password":
		http.SetCookie(w, session)
		fmt.Fprint(w, "<!doctype html><p>Welcome")
	case p == "/login", geo == "de" && !strings.Contains(r.Header.Get("Cookie"), session.Value):
		fmt.Fprint(w, loginForm)
	case p == "/list":
		serve(w, r, e.listing())
	case p == "/api/reviews":
		e.reviews(w, r)
	case p == "/old":
		http.Redirect(w, r, "/about", http.StatusMovedPermanently)
	case p == "/about", p == "/search":
		serve(w, r, "<!doctype html><title>Mugs</title>")
	case strings.HasPrefix(p, "/deep/"):
		serve(w, r, `<!doctype html><a class="more" href="`+p+`/on">On</a>`)
	case name == "A4" && e >= secondDay:
		http.NotFound(w, r)
	case name == "A5" && e < today:
		http.Error(w, "try again", http.StatusInternalServerError)
	case strings.HasPrefix(p, "/p/"):
		serve(w, r, e.product(name, geo))
	case strings.HasPrefix(p, "/lamp/"):
		serve(w, r, e.lamp(name))
	default:
		http.NotFound(w, r)
	}
}

// serve gives A3, which never changes, a Last-Modified, and every other page an ETag.
func serve(w http.ResponseWriter, r *http.Request, body string) {
	var modified time.Time
	if r.URL.Path == "/p/A3" {
		modified = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else {
		sum := sha256.Sum256([]byte(body))
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum[:4]))
	}
	http.ServeContent(w, r, "", modified, strings.NewReader(body))
}

func (e edition) listing() string {
	skus := []string{"A1", "A2", "A3", "A5"}
	if e == firstDay {
		skus[3] = "A4"
	}
	page := `<!doctype html><a class="more" href="/old">Old</a><a class="more" href="/private">Staff</a><a class="more" href="/deep/1">More</a><ul>`
	for _, sku := range skus {
		label := "Mug " + sku
		if sku == "A1" && e >= thirdDay {
			label = "Tall mug"
		}
		if sku == "A3" && e == today {
			label = "Große Tasse"
		}
		page += fmt.Sprintf(`<li class="item" data-sku="%s"><a href="/p/%[1]s">%s</a><i class="shelf">top</i>`, sku, label)
	}
	return page
}

// price ends in a zero, which DynamoDB drops from a number and trawl must keep.
func (e edition) price(sku string) string {
	if (sku == "A1" || sku == "L1") && e >= secondDay || (sku == "A2" || sku == "L2") && e == today {
		return "9.90"
	}
	return "12.50"
}

func (e edition) product(sku, geo string) string {
	price, stock := e.price(sku), "7"
	if geo == "de" {
		price = strings.ReplaceAll(price, ".", ",")
	}
	if sku == "A3" {
		stock = "plenty"
	}
	return fmt.Sprintf(`<!doctype html><b class="sku">%s</b><p class="price">%s</p><p class="stock">%s</p>`+
		`<i class="tag">blue</i><i class="tag">tall</i><p class="maker">Acme</p>`, sku, price, stock)
}

func (e edition) lamp(sku string) string {
	return fmt.Sprintf(`<!doctype html><title>Lamp %s</title><script type="application/ld+json">{"@context": "https://schema.org",
"@type": "Product", "sku": "%[1]s", "name": "Lamp %[1]s", "brand": {"@type": "Brand", "name": "Acme"}, "offers": {"@type": "Offer",
"price": "%s", "priceCurrency": "USD", "availability": "https://schema.org/InStock"}}</script><h1>Lamp %[1]s</h1><p>$%[2]s</p>`, sku, e.price(sku))
}

// reviews is a chain of three pages, whose cursors differ on each day.
func (e edition) reviews(w http.ResponseWriter, r *http.Request) {
	var day, page int
	if _, err := fmt.Sscanf(cmp.Or(r.URL.Query().Get("cursor"), fmt.Sprintf("day%d-1", e)), "day%d-%d", &day, &page); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	next := fmt.Sprintf(`"day%d-%d"`, day, page+1)
	if page == 3 {
		next = "null"
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"reviews": [{"id": "R#%d", "stars": %[1]d}], "next": %s}`, page, next)
}
