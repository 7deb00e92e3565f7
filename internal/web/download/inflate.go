package download

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// GzipReader reads every member of a gzip stream and, as browsers do, ignores what follows the last. It is ready after Reset, and
// can be used again.
type GzipReader struct {
	in     *bufio.Reader
	member gzip.Reader
}

// StartsGzip reports whether gzip data comes next.
func StartsGzip(in *bufio.Reader) bool {
	magic, _ := in.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// Reset starts on the member that comes next in the input.
func (r *GzipReader) Reset(in *bufio.Reader) error {
	r.in = in
	err := r.member.Reset(in)
	r.member.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Read returns no bytes only with an error, however many members are empty.
func (r *GzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = r.member.Read(p)
		if errors.Is(err, io.EOF) {
			err = r.next()
		}
	}
	return n, err
}

func (r *GzipReader) next() error {
	if _, err := r.in.Peek(2); err != nil {
		return err
	}
	if !StartsGzip(r.in) {
		return io.EOF
	}
	return r.Reset(r.in)
}
