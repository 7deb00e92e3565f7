package scaffold

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"strings"

	"trawl/internal/web/weburl"
)

// maxLeads bounds the URLs that are remembered.
const maxLeads = 20_000

// leads holds the site's URLs that have been seen, and chooses which to look at next.
type leads struct {
	all   []*lead
	byKey map[string]*lead
	// sizes and visits count the leads of each shape.
	sizes, visits map[string]int
}

type lead struct {
	url   weburl.URL
	shape string
	// listed is set when a sitemap has the URL.
	listed, visited bool
}

func newLeads() leads {
	return leads{byKey: map[string]*lead{}, sizes: map[string]int{}, visits: map[string]int{}}
}

func (l *leads) add(u weburl.URL, listed bool) *lead {
	found := l.byKey[u.Key()]
	if found == nil {
		found = &lead{url: u, shape: shapeOf(u)}
		if len(l.all) < maxLeads {
			l.all, l.byKey[u.Key()] = append(l.all, found), found
			l.sizes[found.shape]++
		}
	}
	found.listed = found.listed || listed
	return found
}

func (l *leads) visit(u weburl.URL) {
	if found := l.add(u, false); !found.visited {
		found.visited = true
		l.visits[found.shape]++
	}
}

var (
	productPath = regexp.MustCompile(`(?i)[/=_-](p|dp|pd|items?|itm|prod|produ[a-z]+|prodott[oi]|artikel|goods|tovar|urun|detail)[/=_.-]|\d{4,}`)
	listingPath = regexp.MustCompile(`(?i)/(c|shop|store|list|catalog[a-z]*|katalog|categor[a-z]+|kategor[a-z]+|collections?)(/|$)`)
	prosePath   = regexp.MustCompile(`(?i)/(blogs?|news|docs?|help|faq|about|contact|privacy|terms|legal|polic|impressum|pages?/|tags?/|author)`)
	filePath    = regexp.MustCompile(`(?i)\.(jpe?g|png|gif|webp|avif|svg|ico|pdf|zip|gz|css|js|json|xml|txt|csv|mp[34]|docx?|xlsx?|exe|dmg)$`)
)

// next picks the lead likeliest to be a product. With newShapes it picks only
// kinds of page not seen yet, whose links may show what to exclude.
func (l *leads) next(newShapes bool, allowed func(weburl.URL) bool) (weburl.URL, bool) {
	var best *lead
	top := math.Inf(-1)
	for _, c := range l.all {
		if c.visited || newShapes && (l.visits[c.shape] > 0 || prosePath.MatchString(c.url.Path())) {
			continue
		}
		// Of two with the same score the later wins, because it was found deeper in the site.
		if score := l.productScore(c); score >= top && actionOf(c.url) == "" && !filePath.MatchString(c.url.Path()) && allowed(c.url) {
			best, top = c, score
		}
	}
	if best == nil {
		return weburl.URL{}, false
	}
	l.visit(best.url)
	return best.url, true
}

// productScore is higher the likelier a lead is to be a product. Each visit to its shape lowers it.
func (l *leads) productScore(c *lead) float64 {
	// Products are usually the largest family of URLs.
	score := min(math.Log2(float64(l.sizes[c.shape])), 5)/2 - 1.5*float64(l.visits[c.shape])
	switch target := c.url.Target(); {
	case prosePath.MatchString(target):
		score -= 3
	case productPath.MatchString(target):
		score += 3
	case listingPath.MatchString(target):
		score += 2
	}
	if len(refinementsOf(c.url)) > 0 {
		score -= 3
	}
	return score
}

// shapeOf is the same for URLs that one template probably serves.
func shapeOf(u weburl.URL) string {
	segments := strings.Split(strings.Trim(u.Path(), "/"), "/")
	last := segments[len(segments)-1]
	shape := fmt.Sprint(len(segments), path.Ext(last), strings.ContainsAny(last, "0123456789"), u.Query() != "")
	switch {
	case len(segments) > 1:
		return shape + segments[0] + productPath.FindString(strings.Join(segments[:len(segments)-1], "/")+"/")
	case u.Query() != "":
		name, _, _ := strings.Cut(u.Query(), "=")
		return shape + last + name + productPath.FindString(u.Query())
	}
	return fmt.Sprint(shape, min(strings.Count(last, "-"), 2), last == "")
}
