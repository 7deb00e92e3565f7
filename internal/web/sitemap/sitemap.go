// Package sitemap reads the URLs of XML sitemaps and their indexes, RSS and
// Atom feeds, and text lists. It judges a file by its bytes, never by its name.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"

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
	// ErrTooLarge is returned after the entries within the limit have been yielded.
	ErrTooLarge = errors.New("the sitemap is larger than the limit of 64 MB after decompression")
	// ErrDamaged is returned after the entries before the damage have been yielded.
	ErrDamaged = errors.New("the sitemap is damaged")
)

// Entry is a page, or with Sitemap set, another sitemap.
type Entry struct {
	URL     weburl.URL
	Sitemap bool
	// Modified is the latest time that its lastmod can mean. It is zero if it has none that can be read.
	Modified time.Time
}

// xmlRoot finds XML behind a stray warning from the site's code.
var xmlRoot = regexp.MustCompile(`<(\?xml|urlset|sitemapindex|rss|feed)\s`)

// Read calls yield for each entry of the file at base until it returns false.
// It skips entries that are no http(s) URL. Entries yielded before an error are valid.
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
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w: a line or element is larger than the limit of 8 MB", ErrDamaged)
	default:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
}

func readList(in io.Reader, yield func(Entry) bool) error {
	source := &limitedReader{r: in, left: math.MaxInt}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxPiece)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			return i + 1, data[:i], nil
		}
		// After damage the last line may be half a URL.
		return bufio.ScanLines(data, atEOF && errors.Is(source.err, io.EOF))
	})
	found := false
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if len(line) < len("http") || !strings.EqualFold(line[:len("http")], "http") {
			continue
		}
		if u, err := weburl.Parse(line); err == nil {
			found = true
			if !yield(Entry{URL: u}) {
				return nil
			}
		}
	}
	if lines.Err() == nil && !found {
		return fmt.Errorf("%w: it is neither XML nor a list of URLs", ErrNotSitemap)
	}
	return lines.Err()
}
