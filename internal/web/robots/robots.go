// Package robots reads robots.txt by RFC 9309, with Crawl-delay and Sitemap lines.
package robots

import (
	"strings"
	"time"
)

const (
	// MaxBytes is how much of a file is read. The RFC asks for 500 KiB at least.
	MaxBytes = 512 << 10
	// MaxDelay caps Crawl-delay.
	MaxDelay = time.Hour
)

// Rules is the part of one robots.txt that applies to us. The zero value allows all.
type Rules struct {
	// Allow and Disallow hold patterns, longest first.
	Allow    []string      `json:"allow,omitempty"`
	Disallow []string      `json:"disallow,omitempty"`
	Delay    time.Duration `json:"delay,omitempty"`
	// Sitemaps are as written, so one may be relative.
	Sitemaps []string `json:"sitemaps,omitempty"`
}

// Allows judges a path and query as they are requested. The longest matching
// pattern decides, and Allow wins a tie. The rule is the line that decided, or
// empty when no Disallow matches.
func (r Rules) Allows(target string) (ok bool, rule string) {
	if len(r.Disallow) == 0 || target == "/robots.txt" {
		return true, ""
	}
	plain, literal := spell(target, true), spell(target, false)
	disallow := longestMatch(r.Disallow, plain, literal)
	if disallow == "" {
		return true, ""
	}
	if allow := longestMatch(r.Allow, plain, literal); len(allow) >= len(disallow) {
		return true, "Allow: " + allow
	}
	return false, "Disallow: " + disallow
}

func longestMatch(patterns []string, plain, literal string) string {
	for _, pattern := range patterns {
		if matches(pattern, plain) || (literal != plain && matches(pattern, literal)) {
			return pattern
		}
	}
	return ""
}

// matches takes each piece between stars at its first place. A later place
// could only leave less room for the rest, so there is no backtracking.
func matches(pattern, target string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	piece, pattern, starred := strings.Cut(pattern, "*")
	target, ok := strings.CutPrefix(target, piece)
	for ok && starred {
		piece, pattern, starred = strings.Cut(pattern, "*")
		if anchored && !starred {
			return strings.HasSuffix(target, piece)
		}
		_, target, ok = strings.Cut(target, piece)
	}
	return ok && (!anchored || target == "")
}
