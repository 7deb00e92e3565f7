package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"trawl/internal/web/charset"
)

// MaxText bounds a file's text. It is some thousands of pages.
const MaxText = 10 << 20

// PDFReader reads the text of PDFs.
type PDFReader interface {
	// Text returns a *NoText if the file is at fault. It waits for its turn until waitUntil, unless that is zero, and then returns ErrBusy.
	Text(ctx context.Context, data []byte, waitUntil time.Time) (string, error)
}

// ErrBusy says that a PDF was not read, because others took all the time that it could wait.
var ErrBusy = errors.New("other PDFs are being read")

// Reason is why a file has no text. It is short and constant, for counting.
type Reason string

// The reasons. All but OtherFormat are problems.
const (
	Damaged     Reason = "damaged PDF"
	Encrypted   Reason = "encrypted PDF"
	ImageOnly   Reason = "image-only PDF"
	OverLimit   Reason = "text limit"
	OtherFormat Reason = "other format"
)

// NoText is a file that gives no text, and will not at a second try.
type NoText struct {
	Reason Reason
	Detail string
}

func (e *NoText) Error() string { return string(e.Reason) + ": " + e.Detail }

// TooLong describes a file with more than MaxText.
func TooLong() *NoText {
	return &NoText{Reason: OverLimit, Detail: fmt.Sprintf("it has over %d MB of text", MaxText>>20)}
}

// PlainText returns the text of a file that is no PDF, or why it has none.
func PlainText(k Kind, body []byte, contentType string) (string, *NoText) {
	switch {
	case k.ContentType == PDF:
		return "", &NoText{Reason: Damaged, Detail: "it does not start as a PDF does"}
	case !k.IsText || k.PromisedBinary || strings.HasSuffix(k.ContentType, "rtf"):
		return "", &NoText{Reason: OtherFormat, Detail: "only PDFs and text files are read"}
	case k.IsHTML:
		return "", &NoText{Reason: OtherFormat, Detail: "give a web page's text a source, such as text: {css: body, type: markdown}"}
	}
	text := charset.XML(body, contentType).UTF8
	if len(text) > MaxText {
		return "", TooLong()
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}
