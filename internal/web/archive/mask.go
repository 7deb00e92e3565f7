package archive

import (
	"net/http"
	"slices"
	"strings"

	"trawl/internal/web/redact"
)

// mask keeps secrets out of one exchange.
type mask struct {
	redact.Mask
	headers []string
}

// header copies h without secrets, and without the headers that described the body before it was decoded.
func (m mask) header(h http.Header) http.Header {
	out := make(http.Header, len(h)+2)
	for name, values := range h {
		name = http.CanonicalHeaderKey(name)
		switch name {
		case "Cookie", "Set-Cookie", "Set-Cookie2", "Authorization":
		case "Content-Length", "Content-Encoding", "Transfer-Encoding", "Trailer", "Content-Md5", "Content-Digest", "Digest":
		default:
			if strings.HasPrefix(name, "Proxy-") || slices.ContainsFunc(m.headers, func(s string) bool { return strings.EqualFold(s, name) }) {
				continue
			}
			for _, value := range values {
				out[name] = append(out[name], m.String(value))
			}
		}
	}
	return out
}
