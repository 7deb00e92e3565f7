package download

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// gzip and zlib each wrap a deflate stream in a header and a trailer. The stream marks its own end, so the body is
// whole even if the server leaves the trailer off. Browsers read such a body. The libraries' readers report it as they
// do a body cut in the middle, so this file reads the stream with flate and checks the trailer itself.

var errChecksum = errors.New("its checksum is wrong")

// checkTrailer compares as much of a trailer as there is with want. It returns io.EOF if the trailer is cut short.
func checkTrailer(in *bufio.Reader, want []byte) error {
	got, _ := in.Peek(len(want))
	_, _ = in.Discard(len(got))
	switch {
	case len(got) < len(want):
		return io.EOF
	case !bytes.Equal(got, want):
		return errChecksum
	default:
		return nil
	}
}

// GzipReader reads every member of a gzip stream and, as browsers do, ignores what follows the last. It is ready after
// Reset, and can be used again.
type GzipReader struct {
	in *bufio.Reader
	// header is used only to read past a member's header.
	header    gzip.Reader
	stream    io.Reader
	sum, size uint32
	err       error
}

// StartsGzip reports whether gzip data comes next.
func StartsGzip(in *bufio.Reader) bool {
	magic, _ := in.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// Reset starts on the member that comes next in the input.
func (r *GzipReader) Reset(in *bufio.Reader) error {
	r.in, r.sum, r.size, r.err = in, 0, 0, nil
	if err := r.header.Reset(in); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if used, ok := r.stream.(flate.Resetter); ok {
		return used.Reset(in, nil)
	}
	r.stream = flate.NewReader(in)
	return nil
}

// Read returns no bytes only with an error, however many members are empty.
func (r *GzipReader) Read(p []byte) (n int, _ error) {
	for n == 0 && r.err == nil && len(p) > 0 {
		n, r.err = r.stream.Read(p)
		r.sum, r.size = crc32.Update(r.sum, crc32.IEEETable, p[:n]), r.size+uint32(n)
		if errors.Is(r.err, io.EOF) {
			r.err = r.nextMember()
		}
	}
	return n, r.err
}

func (r *GzipReader) nextMember() error {
	trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, r.sum), r.size)
	if err := checkTrailer(r.in, trailer); err != nil {
		return err
	}
	if _, err := r.in.Peek(2); err != nil {
		return err
	}
	if !StartsGzip(r.in) {
		return io.EOF
	}
	return r.Reset(r.in)
}

// newDeflateReader reads the "deflate" coding. The standard says that it is zlib; some servers send the bare stream.
func newDeflateReader(in *bufio.Reader) io.Reader {
	head, _ := in.Peek(2)
	if len(head) < 2 || head[0]&0x8f != 8 || binary.BigEndian.Uint16(head)%31 != 0 {
		return flate.NewReader(in)
	}
	_, _ = in.Discard(len(head))
	return &zlibReader{in: in, stream: flate.NewReader(in), sum: adler32.New()}
}

type zlibReader struct {
	in     *bufio.Reader
	stream io.Reader
	sum    hash.Hash32
}

func (r *zlibReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	_, _ = r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && errors.Is(checkTrailer(r.in, r.sum.Sum(nil)), errChecksum) {
		err = errChecksum
	}
	return n, err
}
