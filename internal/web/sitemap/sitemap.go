// Package sitemap reads the URLs of XML sitemaps and their indexes, RSS and
// Atom feeds, and text lists. It judges a file by its bytes, never by its name.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"trawl/internal/web/weburl"
)

const (
	// MaxBytes bounds a sitemap after decompression. The protocol allows 50 MB.
	MaxBytes = 64 << 20
	// maxPiece bounds one line, tag or run of text.
	maxPiece = 8 << 20
	// headBytes is how much is looked at to tell the format.
	headBytes = 4 << 10
)

var (
	// ErrNotSitemap is wrapped with what the file is instead.
	ErrNotSitemap = errors.New("not a sitemap")
	// ErrTooLarge follows the entries within the limit.
	ErrTooLarge = errors.New("the sitemap is larger than the limit of 64 MB after decompression")
	// ErrDamaged follows the entries before the damage.
	ErrDamaged = errors.New("the sitemap is damaged")

	errPieceTooLarge = errors.New("a line or element is larger than the limit of 8 MB")
)

// Entry is a page, or with Sitemap set, another sitemap.
type Entry struct {
	URL     weburl.URL
	Sitemap bool
}

// xmlRoot finds XML behind a stray warning from the site's code.
var xmlRoot = regexp.MustCompile(`<(\?xml|urlset|sitemapindex|rss|feed)\s`)

// Read calls yield for each entry of the file at base until it returns false.
// It skips entries that are no http(s) URL. What it yielded before an error holds.
func Read(body []byte, base weburl.URL, yield func(Entry) bool) error {
	in, err := open(body)
	if err == nil {
		head, _ := in.Peek(headBytes)
		if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) || xmlRoot.Match(head) {
			err = readXML(in, base, yield)
		} else {
			err = readList(in, yield)
		}
	}
	switch {
	case err == nil, errors.Is(err, ErrNotSitemap), errors.Is(err, ErrTooLarge):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: it is cut short", ErrDamaged)
	default:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
}

func readList(in io.Reader, yield func(Entry) bool) error {
	source := &endReader{r: in}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxPiece)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			return i + 1, data[:i], nil
		}
		// After damage the last line may be half a URL.
		return bufio.ScanLines(data, atEOF && source.ended)
	})
	found := false
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if len(line) < len("http") || !strings.EqualFold(line[:len("http")], "http") {
			continue
		}
		if u, err := weburl.Parse(line); err == nil {
			if found = true; !yield(Entry{URL: u}) {
				return nil
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errPieceTooLarge
	case err == nil && !found:
		return fmt.Errorf("%w: it is neither XML nor a list of URLs", ErrNotSitemap)
	default:
		return err
	}
}

// endReader tells a file's true end from an error, which bufio.Scanner does not.
type endReader struct {
	r     io.Reader
	ended bool
}

func (e *endReader) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	e.ended = errors.Is(err, io.EOF)
	return n, err
}
