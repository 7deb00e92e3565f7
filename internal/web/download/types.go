// Package download sends one HTTP request and reads its answer, within limits
// and behind the address guard. It follows no redirect and keeps no cookie.
package download

import (
	"net/http"
	"time"

	"trawl/internal/web/weburl"
)

// The limits of a Request that names none.
const (
	DefaultTimeout  = 30 * time.Second
	DefaultMaxBytes = 32 << 20
)

// Request is one HTTP request. Each redirect is a Request of its own.
type Request struct {
	// Method is empty for GET.
	Method string
	URL    weburl.URL
	// Header is sent as it is, with an Accept and an Accept-Encoding if it has none. It is not changed.
	Header http.Header
	Body   string
	// Timeout runs from the dial to the body's last byte. Zero is DefaultTimeout.
	Timeout time.Duration
	// MaxBytes bounds the body after decompression. Zero is DefaultMaxBytes.
	MaxBytes int64
	// Gunzip unpacks a body that is itself a gzip file, as it would a content coding.
	Gunzip bool
	// Truncate keeps the first MaxBytes of a longer body instead of failing.
	Truncate bool
	// Skip, when set, is asked once the headers are in. If it says yes, the body is not read.
	Skip func(status int, header http.Header) bool
}

// Response is a whole answer, of any status.
type Response struct {
	Status int
	// Header has no Content-Encoding: Body is decoded.
	Header http.Header
	// Body is empty if the status is not 2xx and the body was cut, corrupt, too large or too slow.
	Body []byte
	// Skipped is set when Request.Skip left a body unread.
	Skipped bool

	buffer *buffer
}

// Release hands Body's memory to a later response. It is optional. Afterwards
// nothing may use Body, or a slice of it.
func (r *Response) Release() {
	if r != nil && r.buffer != nil {
		r.buffer.release()
		r.buffer, r.Body = nil, nil
	}
}

// Kind sorts failures by what the crawl should do about them.
type Kind int

const (
	// Unreachable means that no connection could be made (DNS, dial or TLS),
	// which is never the URL's own fault.
	Unreachable Kind = iota + 1
	// Transient may go better next time: a timeout, a reset, a truncated or corrupt body.
	Transient
	// Permanent would fail the same way again: a body over the limit, an unknown content coding.
	Permanent
	// Forbidden means that the address guard refused the address.
	Forbidden
	// ProxyDown means that the proxy could not be reached, or would not connect to the site.
	ProxyDown
)

// Error is a request that got no whole answer. It never holds a secret.
type Error struct {
	Kind Kind
	// Reason is short and constant, for counting: "timeout", "connection refused", "body limit".
	Reason string
	// Detail is for people: the cause and, where there is one, the way out.
	Detail string
}

func (e *Error) Error() string { return e.Reason + ": " + e.Detail }
