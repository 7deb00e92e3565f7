package download

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/web/weburl"
)

// Guard keeps a crawled page from steering requests into the crawler's own
// network. The zero value admits public addresses only.
type Guard struct {
	// Named reports whether the crawl file names this host, which may then be private. It is nil on Lambda.
	Named func(hostname string) bool
	// Allow lists the private ranges that may be reached.
	Allow []netip.Prefix
	// RuntimeAPI is the host and port in AWS_LAMBDA_RUNTIME_API, or empty.
	RuntimeAPI string
}

var (
	// offLimits holds the link-local ranges and EC2's IPv6 services, its metadata among them.
	offLimits = prefixes("169.254.0.0/16 fe80::/10 fd00:ec2::/32")
	// special holds the rest of what IANA's registries say is not globally reachable.
	special = prefixes(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
		2001::/23 2001:db8::/32 3fff::/20`)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// wrappers are the IPv6 ranges whose last four bytes are an IPv4 address: NAT64, its local form, and the translated form.
	wrappers  = prefixes("64:ff9b::/96 64:ff9b:1::/96 ::ffff:0:0:0/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// Check returns a Forbidden *Error unless addr may be dialled for hostname.
func (g Guard) Check(hostname string, addr netip.AddrPort) error {
	ip := destination(addr.Addr())
	switch {
	case g.isOffLimits(addr):
		return &Error{Forbidden, "forbidden address", fmt.Sprintf(
			"%s is at %s, which is link-local, a metadata service or Lambda's runtime API, and is never reached", hostname, addr)}
	case isPublic(ip), within(g.Allow, ip), within(g.Allow, addr.Addr()), g.Named != nil && g.Named(hostname):
		return nil
	default:
		return &Error{Forbidden, "private address", fmt.Sprintf(
			"%s is at %s, which is not public; to crawl it, add %s to scope.allow_networks", hostname, ip, netip.PrefixFrom(ip, ip.BitLen()))}
	}
}

// checkUnresolved guards a request that goes through a proxy. The proxy resolves names, so only IP addresses and localhost names can
// be judged here.
func (g Guard) checkUnresolved(u weburl.URL) error {
	ip, err := netip.ParseAddr(u.Hostname())
	if err != nil {
		if !strings.HasSuffix("."+strings.TrimSuffix(u.Hostname(), "."), ".localhost") {
			return nil
		}
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	fallback := "80"
	if u.Scheme() == "https" {
		fallback = "443"
	}
	port, _ := strconv.ParseUint(cmp.Or(u.Port(), fallback), 10, 16)
	return g.Check(u.Hostname(), netip.AddrPortFrom(ip, uint16(port)))
}

func (g Guard) isOffLimits(addr netip.AddrPort) bool {
	ip := destination(addr.Addr())
	if within(offLimits, ip) {
		return true
	}
	host, port, err := net.SplitHostPort(g.RuntimeAPI)
	if err != nil || port != strconv.Itoa(int(addr.Port())) {
		return false
	}
	api, err := netip.ParseAddr(host)
	if err != nil || api.IsUnspecified() {
		// A name or a wildcard could be any address of this machine.
		return !isPublic(ip)
	}
	return ip == destination(api) || (api.IsLoopback() && (ip.IsLoopback() || ip.IsUnspecified()))
}

// destination unwraps an IPv6 address that only carries an IPv4 one.
func destination(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("").Unmap()
	b := ip.As16()
	switch {
	case within(wrappers, ip):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(ip):
		return netip.AddrFrom4([4]byte(b[2:6]))
	default:
		return ip
	}
}

func isPublic(ip netip.Addr) bool {
	return (ip.Is4() || globalIPv6.Contains(ip)) && !within(special, ip)
}

func within(ranges []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(ip) })
}

func prefixes(list string) []netip.Prefix {
	var ranges []netip.Prefix
	for _, s := range strings.Fields(list) {
		ranges = append(ranges, netip.MustParsePrefix(s))
	}
	return ranges
}
