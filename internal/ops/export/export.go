// Package export writes records and pages as JSON Lines, CSV or Parquet, and records as Markdown or to PostgreSQL.
package export

import (
	"bufio"
	"encoding/json"
	"io"

	"trawl/shared"
)

// Writer takes rows of one kind. The output is whole only once Close has
// returned nil. Close leaves the io.Writer beneath it open.
type Writer[T any] interface {
	Write(T) error
	Close() error
}

// Sink takes records.
type Sink = Writer[shared.Record]

// PageSink takes pages.
type PageSink = Writer[Page]

// Page is a URL and its outcome in one shard: a line of `trawl export --pages`.
type Page struct {
	URL    string `json:"url"`
	Geo    string `json:"geo"`
	Pool   string `json:"pool"`
	State  string `json:"state"`
	Reason string `json:"reason"`
	// Status is zero until a server has answered.
	Status   int    `json:"status"`
	Attempts int    `json:"attempts"`
	Depth    int    `json:"depth"`
	Parent   string `json:"parent"`
	// The two times are in shared.TimeLayout, or empty.
	FetchedAt string `json:"fetched_at"`
	Due       string `json:"due"`
}

// JSONL writes one record a line, with its fields as they are stored.
func JSONL(w io.Writer) Sink { return newLines[shared.Record](w) }

// PagesJSONL writes one page a line.
func PagesJSONL(w io.Writer) PageSink { return newLines[Page](w) }

type lines[T any] struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
}

func newLines[T any](w io.Writer) lines[T] {
	buffer := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	return lines[T]{buffer, encoder}
}

func (l lines[T]) Write(row T) error { return l.encoder.Encode(row) }

func (l lines[T]) Close() error { return l.buffer.Flush() }
