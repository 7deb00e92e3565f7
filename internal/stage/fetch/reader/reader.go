// Package reader turns a response into an observation: the page's records, its links
// and its validators. It sends no request and reads no table, so a crawl, `trawl try`
// and `trawl reextract` all read a page alike.
package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/file"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/stage/fetch/judge"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
)

const (
	// maxValidator bounds the bytes of a page's validators, so that its item stays small.
	maxValidator = 256
	// Validators are good for between minUses and maxUses 304s. About every eighth visit
	// then reads the page in full, and a site's pages do not all have that on one day.
	minUses, maxUses = 5, 9
)

// Reader reads one shard's pages. It is safe for concurrent use.
type Reader struct {
	crawl     *crawl.Crawl
	shard     *frontier.Shard
	pool      crawl.Pool
	loginURL  weburl.URL
	extractor *extract.Extractor
	records   *records.Store
	rules     []crawl.Rule
	expected  *judge.Rules
	digest    string
	parsers   *parsers
	pdfs      file.PDFReader
	// seedBodies is the result of the function of that name.
	seedBodies map[string]string
}

// New compiles the crawl's rules, and returns a reader for each shard. software names this release.
func New(c *crawl.Crawl, shards []*frontier.Shard, store *records.Store, pdfs file.PDFReader, software string) (map[*frontier.Shard]*Reader, error) {
	extractor, err := extract.New(c)
	if err != nil {
		return nil, err
	}
	expected, err := judge.NewRules(store.Rules(), c.Follow)
	if err != nil {
		return nil, err
	}
	common := Reader{
		expected: expected, crawl: c, extractor: extractor, records: store, rules: store.Rules(),
		parsers: newParsers(), pdfs: pdfs,
	}
	readers := map[*frontier.Shard]*Reader{}
	for _, shard := range shards {
		r, spec := common, shard.Spec
		// All that shapes a page's result is here: how it is read, what is asked for, and by whom.
		settings, err := json.Marshal([]any{
			extract.Revision, software, c.Rules, c.Follow, c.Scope, originsOf(shard), c.Render,
			c.UserAgent, spec.Locale, spec.Headers, spec.Cookies, spec.CookiesFile, spec.Setup,
			c.Pools[spec.Pool].Login, c.Pools[spec.Pool].Proxy,
		})
		if err != nil {
			return nil, err
		}
		r.shard, r.pool, r.digest = shard, c.Pools[spec.Pool], table.Digest(string(settings))
		r.seedBodies = seedBodies(spec.Seeds.Posts())
		if r.pool.Login != nil {
			r.loginURL, _ = weburl.Parse(r.pool.Login.URL) // The crawl file was checked.
		}
		readers[shard] = &r
	}
	return readers, nil
}

// originsOf lists where a shard starts from, which decides which links are in scope.
func originsOf(shard *frontier.Shard) []string {
	var origins []string
	for _, u := range shard.Scope.Origins() {
		origins = append(origins, u.Origin())
	}
	slices.Sort(origins)
	return origins
}

// Digest identifies the settings that shape what a page yields.
func (r *Reader) Digest() string { return r.digest }

// Rules is what the rules expect of a page, for the judge.
func (r *Reader) Rules() *judge.Rules { return r.expected }

// Wants reports whether a body of this type can yield anything at a URL.
func (r *Reader) Wants(u weburl.URL, contentType string) bool {
	return r.extractor.Wants(contentType) || r.wantsFile(u)
}

// ReadsFeed reports whether the rules take the answer to a request, at this address, for a feed.
func (r *Reader) ReadsFeed(u weburl.URL, request *frontier.Request) bool {
	_, isNamedFile := r.fileRules(u)
	return !isNamedFile && r.extractor.ReadsFeed(u, request.Seed || request.Progress.FromSeed)
}

// Answer is the response that a request ended with, after any redirects.
type Answer struct {
	// Request is the last hop as a request of its own. URL is its address, and At when it was sent.
	Request frontier.Request
	URL     weburl.URL
	At      stamp.Time

	Status int
	Header http.Header
	// Body has its secrets masked, and Masked is set if it had any. Mask, if not nil, masks them in other text.
	Body   []byte
	Masked bool
	Mask   func([]byte) []byte
	// Before is what the page gave last time.
	Before frontier.Yield
	// Borrowed is set when the content is another URL's, and Rendered when a browser made it.
	Borrowed, Rendered bool
	// Explain asks where each value came from.
	Explain bool
	// WaitUntil is how long a slow page may wait for its turn to be read; zero is without end.
	WaitUntil time.Time

	// Overflow is set by Read if the page is a long feed. It holds the sightings that are not in the observation.
	Overflow *Overflow

	// asked is the request that the page is stored under, if that is known.
	asked *frontier.Request
}

// Read fills in o, which names the request, from an answer that is not worth a retry.
// It returns what the rules found, if they were applied, and how the answer looks to the judge.
// An error says that the page was not read, through no fault of its own: ctx ended, ErrNoTurn, or a Fault.
func (r *Reader) Read(ctx context.Context, o *message.Observation, a *Answer) (extract.Result, judge.Look, error) {
	o.Status = a.Status
	switch {
	case a.Status == http.StatusNotModified:
		o.Result, o.Sightings = frontier.Unchanged, restate(a.Before.Records, records.Unchanged, nil)
		return extract.Result{}, judge.NotModified(a.Header, a.Before.Validators), nil
	case endsCount(&o.Request, a.Status):
		o.End(frontier.Fetched, "", "its listing ends before it: the site answers "+string(frontier.HTTPReason(a.Status)))
	case a.Status/100 != 2:
		o.End(frontier.Refused, frontier.HTTPReason(a.Status), "")
		if o.Missing() {
			o.Sightings = restate(a.Before.Records, records.Vanished, func(ref records.Ref) bool { return ref.Own })
		}
	case o.Request.Kind == frontier.KindSitemap:
		r.readSitemap(o, a)
	default:
		return r.readPage(ctx, o, a)
	}
	return extract.Result{}, judge.Look{}, nil
}

