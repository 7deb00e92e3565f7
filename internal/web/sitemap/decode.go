package sitemap

import (
	"bufio"
	"bytes"
	"io"

	"trawl/internal/web/charset"
	"trawl/internal/web/download"
)

// maxGzipLayers allows for a .gz file that a server or a build step has compressed again.
const maxGzipLayers = 3

// open streams the file as UTF-8.
func open(body []byte) (*bufio.Reader, error) {
	in := buffered(bytes.NewReader(body))
	for range maxGzipLayers {
		if !download.StartsGzip(in) {
			break
		}
		unzipped := new(download.GzipReader)
		if err := unzipped.Reset(in); err != nil {
			return nil, err
		}
		in = buffered(unzipped)
	}
	head, _ := in.Peek(headBytes)
	return bufio.NewReaderSize(charset.Stream(in, head), headBytes), nil
}

func buffered(r io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(&limitedReader{r: r, left: MaxBytes}, headBytes)
}

// limitedReader fails with ErrTooLarge once more than left bytes are read. It keeps its error and repeats it, because bufio's Peek
// reports an error only once.
type limitedReader struct {
	r    io.Reader
	left int
	err  error
}

func (l *limitedReader) Read(p []byte) (n int, _ error) {
	if l.err != nil {
		return 0, l.err
	}
	n, l.err = l.r.Read(p)
	l.left -= n
	if l.left < 0 {
		n, l.err = n+l.left, ErrTooLarge
	}
	return n, l.err
}
