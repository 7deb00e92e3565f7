package download

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const (
	maxCodings = 4
	// maxZstdWindow is four times what RFC 9659 allows a server.
	maxZstdWindow = 32 << 20
)

// decode undoes the codings, last first. The caller runs done even after an error.
func (c *Client) decode(ctx context.Context, body io.Reader, header []string) (_ io.Reader, done func(), _ error) {
	var closers []func()
	done = func() {
		for _, closer := range closers {
			closer()
		}
	}
	codings := parseCodings(header)
	if len(codings) > maxCodings {
		return nil, done, &Error{Permanent, "unknown content coding", fmt.Sprintf("the body has more codings than the limit of %d", maxCodings)}
	}
	for _, coding := range slices.Backward(codings) {
		in := bufio.NewReader(contextReader{ctx, body})
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return in, done, nil
		} else if err != nil {
			return nil, done, err
		}
		decoded, closer, err := c.decoder(coding, in)
		if err != nil {
			return nil, done, err
		}
		body, closers = decoded, append(closers, closer)
	}
	return body, done, nil
}

// parseCodings skips the labels that servers send by mistake for a plain body.
func parseCodings(header []string) []string {
	var codings []string
	for _, line := range header {
		for label := range strings.SplitSeq(strings.ToLower(line), ",") {
			label = strings.Trim(label, " \t\"")
			switch label {
			case "", "identity", "none", "binary", "7bit", "8bit", "chunked", "plain", "text", "utf8", "us-ascii":
			default:
				if !hasAnyPrefix(label, "utf-", "iso-8859-", "windows-", "text/") {
					codings = append(codings, label)
				}
			}
		}
	}
	return codings
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func (c *Client) decoder(coding string, in *bufio.Reader) (_ io.Reader, done func(), _ error) {
	switch coding {
	case "gzip", "x-gzip":
		return c.ungzip(in)
	case "zstd":
		return c.unzstd(in)
	case "br":
		return brotli.NewReader(in), func() {}, nil
	case "deflate", "x-deflate":
		return newDeflateReader(in), func() {}, nil
	default:
		return nil, nil, &Error{Permanent, "unknown content coding", fmt.Sprintf("the body is in %.40q; trawl reads gzip, deflate, br and zstd", coding)}
	}
}

func (c *Client) ungzip(in *bufio.Reader) (_ io.Reader, done func(), _ error) {
	r, ok := c.gzips.Get().(*GzipReader)
	if !ok {
		r = new(GzipReader)
	}
	return r, func() { c.gzips.Put(r) }, r.Reset(in)
}

func (c *Client) unzstd(in io.Reader) (_ io.Reader, done func(), err error) {
	r, ok := c.zstds.Get().(*zstd.Decoder)
	if !ok {
		// At a concurrency of one it starts no goroutine, so the pool may drop it unclosed.
		r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, err
		}
	}
	return r, func() { _ = r.Reset(nil); c.zstds.Put(r) }, r.Reset(in)
}

// contextReader lets the timeout end nested codings, which can work for long without reading the network or yielding a byte.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
