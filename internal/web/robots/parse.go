package robots

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse reads the rules for a whole User-Agent. Lines that it does not
// understand are skipped, so an HTML page allows all.
func Parse(body []byte, userAgent string) Rules {
	p := parser{token: productToken(userAgent)}
	for line := range strings.SplitSeq(text(body), "\n") {
		p.read(line)
	}
	rules := p.fallback
	if p.named {
		rules = p.ours
	}
	rules.Allow, rules.Disallow = longestFirst(rules.Allow), longestFirst(rules.Disallow)
	rules.Sitemaps = distinct(p.sitemaps)
	return rules
}

// text returns the file's whole lines, ended by "\n" alone.
func text(body []byte) string {
	if len(body) >= MaxBytes {
		// Half a pattern would match more than its author meant.
		body = body[:bytes.LastIndexAny(body[:MaxBytes], "\r\n")+1]
	}
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	// Even part of a byte order mark is dropped.
	for _, c := range []byte("\ufeff") {
		body = bytes.TrimPrefix(body, []byte{c})
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(body))
}

type parser struct {
	token          string
	ours, fallback Rules
	sitemaps       []string
	// named is set once any group names us. The "*" groups then no longer count.
	named bool

	group group
}

type group struct {
	forUs, forAll bool
	// closed means that the next User-agent line starts another group.
	closed, hasDelay bool
}

func (p *parser) read(line string) {
	if strings.TrimSpace(line) == "" {
		// By the RFC only a rule ends a group's list of agents. But an author who writes a Crawl-delay and a blank line means a whole group,
		// and the next agent's "Disallow: /" is not meant for this one.
		p.group.closed = p.group.closed || p.group.hasDelay
		return
	}
	switch key, value := splitLine(line); key {
	case "user-agent", "useragent", "user agent":
		p.addAgent(value)
	case "allow":
		p.addPattern(value, true)
	case "disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw":
		p.addPattern(value, false)
	case "crawl-delay", "crawldelay", "crawl delay":
		p.group.hasDelay = true
		if rules := p.current(); rules != nil {
			rules.Delay = max(rules.Delay, parseDelay(value))
		}
	case "sitemap", "site-map":
		if value != "" {
			p.sitemaps = append(p.sitemaps, strings.Clone(strings.ToValidUTF8(value, "\ufffd")))
		}
	}
}

func splitLine(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	key, value, ok := strings.Cut(line, ":")
	if !ok {
		// Two words are a line whose colon was forgotten.
		words := strings.Fields(line)
		if len(words) != 2 {
			return "", ""
		}
		key, value = words[0], words[1]
	}
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

func (p *parser) addAgent(agent string) {
	if p.group.closed {
		p.group = group{}
	}
	p.group.hasDelay = false
	switch {
	case agent == "*" || strings.HasPrefix(agent, "* ") || strings.HasPrefix(agent, "*\t"):
		p.group.forAll = true
	case p.token != "" && productToken(agent) == p.token:
		p.group.forUs, p.named = true, true
	}
}

// current returns the rules that the group being read adds to, or nil if it is for other crawlers.
func (p *parser) current() *Rules {
	switch {
	case p.group.forUs:
		return &p.ours
	case p.group.forAll:
		return &p.fallback
	default:
		return nil
	}
}

func (p *parser) addPattern(pattern string, allow bool) {
	p.group.closed = true
	rules := p.current()
	switch {
	case rules == nil || pattern == "" || (pattern[0] != '/' && pattern[0] != '*'):
	case allow:
		rules.Allow = append(rules.Allow, spellPattern(pattern, allow))
	default:
		rules.Disallow = append(rules.Disallow, spellPattern(pattern, allow))
	}
}

// parseDelay reads "10", "0.5", "0,5" and "10s". Nonsense is no delay.
func parseDelay(value string) time.Duration {
	value, _, _ = strings.Cut(strings.ToLower(value), "s")
	value = strings.TrimSpace(value)
	seconds, _ := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
	if strings.Trim(value, "0123456789.,e") != "" || seconds <= 0 {
		return 0
	}
	return time.Duration(min(seconds, MaxDelay.Seconds()) * float64(time.Second))
}

func longestFirst(patterns []string) []string {
	slices.SortFunc(patterns, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(patterns)
}

func distinct(list []string) []string {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
