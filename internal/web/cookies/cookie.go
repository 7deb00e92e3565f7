// Package cookies is an RFC 6265 jar that can be stored between batches. Like a
// browser, and unlike net/http, it sends names and values back as it got them.
package cookies

import (
	"encoding/json"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// Cookie is identified by its Name, Domain and Path.
type Cookie struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is zero for a session cookie, which lasts as long as the stored jar.
	// Among Changes, a time in the past is a deletion.
	Expires  time.Time `json:"expires,omitzero"`
	HostOnly bool      `json:"host_only,omitempty"`
	Secure   bool      `json:"secure,omitempty"`
	HTTPOnly bool      `json:"http_only,omitempty"`
	// Fixed marks a cookie that the crawl file gives by name. It is sent until the site sets one of that name.
	Fixed bool `json:"fixed,omitempty"`
}

// Fixed makes a cookie for a whole site and its subdomains.
func Fixed(site, name, value string) Cookie {
	return Cookie{Name: name, Value: value, Domain: strings.ToLower(site), Path: "/", Fixed: true}
}

// Site is a host's registrable domain, or the host itself if it has none. No cookie crosses sites.
func Site(hostname string) string {
	hostname = strings.TrimSuffix(strings.ToLower(hostname), ".")
	if isIP(hostname) {
		return hostname
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(hostname); err == nil {
		return site
	}
	return hostname
}

// Site is the site that the cookie belongs to.
func (c Cookie) Site() string { return Site(c.Domain) }

func isIP(hostname string) bool {
	_, err := netip.ParseAddr(hostname)
	return err == nil
}

func (c Cookie) sameIdentity(other Cookie) bool {
	return c.Name == other.Name && c.Domain == other.Domain && c.Path == other.Path
}

func (c Cookie) expired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

func (c Cookie) goesTo(hostname, path string, secure bool) bool {
	rest, under := strings.CutPrefix(path, c.Path)
	return under && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.Path, "/")) &&
		(secure || !c.Secure) && (hostname == c.Domain || (!c.HostOnly && isSubdomain(hostname, c.Domain)))
}

func isSubdomain(hostname, domain string) bool {
	label, ok := strings.CutSuffix(hostname, domain)
	return ok && strings.HasSuffix(label, ".")
}

// storedSize is an upper bound of the length of the cookie's JSON.
func (c Cookie) storedSize() int {
	size := 200
	for _, s := range [...]string{c.Name, c.Value, c.Domain, c.Path} {
		for i := range len(s) {
			if b := s[i]; b < ' ' || b > '~' || strings.IndexByte(`"\<>&`, b) >= 0 {
				size += len(`\u0000`)
			} else {
				size++
			}
		}
	}
	return size
}

// fields is a Cookie without its methods, so that encoding it does not call MarshalJSON again.
type fields Cookie

// stored keeps bytes that are not UTF-8, which a JSON string would replace.
type stored struct {
	fields
	RawName  []byte `json:"raw_name,omitempty"`
	RawValue []byte `json:"raw_value,omitempty"`
}

// MarshalJSON keeps the name and value byte for byte.
func (c Cookie) MarshalJSON() ([]byte, error) {
	s := stored{fields: fields(c)}
	if !utf8.ValidString(c.Name) {
		s.Name, s.RawName = "", []byte(c.Name)
	}
	if !utf8.ValidString(c.Value) {
		s.Value, s.RawValue = "", []byte(c.Value)
	}
	return json.Marshal(s)
}

// UnmarshalJSON reverses MarshalJSON.
func (c *Cookie) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	s.Name += string(s.RawName)
	s.Value += string(s.RawValue)
	*c = Cookie(s.fields)
	return nil
}
