package download

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"syscall"
)

// maxOpen is the number of open connections at which the idle ones are dropped.
// Lambda has 1,024 descriptors, and the transport's own cap leaves out HTTP/2.
const maxOpen = 384

// dial applies the guard to each address just before the connection to it,
// so no DNS answer can change between the check and the use.
func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	hostname, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if c.open.Load() >= maxOpen {
		c.Close()
	}
	var admitted atomic.Bool
	dialer := net.Dialer{Timeout: connectTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		addr, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		if err := c.checkDialled(hostname, addr); err != nil {
			return err
		}
		admitted.Store(true)
		return nil
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if err == nil {
		c.open.Add(1)
		return &countedConn{Conn: conn, open: &c.open}, nil
	}
	if _, refused := errors.AsType[*Error](err); refused && admitted.Load() {
		// The dialer reports the first address only. Another passed the guard, and may answer later.
		return nil, errors.New("no allowed address accepted the connection")
	}
	return nil, err
}

func (c *Client) checkDialled(hostname string, addr netip.AddrPort) error {
	if c.proxy == nil {
		return c.guard.Check(hostname, addr)
	}
	// With a proxy, only the proxy is ever dialled. The user chose it, so its address may be private.
	if c.guard.isOffLimits(addr) {
		return &Error{ProxyDown, reasonProxy, "the proxy's address is link-local or Lambda's runtime API, and is never reached; use another proxy"}
	}
	return nil
}

type countedConn struct {
	net.Conn
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.Conn.Close()
}
