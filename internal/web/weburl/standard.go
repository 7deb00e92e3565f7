package weburl

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// newParser follows two changes to the standard since the library's release:
// "^" is escaped in a path, and an ASCII host is not checked as Punycode.
func newParser() whatwg.Parser {
	var ascii string
	return whatwg.NewParser(
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')),
		whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string {
			ascii = ""
			if strings.Contains(host, "%") || !isASCII(host) {
				return host
			}
			ascii = strings.ToLower(host)
			return strings.ReplaceAll(ascii, "xn--", "n")
		}),
		whatwg.WithPostParseHostFunc(func(_ *whatwg.Url, host string) string { return cmp.Or(ascii, host) }),
	)
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// resolveStandard resolves any link, with the WHATWG library. It is much slower than resolvePlain.
func (u URL) resolveStandard(ref string, enc encoding.Encoding) (URL, error) {
	ref, _, _ = strings.Cut(ref, "#")
	if len(ref) > 2*MaxLength {
		// Parsing can shorten a link, but no real one by this much.
		return URL{}, ErrTooLong
	}
	// The empty fragment keeps a space that stood before the real one from being trimmed.
	parsed, err := newParser().ParseRef(u.href, encodeQuery(escapeInvalid(ref), enc)+"#")
	if err != nil {
		return URL{}, invalid(err)
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" {
		return URL{}, ErrScheme
	}
	credentials := parsed.Username() != "" || parsed.Password() != ""
	parsed.SetUsername("")
	parsed.SetPassword("")
	link, err := split(parsed.Href(true))
	link.credentials = credentials && err == nil
	return link, err
}

func invalid(err error) error {
	switch whatwgerrors.Type(err) {
	case whatwgerrors.MissingSchemeNonRelativeURL:
		return fmt.Errorf("%w: it must begin with http:// or https://", ErrInvalid)
	case whatwgerrors.HostMissing, whatwgerrors.InvalidCredentials:
		return fmt.Errorf("%w: it has no host", ErrInvalid)
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return fmt.Errorf("%w: the port must be a number up to 65535", ErrInvalid)
	default:
		return fmt.Errorf("%w: the host is neither a domain name nor an IP address", ErrInvalid)
	}
}

// escapeInvalid keeps bytes that are not UTF-8, as in a Latin-1 Location
// header. The library would replace them.
func escapeInvalid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var out []byte
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			out = appendEscaped(out, s[0])
		} else {
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return string(out)
}

// encodeQuery escapes a link's query in the page's encoding. The library's own
// option would apply to the path too, and knows single-byte encodings only.
func encodeQuery(ref string, enc encoding.Encoding) string {
	before, query, _ := strings.Cut(ref, "?")
	if enc == nil || isASCII(query) {
		return ref
	}
	var text strings.Builder
	for _, r := range query {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
		case r < utf8.RuneSelf || canEncode(enc, r):
			text.WriteRune(r)
		default:
			text.WriteString("%26%23" + strconv.Itoa(int(r)) + "%3B")
		}
	}
	raw, err := enc.NewEncoder().String(text.String())
	if err != nil {
		return ref
	}
	out := []byte(before + "?")
	for i := range len(raw) {
		if c := raw[i]; c <= ' ' || c > '~' || c == '#' {
			out = appendEscaped(out, c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

func canEncode(enc encoding.Encoding, r rune) bool {
	_, err := enc.NewEncoder().String(string(r))
	return err == nil
}

func appendEscaped(out []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(out, '%', digits[c>>4], digits[c&15])
}
