// Package gunzip reads gzip as browsers do: every member, and nothing of what follows the last.
package gunzip

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// Reader is ready after Reset, and can be used again.
type Reader struct {
	in     *bufio.Reader
	member gzip.Reader
}

// Begins reports whether gzip data comes next. Its error is why the input has nothing next.
func Begins(in *bufio.Reader) (bool, error) {
	magic, err := in.Peek(2)
	return string(magic) == "\x1f\x8b", err
}

// Reset starts on the member that comes next in the input.
func (r *Reader) Reset(in *bufio.Reader) error {
	r.in = in
	err := r.member.Reset(in)
	r.member.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Read returns no bytes only with an error, however many members are empty.
func (r *Reader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if n, err = r.member.Read(p); errors.Is(err, io.EOF) {
			err = r.next()
		}
	}
	return n, err
}

func (r *Reader) next() error {
	more, err := Begins(r.in)
	switch {
	case err != nil:
		return err
	case more:
		return r.Reset(r.in)
	default:
		return io.EOF
	}
}
