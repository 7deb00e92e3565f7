package fetch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/archive"
	"trawl/internal/web/download"
)

const (
	// A page with more records than fit in its item is always downloaded whole.
	maxRefs      = 500
	maxRefBytes  = 100 << 10
	maxValidator = 256
	// The tree of a page over largePage can take 100 MB, so such pages are read one at a time.
	largePage = 2 << 20
)

// reading is what the rules make of one page.
type reading struct {
	extract.Result
	sightings []records.Sighting
	yield     frontier.Yield
	// whole is set when yield names every record that the page gave.
	whole bool
}

// readPage observes a page that was answered with success.
func (c *chain) readPage(request *download.Request, response *download.Response) (made, error) {
	page := pageOf(c.shard, c.target())
	page.URL, page.Header, page.Body, page.Explain = c.hop.url, response.Header, response.Body, c.explain != nil
	rendered := !c.offline && c.renders(page)
	if rendered {
		if m, ended, err := c.render(&page, response); ended || err != nil {
			return m, err
		}
	}
	if c.looksLoggedOut(page) {
		return made{}, errLoggedOut
	}
	page.Body = c.session.Mask(page.Body)
	read, err := c.read(page, c.kept)
	var limit *extract.LimitError
	if errors.As(err, &limit) {
		return c.end(frontier.Refused, frontier.Reason(limit.Limit), limit.Detail), nil
	}
	if err != nil {
		return c.end(frontier.Refused, "unreadable page", err.Error()), nil
	}
	if c.explain != nil {
		c.explain(read)
	}
	o := &c.current
	o.Result, o.Sightings, o.Yield, o.Detail = frontier.Fetched, read.sightings, read.yield, clip(read.detail())
	o.Links, o.Checked = c.links(read), c.at
	if o.Detail == "" && !c.atHome() {
		o.Detail = clip("it was read at " + c.hop.url.String())
	}
	// A 304 would hide what a script fetched, or cut a chain of cursors short.
	chained := o.Request.Cursor || slices.ContainsFunc(read.Links, func(l extract.Link) bool { return l.Cursor })
	if read.whole && !rendered && !chained {
		c.keepValidators(response)
	}
	m := c.finish()
	if c.Crawl.Archive && !c.offline {
		m.response = response
		m.exchange = &archive.Exchange{
			URL: c.hop.url, Method: request.Method, RequestBody: request.Body, RequestHeader: request.Header,
			At: c.at.Std(), Status: response.Status, Header: page.Header, Body: page.Body,
			SecretHeaders: slices.Collect(maps.Keys(c.session.SecretHeader)),
			Secrets:       slices.Concat(c.session.Secrets, c.session.CookieValues()),
		}
	}
	return m, nil
}

// pageOf fills in what a request says about its page.
func pageOf(shard *frontier.Shard, r frontier.Request) extract.Response {
	page := extract.Response{Locale: shard.Spec.Locale, Carry: r.Carry}
	if r.Method != "" {
		page.Post = &extract.Post{Body: r.Body, ContentType: r.ContentType}
	}
	return page
}

func (c *chain) keepValidators(response *download.Response) {
	etag, modified := response.Header.Get("Etag"), response.Header.Get("Last-Modified")
	// JSON would not keep the bytes of an ETag that is not UTF-8.
	if n := len(etag) + len(modified); n > 0 && n <= maxValidator && utf8.ValidString(etag) && c.hop.method == "" && c.atHome() {
		c.current.Validators = frontier.Validators{ETag: etag, Modified: modified, Rules: c.digests[c.shard]}
	}
}

// read applies the rules to a page. Before is what the page gave last time.
func (s *Stage) read(page extract.Response, before frontier.Yield) (*reading, error) {
	result, err := s.extract(page)
	if err != nil {
		return nil, err
	}
	read := &reading{Result: result, sightings: make([]records.Sighting, 0, len(result.Records))}
	target, refBytes := page.URL.Target(), 0
	for _, fit := range result.Rules {
		start := len(read.sightings)
		for _, r := range result.Records {
			if r.Rule == fit.Rule {
				sighting := s.Records.Sighting(records.Found{Rule: r.Rule, Items: fit.Items, ID: r.ID, Fields: r.Fields, Gone: r.Gone}, target)
				read.sightings, read.yield.Records = append(read.sightings, sighting), append(read.yield.Records, sighting.Ref)
				refBytes += len(r.ID)
			}
		}
		yielded := len(read.sightings) > start
		if fit.Gone && !yielded {
			ofRule := func(ref records.Ref) bool { return s.Records.Under(ref, fit.Rule) }
			read.sightings = append(read.sightings, restate(before.Records, records.Vanished, ofRule)...)
		}
		if !fit.Gone {
			s.tally(&read.yield.Tally, fit, yielded, before.Tally)
		}
	}
	if read.whole = len(read.yield.Records) <= maxRefs && refBytes <= maxRefBytes; !read.whole {
		read.yield.Records = nil
	}
	return read, nil
}

// extract turns a parser's panic into one failed page.
func (s *Stage) extract(page extract.Response) (result extract.Result, err error) {
	if len(page.Body) > largePage {
		s.largeParser <- struct{}{}
		defer func() { <-s.largeParser }()
	}
	s.parsers <- struct{}{}
	defer func() {
		<-s.parsers
		if r := recover(); r != nil {
			err = fmt.Errorf("the parser failed: %v", r)
		}
	}()
	return s.extractor.Extract(page)
}

// tally counts a page towards its rule's fill rates. A page that yields nothing
// is a miss if the rule names it with match, or if it yielded before; otherwise it
// is just another kind of page.
func (s *Stage) tally(tally *frontier.Counts, fit extract.RuleResult, yielded bool, before frontier.Counts) {
	rule, name := &s.rules[fit.Rule], s.Records.RuleName(fit.Rule)
	for reason, n := range fit.Problems {
		tally.Note(frontier.GroupProblems, rule.Type+": "+reason, n)
	}
	meant := rule.Match != nil && rule.Preset == "" || rule.Each != nil && fit.Items > 0
	if !yielded && !meant && before[frontier.GroupItems+":"+name] == 0 {
		return
	}
	tally.Note(frontier.GroupItems, name, max(1, fit.Items))
	for _, field := range rule.Fields {
		missing := fit.Missing[field.Name]
		if fit.Items == 0 {
			missing = 1
		}
		tally.Note(frontier.GroupMissing, name+" "+field.Name, missing)
	}
}

// detail is the first thing that went wrong on a page that was read all the same.
func (r *reading) detail() string {
	for _, fit := range r.Rules {
		if len(fit.Details) > 0 {
			return fit.Details[0]
		}
	}
	return ""
}

// hasContent reports whether a rule's records say something about a page: a record
// that any page would yield does not.
func hasContent(rule *crawl.Rule) bool {
	return len(rule.ID) > 0 || rule.Match != nil || rule.Preset != ""
}
