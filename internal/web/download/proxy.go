package download

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"trawl/internal/web/weburl"
)

const reasonProxy = "proxy failed"

// parseProxy takes everything before the last "@" as credentials, so a password
// may hold any character, escaped or not. Its errors quote nothing of s.
func parseProxy(s string) (*url.URL, error) {
	scheme, rest, ok := strings.Cut(strings.TrimSpace(s), "://")
	if !ok {
		scheme, rest = "http", scheme
	}
	scheme = strings.ToLower(scheme)
	if !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, scheme) {
		return nil, errors.New("the proxy URL must begin with http://, https:// or socks5://")
	}
	at := strings.LastIndexByte(rest, '@')
	proxy, err := url.Parse(scheme + "://" + rest[at+1:])
	if err != nil || proxy.Hostname() == "" || strings.Count(proxy.Host[strings.LastIndexByte(proxy.Host, ']')+1:], ":") > 1 {
		return nil, errors.New("the proxy URL has no valid host and port; write it as http://user:password@host:port")
	}
	if at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		proxy.User = url.UserPassword(unescape(user), unescape(password))
	}
	return proxy, nil
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// forwards reports whether the proxy reads the request itself, with no tunnel.
func (c *Client) forwards(u weburl.URL) bool {
	return c.proxy != nil && u.Scheme() == "http" && strings.HasPrefix(c.proxy.Scheme, "http")
}

// isProxyFault reports whether err arose on the way to the proxy, and not in the site's handshake through it.
func isProxyFault(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "proxyconnect"
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
	if answer.StatusCode != http.StatusOK {
		return proxyRefusal(answer.StatusCode)
	}
	return nil
}

func proxyRefusal(status int) *Error {
	if status == http.StatusProxyAuthRequired {
		return &Error{ProxyDown, reasonProxy, "the proxy answered 407; check its user name and password"}
	}
	return &Error{ProxyDown, reasonProxy, fmt.Sprintf("the proxy answered %d when asked to connect to the site", status)}
}
