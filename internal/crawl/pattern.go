package crawl

import (
	"net/url"
	"regexp"
	"strings"
)

// Pattern picks pages by their path and query. A nil Pattern matches every page.
type Pattern struct {
	re *regexp.Regexp
}

// NewPattern returns nil for a nil expression.
func NewPattern(re *regexp.Regexp) *Pattern {
	if re == nil {
		return nil
	}
	return &Pattern{re}
}

// Matches tries the pattern on a path and query as requested, and then with their escapes decoded, so that '^/café/'
// and '^/caf%C3%A9/' both match that page.
func (p *Pattern) Matches(target string) bool {
	return p == nil || p.re.MatchString(target) || strings.Contains(target, "%") && p.re.MatchString(Unescape(target))
}

// String is the expression as written. Stored digests of the crawl file depend on it.
func (p *Pattern) String() string { return p.re.String() }

// MarshalText writes the pattern to JSON as its String. Stored digests depend on that too.
func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

var escapes = regexp.MustCompile(`(%[0-9A-Fa-f]{2})+`)

// Unescape decodes the percent-escapes of a URL. A "%" that starts none, as in /sale/50%-off, stays.
func Unescape(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(escaped string) string {
		decoded, _ := url.PathUnescape(escaped) // The expression matches valid escapes only.
		return decoded
	})
}