func (r *Reader) readPage(ctx context.Context, o *message.Observation, a *Answer) (extract.Result, judge.Look, error) {
	a.asked = &o.Request
	read, err := r.apply(ctx, a)
	if ctx.Err() != nil || errors.Is(err, ErrNoTurn) || isFault(err) {
		return extract.Result{}, judge.Look{}, cmp.Or(ctx.Err(), err)
	}
	if limit, ok := errors.AsType[*extract.LimitError](err); ok {
		o.End(frontier.Refused, frontier.Reason(limit.Limit), limit.Detail)
		return extract.Result{}, judge.Look{}, nil
	}
	if err != nil {
		// A body that was cut short or mixed up may be whole next time.
		o.End(frontier.Retry, "unreadable page", err.Error())
		return extract.Result{}, judge.Look{}, nil
	}
	detail := read.detail()
	if detail == "" && a.Borrowed {
		detail = "it was read at " + a.URL.String()
	}
	o.End(frontier.Fetched, "", detail)
	progress := r.turnPage(o, a, read)
	o.Sightings, o.Yield, a.Overflow = read.sightings, read.yield, read.overflow
	o.Links, o.Checked = r.links(o, a, read, progress), a.At
	o.Content = r.content(&o.Request, read)
	// A 304 would hide what a script fetched, or cut a chain of cursors short.
	chained := o.Request.Cursor || o.More
	if read.whole && !a.Rendered && !chained {
		o.Validators = r.validators(a)
	}
	if read.kind != nil {
		return read.Result, r.expected.LookAtFile(&a.Request, a.Body, &read.Result, &a.Before, read.kind), nil
	}
	return read.Result, r.expected.Look(&a.Request, a.Body, &read.Result, &a.Before), nil
}

// Page is the answer as the rules see it.
func (r *Reader) Page(a *Answer) extract.Response {
	page := extract.Response{URL: a.URL, Header: a.Header, Body: a.Body, Locale: r.shard.Spec.Locale, Carry: a.Request.Carry, Explain: a.Explain}
	page.Post = postOf(&a.Request)
	page.InChain, page.FromSeed = a.Request.Cursor, a.Request.Seed || a.Request.Progress.FromSeed
	if a.asked != nil && a.asked.URL != a.Request.URL {
		page.Asked, _ = weburl.Parse(a.asked.URL) // It has been requested.
		page.AskedPost = postOf(a.asked)
	}
	return page
}

func postOf(request *frontier.Request) *extract.Post {
	if request.Method == "" {
		return nil
	}
	return &extract.Post{Body: request.Body, ContentType: request.ContentType}
}

// validators returns those of the answer that a later request may send.
func (r *Reader) validators(a *Answer) frontier.Validators {
	etag, modified := a.Header.Get("Etag"), a.Header.Get("Last-Modified")
	// JSON would not keep the bytes of an ETag that is not UTF-8.
	if n := len(etag) + len(modified); n == 0 || n > maxValidator || !utf8.ValidString(etag) || a.Request.Method != "" || a.Borrowed {
		return frontier.Validators{}
	}
	// A server that forbids keeping a page has no reason to keep its validators true.
	if strings.Contains(strings.ToLower(strings.Join(a.Header["Cache-Control"], ",")), "no-store") {
		return frontier.Validators{}
	}
	spread := (crc32.ChecksumIEEE([]byte(a.Request.URL)) + uint32(a.At)) % (maxUses - minUses + 1)
	return frontier.Validators{ETag: etag, Modified: modified, Rules: r.digest, Uses: minUses + int(spread)}
}

// Reread applies the rules to a page's archived response, and follows no link. Of a long feed,
// it returns only the last part, after it has given the others to store.
func (r *Reader) Reread(
	ctx context.Context, p *frontier.Page, u weburl.URL, header http.Header, body []byte, store func(*records.Observation) error,
) (*records.Observation, frontier.Yield, error) {
	if len(body) == 0 && r.wantsFile(u) {
		return nil, frontier.Yield{}, ErrNotCollected
	}
	read, err := r.apply(ctx, &Answer{Request: p.Request, URL: u, Header: header, Body: body, Before: p.Yield})
	if err != nil {
		return nil, frontier.Yield{}, err
	}
	yield := read.yield
	yield.Archive, yield.Checked, yield.Shape, yield.Doubt = p.Archive, p.Checked, p.Shape, p.Doubt
	if read.whole {
		// They keep the old rules' digest, so that the next visit reads the page's links.
		yield.Validators = p.Validators
	}
	for key := range p.Tally {
		if reason, ok := strings.CutPrefix(key, frontier.GroupCut+":"); ok {
			yield.Mark(frontier.GroupCut, frontier.Reason(reason))
		}
	}
	// The copy is dated by the page's last success, since a 304 vouches for it until then.
	seen := records.Observation{Requested: p.URL, URL: u.String(), At: max(p.Fetched, p.Archive.At), Replay: true}
	if err := read.overflow.replay(seen, store); err != nil {
		return nil, frontier.Yield{}, Fault{err}
	}
	seen.Sightings, seen.Refs, yield.NextPart = read.sightings, yield.Records, p.NextPart
	return &seen, yield, nil
}
