package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// Most links need no escaping and no repair. This file resolves those with at
// most one allocation, and reports false for all others, which standard.go takes.

const (
	inHost uint8 = 1 << iota
	inPath
	inQuery
	unreserved
)

// classes says in which parts of a URL a byte stands for itself.
var classes = func() (table [256]uint8) {
	for chars, class := range map[string]uint8{
		"abcdefghijklmnopqrstuvwxyz0123456789-._": inHost | inPath | inQuery | unreserved,
		"ABCDEFGHIJKLMNOPQRSTUVWXYZ~":             inPath | inQuery | unreserved,
		"!$%&()*+,/:;=@[]|":                       inPath | inQuery,
		"'":                                       inPath,
		"?\\^`{}":                                 inQuery,
	} {
		for i := range len(chars) {
			table[chars[i]] = class
		}
	}
	return table
}()

// span counts the leading bytes of s that are in class.
func span(s string, class uint8) int {
	for i := range len(s) {
		if classes[s[i]]&class == 0 {
			return i
		}
	}
	return len(s)
}

// trim drops the spaces and control characters around a link.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
}

func (u URL) resolvePlain(ref string) (URL, bool) {
	if i := strings.IndexByte(ref, '#'); i >= 0 {
		ref = ref[:i]
	}
	switch {
	case strings.HasPrefix(ref, "https://"):
		return absolutePlain(ref, len("https://"), "443")
	case strings.HasPrefix(ref, "http://"):
		return absolutePlain(ref, len("http://"), "80")
	case u.IsZero():
		return URL{}, false
	case ref == "":
		u.credentials = false
		return u, true
	case strings.HasPrefix(ref, "//"):
		return u.resolvePlain(u.Scheme() + ":" + ref)
	case ref[0] == '/':
		return u.join(int(u.path), ref)
	case ref[0] == '?':
		return u.join(int(u.query), ref)
	default:
		return u.relativePlain(ref)
	}
}

func absolutePlain(ref string, host int, defaultPort string) (URL, bool) {
	path := host + span(ref[host:], inHost)
	if !plainHostname(ref[host:path]) {
		return URL{}, false
	}
	if rest, ok := strings.CutPrefix(ref[path:], ":"); ok {
		port, _, _ := strings.Cut(rest, "/")
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' || port == defaultPort {
			return URL{}, false
		}
		path += len(":") + len(port)
	}
	if path == len(ref) {
		ref += "/"
	}
	query, ok := plainTarget(ref[path:])
	if !ok || ref[path] != '/' || len(ref) > MaxLength {
		return URL{}, false
	}
	return URL{href: ref, path: uint16(path), query: uint16(path + query)}, true
}

// plainHostname is false for an unusual spelling of an IPv4 address, such as "0x7f.1".
func plainHostname(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if last == "" {
		return false
	}
	if last[0] >= 'a' {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

func (u URL) relativePlain(ref string) (URL, bool) {
	if i := strings.IndexAny(ref, ":/?"); i >= 0 && ref[i] == ':' {
		return URL{}, false
	}
	keep := strings.LastIndexByte(u.href[:u.query], '/') + 1
	for {
		switch {
		case strings.HasPrefix(ref, "./"):
			ref = ref[len("./"):]
		case strings.HasPrefix(ref, "../"):
			ref = ref[len("../"):]
			if keep > int(u.path)+1 {
				keep = strings.LastIndexByte(u.href[:keep-1], '/') + 1
			}
		default:
			return u.join(keep, ref)
		}
	}
}

// join puts tail after the first keep bytes of u.
func (u URL) join(keep int, tail string) (URL, bool) {
	query, ok := plainTarget(tail)
	if !ok || keep+len(tail) > MaxLength {
		return URL{}, false
	}
	return URL{href: u.href[:keep] + tail, path: u.path, query: uint16(keep + query)}, true
}

// plainTarget reports whether a path and query can stand as they are, and where the path ends.
func plainTarget(s string) (query int, ok bool) {
	query = span(s, inPath)
	if rest := s[query:]; rest != "" && (rest[0] != '?' || span(rest, inQuery) < len(rest)) {
		return 0, false
	}
	for i := range query {
		if (s[i] == '.' || s[i] == '%') && (i == 0 || s[i-1] == '/') && mayBeDotSegment(s[i:query]) {
			return 0, false
		}
	}
	return query, true
}

func mayBeDotSegment(s string) bool {
	return s[0] == '.' || strings.HasPrefix(s, "%2e") || strings.HasPrefix(s, "%2E")
}

// hasOtherScheme spots mailto:, javascript:, data: and the like without parsing them.
func hasOtherScheme(ref string) bool {
	n := 0
	for n < len(ref) && 'a' <= ref[n]|0x20 && ref[n]|0x20 <= 'z' {
		n++
	}
	scheme := ref[:n]
	return n > 0 && strings.HasPrefix(ref[n:], ":") && !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https")
}
