package download

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// A buffer starts at minBuffer, which holds most pages. One that has grown past pooledBuffer is not reused.
	minBuffer    = 64 << 10
	pooledBuffer = 2 << 20
	// maxDrain bounds what is read past the end of the compressed data. A connection is reused only if it was read to its end.
	maxDrain = 4 << 10
	// gzipMagic starts every gzip file.
	gzipMagic = "\x1f\x8b"
)

// buffer is a body's memory, and the pool that it returns to.
type buffer struct {
	bytes []byte
	pool  *sync.Pool
	// share is nil while the body is small. If the caller never releases the response, cleanup releases the share.
	share   *share
	cleanup runtime.Cleanup
}

func (b *buffer) release() {
	if b.share != nil {
		b.cleanup.Stop()
		b.share.release()
		b.share = nil
	}
	if cap(b.bytes) <= pooledBuffer {
		b.bytes = b.bytes[:0]
		b.pool.Put(b)
	}
}

// fill reads to the end, or to one byte past the limit.
func (b *buffer) fill(ctx context.Context, m *memory, r io.Reader, expected, limit int64) error {
	for int64(len(b.bytes)) <= limit {
		if len(b.bytes) == cap(b.bytes) {
			next := min(max(minBuffer, 2*int64(len(b.bytes)), min(expected, pooledBuffer)), limit) + 1
			if next > limit/2 {
				// One step to the limit leaves less garbage than two.
				next = limit + 1
			}
			if arrived := int64(len(b.bytes)); arrived >= pooledBuffer && arrived < expected {
				// A server that has sent this much is believed about the rest.
				next = min(expected, limit) + 1
			}
			if err := m.grow(ctx, b, next); err != nil {
				return err
			}
			b.bytes = append(make([]byte, 0, next), b.bytes...)
		}
		n, err := r.Read(b.bytes[len(b.bytes):cap(b.bytes)])
		b.bytes = b.bytes[:len(b.bytes)+n]
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) readBody(ctx context.Context, raw *http.Response, codings []string, req Request) (*buffer, error) {
	if len(codings) == 0 && raw.ContentLength > req.MaxBytes && !req.Truncate {
		return nil, tooLarge(req.MaxBytes)
	}
	wire := &wireReader{body: raw.Body}
	body, closeDecoders, err := c.decode(ctx, wire, codings)
	defer closeDecoders()
	if err != nil {
		return nil, explainBody(err, wire)
	}
	if req.Gunzip {
		var closeFile func()
		body, closeFile, err = c.gunzipFile(ctx, body)
		defer closeFile()
		if err != nil {
			return nil, explainBody(err, wire)
		}
	}
	buf, ok := c.buffers.Get().(*buffer)
	if !ok {
		buf = &buffer{pool: &c.buffers}
	}
	err = buf.fill(ctx, &c.memory, body, raw.ContentLength, req.MaxBytes)
	buf.share.arrived()
	switch over := int64(len(buf.bytes)) > req.MaxBytes; {
	case over && req.Truncate:
		buf.bytes = buf.bytes[:req.MaxBytes]
		return buf, nil
	case over:
		buf.release()
		return nil, tooLarge(req.MaxBytes)
	case err != nil:
		buf.release()
		return nil, explainBody(err, wire)
	}
	if wire.err == nil {
		_, _ = io.CopyN(io.Discard, wire, maxDrain)
	}
	return buf, nil
}

// gunzipFile unpacks a body if it is a gzip file. The caller runs done even after an error.
func (c *Client) gunzipFile(ctx context.Context, body io.Reader) (_ io.Reader, done func(), _ error) {
	file := bufio.NewReaderSize(body, len(gzipMagic))
	start, err := file.Peek(len(gzipMagic))
	if string(start) == gzipMagic {
		return c.decode(ctx, file, []string{"gzip"})
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return file, func() {}, err
}

// wireReader remembers how the connection ended, to tell a cut body from a corrupt one.
type wireReader struct {
	body io.Reader
	err  error
}

func (w *wireReader) Read(p []byte) (n int, err error) {
	if w.err != nil {
		return 0, w.err
	}
	n, w.err = w.body.Read(p)
	return n, w.err
}

func tooLarge(limit int64) *Error {
	return &Error{Permanent, "body limit", "the body is larger than the limit of " + size(limit) + " after decompression; raise limits.body"}
}

func explainBody(err error, wire *wireReader) *Error {
	known, isKnown := errors.AsType[*Error](err)
	switch {
	case isKnown:
		return known
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return &Error{Permanent, "body limit", "the body's zstd window is larger than the limit of " + size(maxZstdWindow)}
	case errors.Is(err, io.ErrUnexpectedEOF) || (wire.err != nil && !errors.Is(wire.err, io.EOF)):
		return &Error{Transient, "truncated body", "the connection ended before the body did"}
	default:
		return &Error{Transient, "corrupt body", "the body does not match its Content-Encoding: " + err.Error()}
	}
}
