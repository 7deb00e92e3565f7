package archive

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // WARC tools expect SHA-1, and a digest here guards nothing.
	"encoding/base32"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"
)

// record is one WARC record. Its block is head and then payload.
type record struct {
	kind, id, contentType string
	at                    time.Time
	fields                []string
	head, payload         []byte
	truncated             bool
}

func httpRecord(kind string, at time.Time, firstLine string, header http.Header, body []byte) record {
	head := bytes.NewBufferString(firstLine + "\r\n")
	_ = header.Write(head)
	head.WriteString("\r\n")
	return record{kind: kind, id: newID(), at: at, contentType: "application/http;msgtype=" + kind, head: head.Bytes(), payload: body}
}

func (r record) header() []byte {
	h := fmt.Appendf(nil, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: %s\r\nWARC-Date: %s\r\n",
		r.kind, r.id, r.at.UTC().Format(time.RFC3339Nano))
	for _, field := range r.fields {
		h = fmt.Appendf(h, "%s\r\n", field)
	}
	if r.truncated {
		// The other reasons are limits and failures. It has no payload digest, which would make all such bodies look alike.
		h = append(h, "WARC-Truncated: unspecified\r\n"...)
	} else if r.kind == "response" {
		h = fmt.Appendf(h, "WARC-Payload-Digest: %s\r\n", digest(r.payload))
	}
	return fmt.Appendf(h, "WARC-Block-Digest: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
		digest(r.head, r.payload), r.contentType, len(r.head)+len(r.payload))
}

// compress writes to memory, which cannot fail.
func (b *File) compress(r record) []byte {
	zipper, ok := b.compressors.Get().(*gzip.Writer)
	if !ok {
		zipper = gzip.NewWriter(nil)
	}
	defer b.compressors.Put(zipper)
	var member bytes.Buffer
	zipper.Reset(&member)
	for _, part := range [][]byte{r.header(), r.head, r.payload, []byte("\r\n\r\n")} {
		_, _ = zipper.Write(part)
	}
	_ = zipper.Close()
	return member.Bytes()
}

func digest(parts ...[]byte) string {
	hash := sha1.New() //nolint:gosec // See the import.
	for _, part := range parts {
		hash.Write(part)
	}
	return "sha1:" + base32.StdEncoding.EncodeToString(hash.Sum(nil))
}

func newID() string { return "<" + uuid.New().URN() + ">" }
