package sitemap

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"trawl/internal/web/gunzip"
)

const maxGzipLayers = 3

// open streams the file as UTF-8.
func open(body []byte) (*bufio.Reader, error) {
	in := buffered(bytes.NewReader(body))
	for range maxGzipLayers {
		if zipped, _ := gunzip.Begins(in); !zipped {
			break
		}
		unzipped := new(gunzip.Reader)
		if err := unzipped.Reset(in); err != nil {
			return nil, err
		}
		in = buffered(unzipped)
	}
	head, _ := in.Peek(headBytes)
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		_, err := in.Discard(len("\ufeff"))
		return in, err
	}
	if enc := encodingOf(head); enc != nil {
		in = bufio.NewReaderSize(enc.NewDecoder().Reader(in), headBytes)
	}
	return in, nil
}

var declaration = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// encodingOf is nil for UTF-8.
func encodingOf(head []byte) encoding.Encoding {
	switch string(head[:min(2, len(head))]) {
	case "\xff\xfe", "<\x00", "h\x00":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "\xfe\xff", "\x00<", "\x00h":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	label := declaration.FindSubmatch(head)
	if label == nil {
		return nil
	}
	enc, err := htmlindex.Get(string(label[1]))
	if err != nil {
		return nil
	}
	// A declaration that reads as ASCII is not in UTF-16, whatever it says.
	if name, _ := htmlindex.Name(enc); strings.HasPrefix(name, "utf-") || name == "replacement" {
		return nil
	}
	return enc
}

func buffered(r io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(&layer{r: r, left: MaxBytes}, headBytes)
}

// layer bounds the file, or one decompression of it. It repeats its error, which a Peek would use up.
type layer struct {
	r    io.Reader
	left int
	err  error
}

func (l *layer) Read(p []byte) (n int, _ error) {
	if l.err != nil {
		return 0, l.err
	}
	n, l.err = l.r.Read(p)
	if l.left -= n; l.left < 0 {
		n, l.err = n+l.left, ErrTooLarge
	}
	return n, l.err
}
