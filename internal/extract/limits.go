package extract

import (
	"errors"
	"fmt"

	"trawl/internal/extract/lenient"
	"trawl/internal/extract/tree"
)

const (
	maxLinks   = 100_000
	maxRecords = 20_000
	// maxFeedItems replaces maxRecords on a page of CSV, JSON or XML. Each item costs some memory for its ID.
	maxFeedItems = 1_000_000
	// A feed's Result holds its records up to either of these, and the rest overflow.
	heldRecords = 5_000
	heldBytes   = 4 << 20
	// maxRecordBytes is far more than an item holds. The reader moves the longest values to the blob store.
	maxRecordBytes = 16 << 20
	// maxResultBytes bounds a page's records and links together, which may each repeat its text.
	maxResultBytes = 32 << 20
	maxIDBytes     = 1024
	maxCarryBytes  = 4 << 10
	maxJSONValues  = 1_000_000
)

// exceed fails the page with a LimitError. Only the first failure is kept. Loops look at d.err and stop.
func (d *document) exceed(limit, format string, args ...any) {
	d.fail(&LimitError{Limit: limit, Detail: fmt.Sprintf(format, args...)})
}

func (d *document) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *document) exceedTree(err error, nesting int) {
	switch {
	case errors.Is(err, tree.ErrNesting):
		d.exceed("nesting limit", "%v; the limit is %d levels", err, nesting)
	case errors.Is(err, tree.ErrAttributes):
		d.exceed("attribute limit", "an element has more than %d attributes", tree.MaxAttributes)
	default:
		d.exceed("element limit", "the page has more than %d elements, attributes and texts, or would cost as much to parse", tree.MaxNodes)
	}
}

func (d *document) exceedRecord() {
	d.exceed("record size limit", "a record's fields exceed %d MB; select less of the page", maxRecordBytes>>20)
}

// spend counts bytes that the result will hold towards maxResultBytes.
func (d *document) spend(bytes int) {
	d.resultBytes += bytes
	if d.resultBytes > maxResultBytes {
		d.exceed("result size limit", "the page's records and links exceed %d MB", maxResultBytes>>20)
	}
}

// affordJSON counts the values and the nesting of text, valid JSON or not, before
// it is decoded. It reports whether the page is still within its limits.
func (d *document) affordJSON(text string) bool {
	if d.stopped() {
		return false
	}
	values, tooDeep := measureJSON(text, maxJSONValues-d.jsonValues)
	d.jsonValues += values
	if tooDeep {
		d.exceedJSONNesting()
	} else if d.jsonValues > maxJSONValues {
		d.exceedJSONValues()
	}
	return d.err == nil
}

func (d *document) exceedJSONNesting() {
	d.exceed("nesting limit", "JSON is nested deeper than %d levels", lenient.MaxNesting)
}

func (d *document) exceedJSONValues() {
	d.exceed("element limit", "the page's JSON comes to more than %d values", maxJSONValues)
}

// measureJSON stops counting once there are more values than most, or they are nested too deeply.
func measureJSON[Text string | []byte](text Text, most int) (values int, tooDeep bool) {
	depth := 0
	for i := 0; i < len(text) && values <= most && depth <= lenient.MaxNesting; i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i)
		case '{':
			// A map takes the memory of several values.
			depth, values = depth+1, values+3
		case '[':
			depth, values = depth+1, values+1
		case '}', ']':
			depth = max(depth-1, 0)
		case ',':
			values++
		}
	}
	return values, depth > lenient.MaxNesting
}

// stringEnd returns the position of the quote that closes the one at start, or one past the text.
func stringEnd[Text string | []byte](text Text, start int) int {
	i := start + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}
