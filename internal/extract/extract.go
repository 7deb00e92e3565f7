package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/extract/tree"
)

// Revision numbers the way that pages are read. Raise it in any release that can give other records or links
// for the same page and rules. It is part of the digest that guards a page's validators, so that after an
// upgrade each page is downloaded and read once more, and no 304 keeps a result of the old code.
const Revision = 1

// Extractor applies one crawl's rules to pages. It is safe for concurrent use.
type Extractor struct {
	rules []*rule
	// follow is nil to follow every link.
	follow []*follow
	// agents are the names by which robots directives address us.
	agents []string
	// tracksListings is set when a rule has `unlisted: gone`.
	tracksListings bool
	// readsCSV is set when a rule or a follow rule reads rows.
	readsCSV bool
	// manySites is set when the products of two shops could share an ID.
	manySites bool
	// logsIn is set when a pool logs in, so that logout links must be marked.
	logsIn bool
	// timeLimit is TimeLimit, except in tests.
	timeLimit time.Duration
	// builders holds *tree.Builder. Tests set it to nil, to compare its trees with those of tree.HTML.
	builders *sync.Pool
	// conditions holds the *source of each crawl.Condition that Satisfies has seen.
	conditions sync.Map
}

// New compiles a crawl's rules.
func New(c *crawl.Crawl) (*Extractor, error) {
	e := &Extractor{
		agents:         agentNames(c.UserAgent),
		tracksListings: c.TracksListings(),
		manySites:      reachesManySites(c),
		timeLimit:      TimeLimit,
		builders:       &sync.Pool{New: func() any { return new(tree.Builder) }},
	}
	for _, pool := range c.Pools {
		e.logsIn = e.logsIn || pool.Members()
	}
	for i, r := range c.Rules {
		compiled, err := compileRule(i, r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ruleLabel(i, r), err)
		}
		e.rules = append(e.rules, compiled)
	}
	if len(c.Rules) == 0 {
		e.rules = []*rule{pageRule()}
	}
	if c.Follow != nil {
		e.follow = make([]*follow, len(c.Follow))
	}
	for i, f := range c.Follow {
		var err error
		e.follow[i], err = compileFollow(followLabel(i), f)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", followLabel(i), err)
		}
	}
	e.readsCSV = slices.ContainsFunc(e.rules, func(r *rule) bool { return isCSV(r.each) }) ||
		slices.ContainsFunc(e.follow, func(f *follow) bool { return isCSV(f.each) })
	for name, pool := range c.Pools {
		if pool.LoggedOut == nil {
			continue
		}
		if err := Check(*pool.LoggedOut); err != nil {
			return nil, fmt.Errorf("logged_out of pool %s: %w", name, err)
		}
	}
	return e, nil
}

// Extract returns what a page yields. The error is a *LimitError, or is ctx's own,
// or says that the JSON which a rule needs is damaged. The page then yields nothing.
// All the work is done on the calling goroutine, and stops soon after ctx ends.
func (e *Extractor) Extract(ctx context.Context, p Response) (Result, error) {
	return withDocument(ctx, e, p, (*document).result)
}

func (d *document) result() Result {
	result := Result{CSV: d.format == formatCSV}
	for _, r := range d.extractor.rules {
		if r.Match.Matches(d.URL.Target()) && d.workOn(r.label, nil) {
			d.apply(r, &result)
		}
	}
	result.Links, result.Refresh = d.links(), d.refresh()
	result.LongLinks, result.LinkProblems, result.PagingWithheld = d.longLinks, d.linkProblems, d.pagingWithheld
	if d.InChain || slices.ContainsFunc(result.Links, func(l Link) bool { return l.Cursor }) {
		result.Listing = d.listing(&result)
	}
	return result
}

// Satisfies reports whether a condition holds on a page. It does not on a page that cannot be
// read. The error is ctx's own, or a *LimitError for the time limit: the answer is then unknown.
func (e *Extractor) Satisfies(ctx context.Context, cond crawl.Condition, p Response) (bool, error) {
	compiled, ok := e.conditions.Load(cond)
	if !ok {
		s, err := compile(cond)
		if err != nil {
			return false, err
		}
		compiled, _ = e.conditions.LoadOrStore(cond, s)
	}
	return withDocument(ctx, e, p, func(d *document) bool {
		holds := d.workOn("a condition", nil) && d.holds(compiled.(*source), value{}) && d.err == nil
		d.err = nil // Extract reports why the page cannot be read.
		return holds
	})
}

// JSON returns a page's value as rules would see it, so also that of JSONP or JSON Lines. It is nil if the page is not JSON.
func (e *Extractor) JSON(ctx context.Context, p Response) (json.RawMessage, error) {
	return withDocument(ctx, e, p, func(d *document) json.RawMessage {
		if d.format != formatJSON {
			return nil
		}
		return encode(d.bodyJSON().json)
	})
}

// Wants reports whether a body of this type can yield anything. If not, it need not be downloaded.
func (e *Extractor) Wants(contentType string) bool {
	return declaredFormat(contentType) != formatBinary
}

// agentNames returns the names in a User-Agent, in lower case: "acme" is among
// them for both "Acme/1.0" and "Mozilla/5.0 (compatible; Acme/1.0)".
func agentNames(userAgent string) []string {
	names := []string{"robots", "*"}
	for _, word := range strings.FieldsFunc(cmp.Or(userAgent, "trawl"), func(r rune) bool { return strings.ContainsRune(" ;,()", r) }) {
		if name, _, _ := strings.Cut(word, "/"); name != "" {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}
