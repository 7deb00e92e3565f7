package e2e

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// period is a revisit short enough to wait for.
const period = 200 * time.Millisecond

const boutiqueRules = `
	records:
	- type: product
	  match: '^/p/'
	  id: sku
	  fields: {sku: .sku, name: h1, price: {css: .price, type: decimal}}
	  gone_when: .sold
	`

// boutique is a shop whose pages carry ETags: a home page, and /p/0 to /p/n-1.
type boutique struct {
	*site
	notModified atomic.Int64
}

func newBoutique(t *testing.T, n int) *boutique {
	b := &boutique{site: newSite(t)}
	var links []string
	for i := range n {
		links = append(links, fmt.Sprint("/p/", i))
		b.sell(i, "10.50")
	}
	b.tagged("/", linking("Home", links...))
	return b
}

func boutiquePage(i int, price string) string {
	return fmt.Sprintf(`<title>Mug</title><h1>Mug %d</h1><i class=sku>S%d</i><b class=price>%s</b>`, i, i, price)
}

func (b *boutique) sell(i int, price string) { b.tagged(fmt.Sprint("/p/", i), boutiquePage(i, price)) }

func (b *boutique) tagged(route, body string, headers ...string) {
	b.handle(route, b.conditional(body, headers...))
}

func (b *boutique) conditional(body string, headers ...string) http.HandlerFunc {
	etag := fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(body)))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", etag)
		if r.Header.Get("If-None-Match") != etag {
			reply(200, body, headers...)(w, r)
			return
		}
		b.notModified.Add(1)
		w.WriteHeader(http.StatusNotModified)
	}
}

// project crawls the boutique; more continues the crawl file.
func (b *boutique) project(t *testing.T, more string) *project {
	p := newProject(t, "")
	b.edit(p, more)
	return p
}

func (b *boutique) edit(p *project, more string) { p.crawl("seeds: [%s/]\n%s", b.URL, more) }

// nextDay lets every revisit fall due, and starts the log afresh.
func (b *boutique) nextDay() {
	time.Sleep(period + 10*time.Millisecond)
	b.forget()
	b.notModified.Store(0)
}

// eachStore runs a test on local state and on DynamoDB. The test hands its project to place.
func eachStore(t *testing.T, test func(t *testing.T, place func(*project) *project)) {
	t.Parallel()
	for name, place := range map[string]func(*project) *project{"local": func(p *project) *project { return p }, "aws": (*project).onAWS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, place)
		})
	}
}

// watched describes the records by ID: the version, one field, and whether it is
// gone. With revisits this short, live and stale depend on the machine's speed.
func watched(records []record, field string) map[string]string {
	described := map[string]string{}
	for _, r := range records {
		described[r.ID] = fmt.Sprintf("v%d %v", r.Version, r.Fields[field])
		if r.State == "gone" {
			described[r.ID] += " gone"
		}
	}
	return described
}

func watchedLastSeen(records []record) map[string]string {
	times := map[string]string{}
	for _, r := range records {
		times[r.Geo+"/"+r.ID] = r.LastSeen
	}
	return times
}

// answering runs a command with this text on standard input.
func (p *project) answering(text, verb string, args ...string) *result {
	p.t.Helper()
	command := p.command(append(append([]string{verb, crawlFile}, p.flags...), args...)...)
	command.Stdin = strings.NewReader(text)
	return p.launch(command).wait()
}
