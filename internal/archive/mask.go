package archive

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Masked stands in for a secret. It needs no escaping in a URL, HTML or JSON.
const Masked = "REDACTED"

// mask keeps secrets out of one exchange.
type mask struct {
	// spellings are longest first, so that a secret inside another leaves no rest.
	spellings []string
	headers   []string
}

func newMask(secrets, headers []string) mask {
	m := mask{headers: headers}
	for _, secret := range secrets {
		if secret != "" {
			m.spellings = append(m.spellings, spellings(secret)...)
		}
	}
	slices.SortFunc(m.spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	m.spellings = slices.Compact(m.spellings)
	return m
}

// spellings are the ways in which a URL, a form, a page or a script would repeat a secret.
func spellings(secret string) []string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret)
	inJSON := quoted.String()[1 : quoted.Len()-len("\"\n")]
	var inScript bytes.Buffer
	json.HTMLEscape(&inScript, []byte(inJSON))
	inForm, inHTML := url.QueryEscape(secret), html.EscapeString(secret)
	all := []string{
		secret, inForm, strings.ReplaceAll(inForm, "+", "%20"), url.PathEscape(secret),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), inScript.String(), inHTML,
	}
	for _, apostrophe := range []string{"'", "&#39;", "&#039;", "&#x27;"} {
		all = append(all, strings.NewReplacer("&#34;", "&quot;", "&#39;", apostrophe).Replace(inHTML))
	}
	// A site echoes the token without its scheme.
	if token, ok := strings.CutPrefix(secret, "Bearer "); ok && token != "" {
		all = append(all, spellings(token)...)
	}
	return all
}

func (m mask) text(s string) string {
	for _, spelling := range m.spellings {
		s = strings.ReplaceAll(s, spelling, Masked)
	}
	return s
}

// bytes copies b only if it holds a secret.
func (m mask) bytes(b []byte) []byte {
	for _, spelling := range m.spellings {
		if bytes.Contains(b, []byte(spelling)) {
			b = bytes.ReplaceAll(b, []byte(spelling), []byte(Masked))
		}
	}
	return b
}

// header copies h without secrets, and without what described the body on the wire.
func (m mask) header(h http.Header) http.Header {
	out := make(http.Header, len(h)+2)
	for name, values := range h {
		switch name = http.CanonicalHeaderKey(name); name {
		case "Cookie", "Set-Cookie", "Set-Cookie2", "Authorization":
		case "Content-Length", "Content-Encoding", "Transfer-Encoding", "Trailer", "Content-Md5", "Content-Digest", "Digest":
		default:
			if strings.HasPrefix(name, "Proxy-") || slices.ContainsFunc(m.headers, func(s string) bool { return strings.EqualFold(s, name) }) {
				continue
			}
			for _, value := range values {
				out[name] = append(out[name], m.text(value))
			}
		}
	}
	return out
}
