package download

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

const reasonTLS = "TLS failed"

func newTLSConfig(roots *x509.CertPool) *tls.Config {
	// Browsers still offer RSA key exchange, for old servers that have nothing else. Go prefers the other suites.
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	// Some IIS sites renegotiate on the first request.
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12, CipherSuites: suites, Renegotiation: tls.RenegotiateOnceAsClient}
}

// dialTLS does the handshake that net/http would, so that HTTP/1 responses can be repaired after decryption.
func (c *Client) dialTLS(ctx context.Context, config *tls.Config, network, address string) (net.Conn, error) {
	raw, err := c.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	config = config.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address) // dial has checked the address.
	conn := tls.Client(raw, config)
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, &handshakeError{err}
	}
	if conn.ConnectionState().NegotiatedProtocol == "h2" {
		return conn, nil
	}
	return repairing(conn), nil
}

// handshakeError is a failure after the host accepted the connection, and before TLS was set up.
type handshakeError struct{ error }

func (e *handshakeError) Unwrap() error { return e.error }

// explainTLS returns nil if the failure is not one of TLS.
func explainTLS(err error, host string) *Error {
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Unreachable, "bad certificate", host + ": " + certificateFault(rejected)}
	}
	_, inHandshake := errors.AsType[*handshakeError](err)
	_, isPlain := errors.AsType[tls.RecordHeaderError](err)
	const wayOut = "; ask the site's owner, or use its http:// address if it has one"
	// crypto/tls has no exported types for the alerts that a server sends.
	switch text := err.Error(); {
	case isTimeout(err):
		return nil
	case isPlain:
		return &Error{Unreachable, reasonTLS, host + " does not speak TLS; try http://"}
	case wantsClientCertificate(err):
		return &Error{Unreachable, reasonTLS, host + " wants a client certificate, which trawl cannot send; reach it through a gateway that holds one"}
	case strings.Contains(text, "tls: ") && strings.Contains(text, "protocol version"):
		return &Error{Unreachable, reasonTLS, host + " speaks only a TLS older than 1.2, which browsers refuse too" + wayOut}
	case strings.Contains(text, "tls: handshake failure"):
		return &Error{Unreachable, reasonTLS, host + " has no cipher in common with trawl, or wants a client certificate" + wayOut}
	case inHandshake || strings.Contains(text, "tls: "):
		return &Error{Unreachable, reasonTLS, fmt.Sprintf("%s broke off the handshake (%s); check that it serves this name over https%s", host, cause(err), wayOut)}
	default:
		return nil
	}
}

func certificateFault(rejected *tls.CertificateVerificationError) string {
	if wrong, ok := errors.AsType[x509.HostnameError](rejected.Err); ok {
		if names := wrong.Certificate.DNSNames; len(names) > 0 {
			return fmt.Sprintf("its certificate is for %.100q; crawl the site under such a name", strings.Join(names, ", "))
		}
		return "its certificate lists no host name; the site's owner must replace it"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](rejected.Err); ok && invalid.Reason == x509.Expired {
		return fmt.Sprintf("its certificate is valid only from %s to %s; the site's owner must renew it, unless this machine's clock is wrong",
			invalid.Cert.NotBefore.Format(time.DateOnly), invalid.Cert.NotAfter.Format(time.DateOnly))
	}
	if isUnknownAuthority(rejected) {
		return fmt.Sprintf("its certificate comes from %.60q, which this machine does not trust; if you do, put that authority's certificate in a PEM file and set SSL_CERT_FILE to it",
			rejected.UnverifiedCertificates[0].Issuer.CommonName)
	}
	return fmt.Sprintf("%.150s; the site's owner must replace the certificate", rejected.Err)
}

func isUnknownAuthority(err error) bool {
	_, ok := errors.AsType[x509.UnknownAuthorityError](err)
	return ok
}

// wantsClientCertificate recognises the server's alert. Under TLS 1.3 it comes only after the handshake.
func wantsClientCertificate(err error) bool {
	return strings.Contains(err.Error(), "tls: certificate required") || strings.Contains(err.Error(), "tls: bad certificate")
}
