package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/language"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/web/weburl"
)

// maxPages bounds the pages that are looked at, beside robots.txt and sitemaps.
const maxPages = 12

// survey is what has been learned of a site.
type survey struct {
	visitor   *visitor
	extractor *extract.Extractor
	seed      weburl.URL
	// first is the page that the given address led to. It is zero if there was no time to ask for it.
	first page
	// moved is set when the given address led to another site.
	moved  bool
	locale string
	// sitemap is "auto", a URL, or empty.
	sitemap string
	leads   leads
	// tried counts the pages asked for, and read those that came.
	tried, read int
	// products are the pages on which the preset found one.
	products []weburl.URL
	// priced counts those of them that had a price.
	priced int
}

func newSurvey(v *visitor) (*survey, error) {
	rule := crawl.Rule{Type: "product", Preset: crawl.PresetProduct, Fields: []crawl.Field{{Name: "price", Type: crawl.Decimal}}}
	extractor, err := extract.New(&crawl.Crawl{Shards: []crawl.Shard{{}}, Rules: []crawl.Rule{rule}})
	return &survey{visitor: v, extractor: extractor, leads: newLeads()}, err
}

// enter reads the first page. It is the only page whose failure fails the draft.
func (s *survey) enter(ctx context.Context, start weburl.URL) error {
	s.seed = start
	for u, refreshes := start, 0; refreshes < 3; refreshes++ {
		p, err := s.visitor.get(ctx, u, anywhere)
		if errors.Is(err, errEnough) {
			return nil
		}
		if err != nil {
			return err
		}
		if p.Status/100 != 2 {
			return fmt.Errorf("%s answered %s; %s", p.url, status(p.Status), wayOut(p.Status))
		}
		// A redirect within the origin leaves the seed as it was typed, since its target may change.
		if p.url.Origin() != s.seed.Origin() {
			s.seed, s.moved = withoutSession(p.url), !sameSite(p.url, start)
		}
		s.first = p
		s.tried++
		s.leads.visit(u)
		s.locale = pageLocale(p)
		result := s.study(ctx, p)
		if result.Refresh == nil {
			break
		}
		u = *result.Refresh
	}
	return nil
}

// wayOut says what the user can do about a first page with this status.
func wayOut(code int) string {
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return "the site needs a login or refuses crawlers; ask its owner"
	case code >= 500 || code == http.StatusTooManyRequests:
		return "try again later"
	}
	return "give the address of a page that exists"
}

func withoutSession(u weburl.URL) weburl.URL {
	if clean, err := weburl.Parse(u.Canonical()); err == nil {
		return clean
	}
	return u
}

// sample looks for products on a few pages of different kinds.
func (s *survey) sample(ctx context.Context) {
	allow := func(u weburl.URL) bool { return sameSite(u, s.seed) && actionOf(u) == "" }
	for s.tried < maxPages && ctx.Err() == nil {
		rules := s.visitor.rules[s.seed.Origin()]
		next, ok := s.leads.next(len(s.products) > 0, func(u weburl.URL) bool {
			allowed, _ := rules.Allows(u.Target())
			return allowed
		})
		if !ok {
			return
		}
		p, err := s.visitor.get(ctx, next, allow)
		if errors.Is(err, errEnough) {
			return
		}
		s.tried++
		if err == nil && p.Status/100 == 2 {
			s.study(ctx, p)
		}
	}
}

// study notes a page's products and links. A page that can't be read has neither.
func (s *survey) study(ctx context.Context, p page) extract.Result {
	s.read++
	s.leads.visit(p.url)
	input := extract.Response{URL: p.url, Header: p.Header, Body: p.Body}
	result, err := s.extractor.Extract(ctx, input)
	if err != nil {
		return extract.Result{}
	}
	for _, link := range result.Links {
		if sameSite(link.URL, s.seed) {
			s.leads.add(link.URL, false)
		}
	}
	if len(result.Records) == 0 {
		return result
	}
	s.products = append(s.products, p.url)
	if price := result.Records[0].Fields["price"]; price != nil {
		s.priced++
		// The locale is kept only if it changes no value. A template's lang may be wrong, and would then
		// turn 1.299 € into little more than one euro.
		input.Locale = s.locale
		if local, err := s.extractor.Extract(ctx, input); err != nil || len(local.Records) == 0 || !maps.EqualFunc(local.Records[0].Fields, result.Records[0].Fields, slices.Equal) {
			s.locale = ""
		}
	}
	return result
}

// pageLocale returns the language that a page declares, as a well-formed tag.
func pageLocale(p page) string {
	declared := p.Header.Get("Content-Language")
	for tokens := html.NewTokenizer(bytes.NewReader(p.Body)); tokens.Next() != html.ErrorToken; {
		if token := tokens.Token(); token.Type == html.StartTagToken {
			if i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == "lang" }); i >= 0 && token.Data == "html" {
				declared = token.Attr[i].Val
			}
			break
		}
	}
	tag, err := language.Parse(strings.TrimSpace(declared))
	if base, _, _ := tag.Raw(); err != nil || base.String() == "und" {
		return ""
	}
	return tag.String()
}
