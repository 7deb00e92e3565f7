package scaffold

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"trawl/internal/web/weburl"
)

// crawlFile writes the draft. Whatever came from the site goes through quote, and none of it into a comment.
func (s *survey) crawlFile() []byte {
	var b strings.Builder
	writeHead(&b, s.seed)
	switch s.sitemap {
	case "":
	case "auto":
		b.WriteString("sitemaps: [auto]  # those that robots.txt names\n")
	default:
		fmt.Fprintf(&b, "sitemaps:\n  - %s\n", quote(s.sitemap))
	}
	s.writeScope(&b)
	if s.locale != "" {
		fmt.Fprintf(&b, "\nshards:\n  - {locale: %s}  # sets Accept-Language, and how numbers are read\n", quote(s.locale))
	}
	b.WriteString("\nrecords:\n")
	if len(s.products) > 0 {
		b.WriteString("  # sku, name, price, currency, availability, brand and gtin, from every page that is a product's\n" +
			"  - {type: product, preset: product}\n")
	} else {
		b.WriteString("  - type: page\n    fields:\n      title: {css: title}\n" +
			"  # For a shop, add: - {type: product, preset: product}\n")
	}
	writeTail(&b, s.seed)
	return []byte(b.String())
}

// writeHead and writeTail write what every draft begins and ends with.
func writeHead(b *strings.Builder, seed weburl.URL) {
	fmt.Fprintf(b, "# Drafted by trawl init. See what one page yields with: trawl try FILE URL\nname: %s\nseeds:\n  - %s\n",
		quote(nameOf(seed)), quote(seed.String()))
}

func writeTail(b *strings.Builder, seed weburl.URL) {
	if isLoopback(seed) {
		b.WriteString("\npoliteness: {rate: 100, concurrency: 4}  # this site is on loopback; the default is 1 request a second\n")
	} else {
		b.WriteString("\npoliteness: {rate: 1, concurrency: 2}  # requests a second; a Crawl-delay in robots.txt is obeyed too\n")
	}
	b.WriteString("# revisit: 24h                      # fetch each page again, and keep what changed\n" +
		"budget:\n" +
		"  rewrite_unchanged: 30d            # a revisit that finds nothing new costs almost no writes\n" +
		"  # writes_per_day: 100000          # a ceiling on billed writes\n")
}

func (s *survey) writeScope(b *strings.Builder) {
	actions, refinements := s.actionExcludes(), s.refinementExclude()
	if len(actions) == 0 && refinements == "" {
		return
	}
	b.WriteString("\nscope:\n  exclude:  # regular expressions on path and query\n")
	if len(actions) > 0 {
		b.WriteString("    # cart and account\n")
	}
	for _, pattern := range actions {
		fmt.Fprintf(b, "    - %s\n", quote(pattern))
	}
	if refinements != "" {
		fmt.Fprintf(b, "    # sorted and filtered copies of other pages\n    - %s\n", quote(refinements))
	}
}

// plainPattern matches the names, locales and URLs that YAML can take for nothing but text.
var plainPattern = regexp.MustCompile(`^([a-z]+-[A-Za-z0-9-]+|localhost|https?://[\w.:-]+/[\w./-]*)$`)

// quote returns a YAML scalar that is exactly this text.
func quote(text string) string {
	switch {
	case plainPattern.MatchString(text):
		return text
	case strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }):
		return strconv.QuoteToASCII(text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func (s *survey) notes() []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if s.moved {
		note("The address leads to %s, so the crawl starts there.", s.seed)
	}
	switch {
	case s.read == 0:
		note("No page could be looked at in the time allowed, so the crawl records titles. For a shop, add the product preset as the file shows.")
	case len(s.products) == 0:
		note("Found no product on %s, so the crawl records titles. For a shop, run init again with a product's URL.", pages(s.read))
	default:
		note("Looked at %s and found products on %d, such as %s", pages(s.read), len(s.products), s.products[0])
		if s.priced == 0 {
			note("They showed no price. If a script fills it in, add `render` to the file.")
		}
	}
	if s.read == 1 && len(s.leads.all) == 1 && len(s.products) == 0 {
		note("The page links to no other on its site. If a script builds it, add `render` to the file.")
	}
	if delay := s.visitor.rules[s.seed.Origin()].Delay; delay > pause {
		note("robots.txt asks for %s between requests, and the crawl will keep to that.", delay)
	}
	if s.visitor.slowed {
		note("The site asked for fewer requests, so the look ended early. Consider a lower politeness.rate.")
	}
	return notes
}

func pages(n int) string {
	if n == 1 {
		return "1 page"
	}
	return fmt.Sprintf("%d pages", n)
}
