package download

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"trawl/internal/web/weburl"
)

// Many servers send their own certificate without the intermediate that links it to a root. Browsers download the
// missing one from the address in the certificate (Authority Information Access, RFC 5280), and so does this file.

const (
	// maxChain bounds the issuers that are looked for above a site's certificate. Real chains have up to three.
	maxChain = 4
	// maxIssuerRequests bounds the requests for one issuer, redirects included.
	maxIssuerRequests = 4
	maxIssuerBytes    = 64 << 10
	issuerTimeout     = 10 * time.Second
	// rememberFor is how long a downloaded issuer is kept, and a completed chain goes unchecked above the issuer.
	rememberFor   = time.Hour
	maxRemembered = 256
)

// roundTrip sends the request, and once more if the host's chain had to be completed. The first try ends in the handshake, so the host sees one request.
func (c *Client) roundTrip(ctx context.Context, req Request) (*http.Response, error) {
	transport, ok := c.completed.get(req.URL.Origin())
	if !ok {
		transport = c.transport
	}
	raw, err := transport.RoundTrip(c.outgoing(req).WithContext(ctx))
	rejected, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || !isUnknownAuthority(rejected) || isProxyFault(err) {
		return raw, err
	}
	transport, err = c.completeChain(ctx, req, rejected)
	if err != nil {
		return nil, err
	}
	c.completed.put(req.URL.Origin(), transport)
	return transport.RoundTrip(c.outgoing(req).WithContext(ctx))
}

// completeChain looks for the missing issuers. If they lead to a trusted root, it returns a transport for this one
// host that trusts its certificate's issuer too. crypto/tls therefore still verifies every connection.
func (c *Client) completeChain(ctx context.Context, req Request, rejected *tls.CertificateVerificationError) (*http.Transport, error) {
	roots, err := c.trustedRoots()
	if err != nil {
		return nil, explainTLS(rejected, req.URL.Host())
	}
	known := slices.Clone(rejected.UnverifiedCertificates)
	leaf, top := known[0], known[0]
	for range maxChain {
		issued := func(issuer *x509.Certificate) bool { return top.CheckSignatureFrom(issuer) == nil }
		if !slices.ContainsFunc(known, issued) && len(top.IssuingCertificateURL) > 0 {
			found, err := c.downloadIssuers(ctx, req, top.IssuingCertificateURL)
			if err != nil {
				return nil, &Error{Unreachable, "bad certificate", fmt.Sprintf(
					"%s sends no intermediate certificate, and downloading it failed (%.110s); save it in a PEM file and set SSL_CERT_FILE to it", req.URL.Host(), err)}
			}
			known = append(known, found...)
		}
		chains, err := leaf.Verify(x509.VerifyOptions{DNSName: req.URL.Hostname(), Roots: roots, Intermediates: poolOf(known)})
		if err == nil {
			roots.AddCert(chains[0][min(1, len(chains[0])-1)])
			return c.newTransport(roots), nil
		}
		rejected = &tls.CertificateVerificationError{UnverifiedCertificates: known, Err: err}
		next := slices.IndexFunc(known, issued)
		if next < 0 || !isUnknownAuthority(err) {
			break
		}
		top = known[next]
	}
	return nil, explainTLS(rejected, req.URL.Host())
}

// trustedRoots returns a copy of the roots that every host is verified against.
func (c *Client) trustedRoots() (*x509.CertPool, error) {
	if roots := c.transport.TLSClientConfig.RootCAs; roots != nil {
		return roots.Clone(), nil
	}
	return x509.SystemCertPool()
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// downloadIssuers reads the first of these addresses that works, behind the guard and the proxy like any request. Like
// browsers it takes http addresses only, since an https one could need a chain completed in its turn.
func (c *Client) downloadIssuers(ctx context.Context, site Request, addresses []string) ([]*x509.Certificate, error) {
	key := addresses[0]
	if found, ok := c.issuers.get(key); ok {
		return found, nil
	}
	failure := errors.New("it has no http:// address")
	for requests := 0; len(addresses) > 0 && requests < maxIssuerRequests; {
		u, err := weburl.Parse(addresses[0])
		addresses = addresses[1:]
		if err != nil || u.Scheme() != "http" {
			continue
		}
		requests++
		header := http.Header{"Accept": {"*/*"}, "User-Agent": site.Header["User-Agent"]}
		resp, err := c.Do(ctx, Request{URL: u, Header: header, Timeout: issuerTimeout, MaxBytes: maxIssuerBytes})
		if err != nil {
			failure = err
			continue
		}
		if found := parseCertificates(resp.Body); len(found) > 0 {
			c.issuers.put(key, found)
			return found, nil
		}
		failure = fmt.Errorf("%s answered %d without a certificate", u, resp.Status)
		if next, err := u.Resolve(resp.Header.Get("Location"), nil); err == nil && next != u {
			addresses = append([]string{next.String()}, addresses...)
		}
	}
	return nil, failure
}

// parseCertificates reads the forms that authorities publish: DER, PEM, or a PKCS #7 bundle.
func parseCertificates(data []byte) []*x509.Certificate {
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	var bundle struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(data, &bundle); err == nil {
		data = bundle.Signed.Certificates.Bytes
	}
	certificates, _ := x509.ParseCertificates(data)
	return certificates
}

// remembered keeps up to maxRemembered values, each for rememberFor. The zero value is empty.
type remembered[T any] struct {
	mu     sync.Mutex
	values map[string]T
	until  time.Time
}

func (r *remembered[T]) get(key string) (T, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	value, ok := r.values[key]
	return value, ok && time.Now().Before(r.until)
}

// put starts afresh when the values are too many or too old, since each is cheap to get again.
func (r *remembered[T]) put(key string, value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.values) >= maxRemembered || !time.Now().Before(r.until) {
		r.values, r.until = map[string]T{}, time.Now().Add(rememberFor)
	}
	r.values[key] = value
}

func (r *remembered[T]) each(visit func(T)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, value := range r.values {
		visit(value)
	}
}
