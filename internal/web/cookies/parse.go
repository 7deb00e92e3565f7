package cookies

import (
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"trawl/internal/web/weburl"
)

// These are the limits of browsers.
const (
	// MaxCookieBytes bounds a name and value together. A larger cookie is ignored.
	MaxCookieBytes = 4096
	maxPathBytes   = 1024
	maxLifetime    = 400 * 24 * time.Hour
)

// parse reads one Set-Cookie line from u, and reports false if a browser would ignore it.
func parse(line string, u weburl.URL, now time.Time) (Cookie, bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", name
	}
	c := Cookie{Name: trim(name), Value: trim(value)}
	c.readAttributes(attributes, now)
	if !strings.HasPrefix(c.Path, "/") {
		c.Path = u.Path()[:max(1, strings.LastIndexByte(u.Path(), '/'))]
	}
	return c, c.sendable() && len(c.Path) <= maxPathBytes && utf8.ValidString(c.Path) && c.claimDomain(hostnameOf(u))
}

func (c *Cookie) readAttributes(attributes string, now time.Time) {
	hasMaxAge := false
	for attribute := range strings.SplitSeq(attributes, ";") {
		key, value, _ := strings.Cut(attribute, "=")
		value = trim(value)
		switch strings.ToLower(trim(key)) {
		case "max-age":
			if seconds, err := strconv.ParseInt(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
				c.Expires, hasMaxAge = now.Add(time.Duration(seconds)*time.Second).UTC(), true
			}
		case "expires":
			if date, ok := parseDate(value); ok && !hasMaxAge {
				c.Expires = date
			}
		case "domain":
			if value != "" {
				c.Domain = strings.ToLower(strings.TrimPrefix(value, "."))
			}
		case "path":
			c.Path = value
		case "secure":
			c.Secure = true
		case "httponly":
			c.HTTPOnly = true
		}
	}
	if latest := now.Add(maxLifetime).UTC(); c.Expires.After(latest) {
		c.Expires = latest
	}
}

// claimDomain reports whether hostname may set the cookie for its Domain, and fills in a missing one.
func (c *Cookie) claimDomain(hostname string) bool {
	if c.Domain == "" {
		c.Domain, c.HostOnly = hostname, true
		return true
	}
	// Sharing the site rules out public suffixes and the tail of an IP address.
	return (c.Domain == hostname || isSubdomain(hostname, c.Domain)) && c.Site() == Site(hostname)
}

// sendable reports whether the cookie can stand in a Cookie header as one pair.
func (c Cookie) sendable() bool {
	pair := c.Name + c.Value
	return pair != "" && len(pair) <= MaxCookieBytes &&
		!strings.ContainsFunc(pair, func(r rune) bool { return (r < ' ' && r != '\t') || r == 0x7f || r == ';' })
}

func trim(s string) string { return strings.Trim(s, " \t") }
