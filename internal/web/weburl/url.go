// Package weburl reads http and https URLs as browsers do, by the WHATWG URL
// Standard. A URL is requested as it was linked; only its Key is normalised.
package weburl

import (
	"errors"
	"strings"

	"golang.org/x/text/encoding"
)

// MaxLength bounds a URL in bytes. Common servers refuse a longer request line.
const MaxLength = 8000

// The errors never quote the URL, which may hold a password.
var (
	ErrTooLong = errors.New("the URL is longer than the limit of 8,000 bytes")
	ErrScheme  = errors.New("not an http or https URL")
	ErrInvalid = errors.New("not a valid URL")
)

// URL is an absolute http or https URL without fragment or credentials.
type URL struct {
	href string
	// path and query are offsets in href: of the first slash after the host, and of the "?" or the end.
	path, query uint16
	credentials bool
}

// Parse reads an absolute URL.
func Parse(s string) (URL, error) { return URL{}.Resolve(s, nil) }

// Resolve reads a link on the page at u. The page's encoding, as charset.Text.Encoding gives it, applies to the query; nil is UTF-8.
func (u URL) Resolve(ref string, enc encoding.Encoding) (URL, error) {
	ref = trim(ref)
	if link, ok := u.resolvePlain(ref); ok {
		return link, nil
	}
	if hasOtherScheme(ref) {
		return URL{}, ErrScheme
	}
	return u.resolveStandard(ref, enc)
}

// split finds the parts of a serialised URL.
func split(href string) (URL, error) {
	if len(href) > MaxLength {
		return URL{}, ErrTooLong
	}
	host := strings.IndexByte(href, '/') + len("//")
	path := host + strings.IndexByte(href[host:], '/')
	query := strings.IndexByte(href, '?')
	if query < 0 {
		query = len(href)
	}
	return URL{href: href, path: uint16(path), query: uint16(query)}, nil
}

// String is the whole URL, as linked.
func (u URL) String() string { return u.href }

// IsZero reports whether u is the zero value, whose parts are all empty.
func (u URL) IsZero() bool { return u.href == "" }

// Scheme is "http" or "https".
func (u URL) Scheme() string {
	scheme, _, _ := strings.Cut(u.href, ":")
	return scheme
}

// Host is in lower-case ASCII, with the port unless that is the scheme's default.
func (u URL) Host() string {
	if u.IsZero() {
		return ""
	}
	return u.href[len(u.Scheme())+len("://") : u.path]
}

// Hostname is the host without a port or the brackets of an IPv6 address.
func (u URL) Hostname() string {
	name, _ := u.hostAndPort()
	return name
}

// Port is empty for the scheme's default.
func (u URL) Port() string {
	_, port := u.hostAndPort()
	return port
}

func (u URL) hostAndPort() (name, port string) {
	host := u.Host()
	if inside, ok := strings.CutPrefix(host, "["); ok {
		name, port, _ = strings.Cut(inside, "]")
		return name, strings.TrimPrefix(port, ":")
	}
	name, port, _ = strings.Cut(host, ":")
	return name, port
}

// Origin is the scheme and host, with no final slash.
func (u URL) Origin() string { return u.href[:u.path] }

// Path keeps its percent-escapes.
func (u URL) Path() string { return u.href[u.path:u.query] }

// Query keeps its percent-escapes and has no leading "?".
func (u URL) Query() string { return strings.TrimPrefix(u.href[u.query:], "?") }

// Target is the path and query as they are requested.
func (u URL) Target() string { return u.href[u.path:] }

// HadCredentials reports whether a user name or password was dropped from the URL.
func (u URL) HadCredentials() bool { return u.credentials }

// MarshalText stores a URL as its string.
func (u URL) MarshalText() ([]byte, error) { return []byte(u.href), nil }

// UnmarshalText reads empty text as the zero URL.
func (u *URL) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*u = URL{}
		return nil
	}
	*u, err = Parse(string(text))
	return err
}
