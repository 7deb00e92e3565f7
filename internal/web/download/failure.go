package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// How far a request got tells whether its failure is the crawl file's, the host's or the page's.
const (
	unsent int32 = iota
	connecting
	connected
)

type progress struct{ step atomic.Int32 }

func (p *progress) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		GetConn: func(string) { p.step.Store(connecting) },
		GotConn: func(httptrace.GotConnInfo) { p.step.Store(connected) },
	}
}

func (c *Client) explain(err error, req Request, step int32) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	host := req.URL.Host()
	tlsFailure := explainTLS(err, host)
	switch {
	case step == connected && !wantsClientCertificate(err):
		return explainAnswer(err, req)
	case step == unsent && !isTimeout(err):
		return &Error{Permanent, "invalid request", cause(err) + "; check the crawl file's headers and methods"}
	case tlsFailure != nil && !isProxyFault(err):
		return tlsFailure
	case c.proxy != nil:
		return &Error{ProxyDown, reasonProxy, fmt.Sprintf("no connection to %s through the proxy: %s", host, cause(err))}
	default:
		return explainConnection(err, host)
	}
}

func explainConnection(err error, host string) *Error {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case isDNS && dns.IsNotFound:
		return &Error{Unreachable, "unknown host", "DNS has no address for " + dns.Name + "; check its spelling"}
	case isDNS:
		return &Error{Unreachable, "DNS failed", fmt.Sprintf("looking up %s: %s; check this machine's network", dns.Name, dns.Err)}
	case isTimeout(err):
		return &Error{Unreachable, "connect timeout", host + " did not accept a connection in time"}
	case strings.Contains(err.Error(), "refused"):
		// The error's number differs on Windows; the word does not.
		return &Error{Unreachable, "connection refused", "nothing is listening at " + host + "; check the address and port"}
	default:
		return &Error{Unreachable, "connection failed", host + ": " + cause(err)}
	}
}

func explainAnswer(err error, req Request) *Error {
	host := req.URL.Host()
	_, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case isTimeout(err):
		return &Error{Transient, "timeout", fmt.Sprintf("%s gave no whole answer within the limit of %s", host, req.Timeout)}
	case isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return &Error{Transient, "connection lost", host + " closed the connection without an answer"}
	case strings.Contains(err.Error(), "headers exceeded"):
		return &Error{Permanent, "header limit", "the response's headers are larger than the limit of " + size(maxHeaderBytes)}
	default:
		// The rest quotes the server's own bytes, which may echo a secret.
		what, _, _ := strings.Cut(err.Error(), `"`)
		return &Error{Transient, "bad response", host + ": " + strings.TrimRight(what, ": ")}
	}
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || (ok && timeout.Timeout())
}

// cause describes err without the addresses that package net adds, because a proxy's address is part of a secret.
func cause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Err != nil {
		return cause(op.Err)
	}
	if isTimeout(err) {
		return "timed out"
	}
	return err.Error()
}

func size(bytes int64) string {
	switch {
	case bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MB", bytes>>20)
	case bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KB", bytes>>10)
	default:
		return fmt.Sprintf("%d bytes", bytes)
	}
}
