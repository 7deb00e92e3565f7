package extract

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/tree"
	"trawl/internal/web/weburl"
)

// refreshSyntax is a delay, and perhaps a URL with or without "url=".
var refreshSyntax = regexp.MustCompile(`(?is)^\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)$`)

// links returns the page's links. On a page that says nofollow only the rules with a param apply, since those follow no link.
func (d *document) links() []Link {
	if d.extractor.follow != nil && len(d.extractor.follow) == 0 {
		return nil
	}
	forbidden := d.forbidsFollowing()
	d.workOn("finding its links", nil)
	var links []Link
	if d.extractor.follow == nil {
		if !forbidden {
			links = d.elementLinks()
		}
		links = d.headerLinks(links)
	}
	for _, f := range d.extractor.follow {
		if !forbidden || f.Param != "" {
			links = d.followed(links, f)
		} else if d.chains(f) && len(d.followed(nil, f)) > 0 {
			d.pagingWithheld = true
		}
	}
	if forbidden && d.extractor.follow == nil {
		d.pagingWithheld = slices.ContainsFunc(links, func(l Link) bool { return l.Cursor })
		return nil
	}
	if d.ignoresNextPage() {
		count(&d.linkProblems, "pagination: the Link header names a next page, and no follow rule has paginate")
	}
	return links
}

// ignoresNextPage reports whether an API's first page names a next one that the follow rules leave out. They
// replace the default that follows it, which is easy to miss when the first rule for detail pages is added.
func (d *document) ignoresNextPage() bool {
	rules := d.extractor.follow
	return len(rules) > 0 && d.FromSeed && d.format == formatJSON && len(nextLinks(d.Header["Link"])) > 0 &&
		!slices.ContainsFunc(rules, func(f *follow) bool { return f.Paginate || d.chains(f) || f.each == nil })
}

// headerLinks appends the Link header's next page, for a crawl without follow rules. In HTML that
// is a link like any other: it often leads from one article to the next, and not through a listing.
func (d *document) headerLinks(links []Link) []Link {
	for _, ref := range nextLinks(d.Header["Link"]) {
		u, ok := d.resolveLink(ref)
		switch {
		case !ok:
		case d.format == formatHTML || d.format == formatXHTML:
			links = d.addLink(links, Link{URL: u, Logout: d.extractor.logsIn && IsLogout(u)})
		default:
			links = d.addLink(links, Link{URL: u, Post: d.Post, Paginate: true, Cursor: true})
		}
	}
	return links
}

// elementLinks returns the links of the page's markup, for a crawl without follow rules.
func (d *document) elementLinks() (links []Link) {
	elements := d.landmarks().links
	if len(elements) > 0 && d.longXML != nil {
		count(&d.linkProblems, "the links of a long feed, which only a follow rule follows")
		return nil
	}
	if len(elements) > 0 {
		links = make([]Link, 0, min(len(elements), maxLinks))
	}
	for _, n := range elements {
		if d.stopped() {
			break
		}
		ref, _ := d.reference(n)
		if u, ok := d.resolveLink(ref); ok {
			links = d.addLink(links, Link{URL: u, Logout: d.extractor.logsIn && endsLogin(u, n)})
		}
	}
	return links
}

// resolveLink resolves a link, and notes one that is too long to request. A long data: URL
// is no loss, so the start of the link is resolved again to learn its scheme.
func (d *document) resolveLink(ref string) (weburl.URL, bool) {
	u, err := d.resolve(ref)
	if errors.Is(err, weburl.ErrTooLong) {
		_, startErr := d.resolve(ref[:min(len(ref), 64)])
		d.longLinks = d.longLinks || !errors.Is(startErr, weburl.ErrScheme)
	}
	return u, err == nil
}

func (d *document) addLink(links []Link, link Link) []Link {
	if len(links) == maxLinks {
		d.exceed("link limit", "the page has more than %d links; choose among them with follow", maxLinks)
		return links
	}
	d.spend(len(link.URL.String()))
	return append(links, link)
}

// isLink reports whether an element is followed when the crawl has no follow rules.
func (d *document) isLink(n *html.Node) bool {
	switch {
	case n.DataAtom == atom.Link:
		rel := attributeOr(n, "rel")
		if !hasToken(rel, "next") && !hasToken(rel, "prev") && !hasToken(rel, "previous") {
			return false
		}
	case n.DataAtom == atom.A, n.DataAtom == atom.Area, n.DataAtom == atom.Frame, n.DataAtom == atom.Iframe:
	case d.format != formatXML:
		return false
	case n.Data == "link" || n.Data == "atom:link":
		if rel := attributeOr(n, "rel"); rel != "" && rel != "alternate" && rel != "next" {
			return false
		}
	case n.Data != "loc":
		return false
	}
	_, ok := d.reference(n)
	return ok
}

