package crawlfile

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"trawl/internal/web/weburl"
)

var (
	hostAndPort = regexp.MustCompile(`^(\[[0-9a-fA-F:.]+\]|[^\s:/\\?#@*,;|\[\]]+)(?::(\d+))?$`)
	pastedHost  = regexp.MustCompile(`^(?:\w+://)?(?:.*@)?([^/?#]+)`)
)

func (r *reader) scope(n *node) {
	s := &r.crawl.Scope
	for _, entry := range r.list(n.get("hosts")) {
		s.Hosts = append(s.Hosts, r.host(entry))
	}
	s.Include = r.pathPatterns(n.get("include"))
	s.Exclude = r.pathPatterns(n.get("exclude"))
	if depth := n.get("max_depth"); !depth.says("none") && !depth.says("unlimited") {
		s.MaxDepth = r.count(depth, s.MaxDepth, 0, unbounded)
	}
	s.MaxPages = r.count(n.get("max_pages"), s.MaxPages, 1, unbounded)
	for _, entry := range r.list(n.get("allow_networks")) {
		s.AllowNetworks = append(s.AllowNetworks, r.network(entry))
	}
}

// host returns "name", "name:port" or "*.name", spelled as a URL's host is.
func (r *reader) host(n *node) string {
	text := r.text(n)
	name, wildcard := strings.CutPrefix(text, "*.")
	if addr, err := netip.ParseAddr(name); err == nil && addr.Is6() {
		name = "[" + name + "]"
	}
	m := hostAndPort.FindStringSubmatch(name)
	if m == nil || strings.HasPrefix(name, ".") {
		r.fail(n, "%s", hostFault(text))
		return ""
	}
	u, err := weburl.Parse("http://" + m[1])
	if err != nil {
		r.fail(n, "%s", hostFault(text))
		return ""
	}
	host := u.Host()
	if wildcard {
		host = "*." + host
	}
	if m[2] == "" {
		return host
	}
	port, err := strconv.ParseUint(m[2], 10, 16)
	switch {
	case err != nil || port == 0:
		r.fail(n, "the port of %q must be from 1 to 65535", text)
	case wildcard:
		r.fail(n, "%q has both * and a port; write %q", text, host)
	}
	return fmt.Sprintf("%s:%d", host, port)
}

func hostFault(text string) string {
	if m := pastedHost.FindStringSubmatch(text); m != nil && strings.ContainsAny(text, "/@") {
		return fmt.Sprintf("hosts takes host names, not URLs; write %q, and narrow its paths with include", m[1])
	}
	return fmt.Sprintf("%q is not a host; write shop.example, shop.example:8080 or '*.shop.example', one to an entry", text)
}

func (r *reader) network(n *node) netip.Prefix {
	text := r.text(n)
	if addr, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		addr = addr.Unmap().WithZone("")
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		r.fail(n, "allow_networks takes addresses and ranges, such as 127.0.0.1 or 10.0.0.0/8, not %q", text)
	}
	return prefix.Masked()
}
