// Package archive keeps a batch's requests and responses as one WARC 1.1 file,
// without credentials or cookies. Each record is its own gzip member, so one
// response can be read back from its offset and length alone.
package archive

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"trawl/internal/web/redact"
	"trawl/internal/web/weburl"
)

// Exchange is one request and its response. Each redirect is an Exchange of its own.
type Exchange struct {
	URL weburl.URL
	// Method is empty for GET.
	Method, RequestBody string
	RequestHeader       http.Header
	At                  time.Time
	Status              int
	Header              http.Header
	// Body is decoded.
	Body []byte
	// Unread says that the response had a body which was not downloaded. Its record is marked as truncated.
	Unread bool
	// SecretHeaders names headers to leave out, beside cookies and credentials.
	SecretHeaders []string
	// Secrets are masked in the URL, the headers and the bodies.
	Secrets []string
}

// File is a WARC file in memory. It is safe for concurrent use.
type File struct {
	infoID      string
	compressors sync.Pool

	mu   sync.Mutex
	file []byte
}

// NewFile starts a file with a warcinfo record of these fields.
func NewFile(info map[string]string) *File {
	b := &File{infoID: newID()}
	var block bytes.Buffer
	fields := map[string]string{"software": "trawl", "format": "WARC File Format 1.1"}
	maps.Copy(fields, info)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fmt.Fprintf(&block, "%s: %s\r\n", strings.Join(strings.Fields(name), "-"), strings.Join(strings.Fields(fields[name]), " "))
	}
	b.file = b.compress(record{kind: "warcinfo", id: b.infoID, at: time.Now(), contentType: "application/warc-fields", head: block.Bytes()})
	return b
}

// Add appends the response and its request, and returns the place of the response.
func (b *File) Add(e Exchange) (offset, length int64, err error) {
	if e.URL.IsZero() || e.Status < 100 || e.Status > 999 {
		return 0, 0, errors.New("archive an exchange: it has no URL or no status")
	}
	m := mask{redact.New(e.Secrets...), e.SecretHeaders}
	shared := []string{"WARC-Target-URI: " + e.URL.Origin() + m.String(e.URL.Target()), "WARC-Warcinfo-ID: " + b.infoID}
	response, request := responseRecord(e, m), requestRecord(e, m)
	response.fields = shared
	request.fields = slices.Concat(shared, []string{"WARC-Concurrent-To: " + response.id})
	first, second := b.compress(response), b.compress(request)

	b.mu.Lock()
	defer b.mu.Unlock()
	offset = int64(len(b.file))
	b.file = append(append(b.file, first...), second...)
	return offset, int64(len(first)), nil
}

// Bytes is the file so far. The caller must not change it.
func (b *File) Bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.file)
}

// Size is the length of Bytes.
func (b *File) Size() int { return len(b.Bytes()) }

func responseRecord(e Exchange, m mask) record {
	body := m.Bytes(e.Body)
	status := fmt.Sprintf("HTTP/1.1 %d %s", e.Status, cmp.Or(http.StatusText(e.Status), "Unknown"))
	header := m.header(e.Header)
	if !e.Unread {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	response := httpRecord("response", e.At, status, header, body)
	response.truncated = e.Unread
	return response
}

func requestRecord(e Exchange, m mask) record {
	body := m.String(e.RequestBody)
	header := m.header(e.RequestHeader)
	header.Set("Host", cmp.Or(header.Get("Host"), e.URL.Host()))
	if body != "" {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	line := cmp.Or(e.Method, http.MethodGet) + " " + m.String(e.URL.Target()) + " HTTP/1.1"
	return httpRecord("request", e.At, line, header, []byte(body))
}
