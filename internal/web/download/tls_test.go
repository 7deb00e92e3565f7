package download

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

type identity struct {
	*x509.Certificate
	key crypto.Signer
}

// issue makes a certificate for 127.0.0.1 and shop.test that may sign others. Without a parent it is a root.
func issue(t *testing.T, name string, parent *identity, change func(*identity)) *identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	id := &identity{key: key, Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, DNSNames: []string{"shop.test"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
	}}
	if change != nil {
		change(id)
	}
	if parent == nil {
		parent = id
	}
	der, err := x509.CreateCertificate(rand.Reader, id.Certificate, parent.Certificate, id.key.Public(), parent.key)
	if err == nil {
		id.Certificate, err = x509.ParseCertificate(der)
	}
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func issuerAt(address string) func(*identity) {
	return func(id *identity) { id.IssuingCertificateURL = []string{address} }
}

// serveTLS sends the leaf alone, and closes each connection so that every request has a handshake.
func serveTLS(t *testing.T, leaf *identity, config *tls.Config) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
		fmt.Fprint(w, "page")
	}))
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: leaf.key}}
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func publish(t *testing.T, data []byte, requests *atomic.Int32) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/issuer", http.StatusFound)
			return
		}
		requests.Add(1)
		_, _ = w.Write(data)
	})
}

func clientOf(t *testing.T, root *identity, opts Options) *Client {
	c := newClient(t, opts)
	c.transport.TLSClientConfig.RootCAs = poolOf([]*x509.Certificate{root.Certificate})
	return c
}

func pkcs7(t *testing.T, certificate []byte) []byte {
	wrap := func(class, tag int, parts ...any) asn1.RawValue {
		value := asn1.RawValue{Class: class, Tag: tag, IsCompound: true}
		for _, part := range parts {
			der, err := asn1.Marshal(part)
			if err != nil {
				t.Fatal(err)
			}
			value.Bytes = append(value.Bytes, der...)
		}
		return value
	}
	signed := wrap(0, asn1.TagSequence, 1, wrap(0, asn1.TagSet), wrap(0, asn1.TagSequence, asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}),
		wrap(asn1.ClassContextSpecific, 0, asn1.RawValue{FullBytes: certificate}), wrap(0, asn1.TagSet))
	return wrap(0, 0, wrap(0, asn1.TagSequence, asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2}, wrap(asn1.ClassContextSpecific, 0, signed))).Bytes
}

func TestMissingIntermediatesAreDownloadedOnce(t *testing.T) {
	root := issue(t, "root", nil, nil)
	upper := issue(t, "upper", root, nil)
	for form, data := range map[string][]byte{
		"DER": upper.Raw, "PEM": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upper.Raw}), "PKCS #7": pkcs7(t, upper.Raw),
	} {
		var requests atomic.Int32
		lower := issue(t, "lower", upper, issuerAt(publish(t, data, &requests)))
		leaf := issue(t, "leaf", lower, issuerAt(publish(t, lower.Raw, &requests)))
		c := clientOf(t, root, Options{Guard: loopback})
		one, other := serveTLS(t, leaf, &tls.Config{}), serveTLS(t, leaf, &tls.Config{})
		for _, site := range []string{one.URL, one.URL, other.URL} {
			wantBody(t, c, get(t, site), "page")
		}
		if requests.Load() != 2 {
			t.Errorf("%s: two issuers took %d downloads", form, requests.Load())
		}
	}
}

func TestIssuerIsDownloadedThroughTheProxy(t *testing.T) {
	root := issue(t, "root", nil, nil)
	middle := issue(t, "middle", root, nil)
	site := serveTLS(t, issue(t, "leaf", middle, issuerAt("http://authority.test/")), &tls.Config{})
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "authority.test" {
			_, _ = w.Write(middle.Raw)
			return
		}
		conn, _, _ := w.(http.Hijacker).Hijack()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		splice(conn, site)
	})
	wantBody(t, clientOf(t, root, Options{Proxy: proxy}), get(t, "https://shop.test/"), "page")
}

func TestIssuerAtAPrivateAddressIsNotDownloaded(t *testing.T) {
	var requests atomic.Int32
	root := issue(t, "root", nil, nil)
	middle := issue(t, "middle", root, nil)
	address := strings.Replace(publish(t, middle.Raw, &requests), "127.0.0.1", "localhost", 1)
	site := serveTLS(t, issue(t, "leaf", middle, issuerAt(address)), &tls.Config{})
	c := clientOf(t, root, Options{Guard: Guard{Named: func(hostname string) bool { return hostname == "127.0.0.1" }}})
	if _, err := c.Do(t.Context(), get(t, site.URL)); err == nil || !strings.Contains(err.Error(), "private address") || requests.Load() > 0 {
		t.Errorf("after %d downloads: %v", requests.Load(), err)
	}
}

func TestServerWithOnlyRSAKeyExchangeIsRead(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	root := issue(t, "root", nil, nil)
	leaf := issue(t, "leaf", root, func(id *identity) { id.key = key })
	for _, suite := range []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_CBC_SHA} {
		site := serveTLS(t, leaf, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{suite}})
		wantBody(t, clientOf(t, root, Options{Guard: loopback}), get(t, site.URL), "page")
	}
}

func TestTLSFailureNamesItsCause(t *testing.T) {
	root, stranger := issue(t, "root", nil, nil), issue(t, "stranger", nil, nil)
	expired := func(id *identity) { id.NotAfter = time.Now().Add(-time.Hour) }
	good := issue(t, "leaf", root, nil)
	site := func(leaf *identity) string { return serveTLS(t, leaf, &tls.Config{}).URL }
	under := func(issuer *identity) string {
		return site(issue(t, "leaf", issuer, issuerAt(publish(t, issuer.Raw, new(atomic.Int32)))))
	}
	for _, c := range []struct{ url, want string }{
		{site(stranger), `comes from "stranger"`},
		{under(stranger), "SSL_CERT_FILE"},
		{under(issue(t, "middle", stranger, nil)), "SSL_CERT_FILE"},
		{under(issue(t, "middle", root, expired)), "bad certificate"},
		{site(issue(t, "leaf", stranger, issuerAt(serve(t, http.NotFound)))), "answered 404"},
		{site(issue(t, "leaf", root, expired)), "valid only from"},
		{site(issue(t, "leaf", root, func(id *identity) { id.IPAddresses = nil })), `is for "shop.test"`},
		{serveTLS(t, good, &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}).URL, "older than 1.2"},
		{serveTLS(t, good, &tls.Config{ClientAuth: tls.RequireAnyClientCert}).URL, "client certificate"},
		{serveTLS(t, good, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_RC4_128_SHA}}).URL, "no cipher in common"},
		{"https://" + serveTCP(t, func(net.Conn) {}), "broke off the handshake"},
	} {
		if _, err := clientOf(t, root, Options{Guard: loopback}).Do(t.Context(), get(t, c.url)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