// reference returns where an element itself leads. In a feed, that is its text.
func (d *document) reference(n *html.Node) (string, bool) {
	if n.DataAtom == atom.Frame || n.DataAtom == atom.Iframe {
		src := attributeOr(n, "src")
		return src, src != ""
	}
	if href, ok := attribute(n, "href"); ok || d.format != formatXML {
		return href, ok
	}
	if only := n.FirstChild; only != nil && only == n.LastChild && only.Type == html.TextNode {
		text := strings.TrimSpace(only.Data)
		return text, text != ""
	}
	return "", false
}

// linkValues returns an element's own link, else those inside it, else the one around it.
// With orText, the last resort is the element itself, for a regex to search its text.
func (d *document) linkValues(v value, orText bool) []value {
	if v.kind != elementValue && v.kind != pageValue {
		return []value{v}
	}
	within := d.scope(v)
	if ref, ok := d.reference(within); ok {
		return []value{{kind: textValue, text: ref, node: within}}
	}
	var found []value
	for n := range tree.Elements(within) {
		if d.isLink(n) {
			ref, _ := d.reference(n)
			found = append(found, value{kind: textValue, text: ref, node: n})
		}
	}
	if found != nil {
		return found
	}
	// As in <a href="/next"><span class="next">.
	for n := within.Parent; n != nil && !orText; n = n.Parent {
		if href, ok := attribute(n, "href"); ok && n.DataAtom == atom.A {
			return []value{{kind: textValue, text: href, node: n}}
		}
	}
	if orText {
		return []value{v}
	}
	return nil
}

// forbidsFollowing reads the robots meta elements and the X-Robots-Tag headers.
func (d *document) forbidsFollowing() bool {
	for _, header := range d.Header["X-Robots-Tag"] {
		if saysNofollow(header, d.extractor.agents) {
			return true
		}
	}
	for _, meta := range d.landmarks().metas {
		name := strings.ToLower(strings.TrimSpace(attributeOr(meta, "name")))
		if slices.Contains(d.extractor.agents, name) && saysNofollow(attributeOr(meta, "content"), d.extractor.agents) {
			return true
		}
	}
	return false
}

// saysNofollow reads a list of directives, where "name:" addresses those after it to one crawler.
func saysNofollow(directives string, agents []string) bool {
	forUs := true
	for directive := range strings.SplitSeq(strings.ToLower(strings.ReplaceAll(directives, ";", ",")), ",") {
		if name, rest, ok := strings.Cut(directive, ":"); ok {
			name = strings.TrimSpace(name)
			if strings.HasPrefix(name, "max-") || name == "unavailable_after" || strings.Contains(name, " ") {
				continue
			}
			forUs, directive = slices.Contains(agents, name), rest
		}
		if forUs && (hasToken(directive, "nofollow") || strings.TrimSpace(directive) == "none") {
			return true
		}
	}
	return false
}

// refresh returns where the first Refresh header or meta refresh with a URL leads, unless back to the page.
func (d *document) refresh() *weburl.URL {
	ref := refreshTarget(d.Header.Get("Refresh"))
	for _, meta := range d.landmarks().metas {
		if ref == "" && strings.EqualFold(strings.TrimSpace(attributeOr(meta, "http-equiv")), "refresh") && !inNoscript(meta) {
			ref = refreshTarget(attributeOr(meta, "content"))
		}
	}
	if ref == "" {
		return nil
	}
	u, err := d.resolve(ref)
	if err != nil || u.Origin() == d.URL.Origin() && u.Key() == d.URL.Key() {
		return nil
	}
	return &u
}

func refreshTarget(content string) string {
	m := refreshSyntax.FindStringSubmatch(content)
	if m == nil {
		return ""
	}
	ref := m[1]
	if strings.HasPrefix(ref, "'") || strings.HasPrefix(ref, `"`) {
		ref, _, _ = strings.Cut(ref[1:], ref[:1])
	}
	return strings.TrimSpace(ref)
}

func inNoscript(n *html.Node) bool {
	for parent := range n.Ancestors() {
		if parent.DataAtom == atom.Noscript {
			return true
		}
	}
	return false
}
