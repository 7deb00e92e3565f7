package sqs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"trawl/internal/port/blob"
)

const (
	// maxInline keeps ten messages, escaped once more, within a Lambda event's 6 MB.
	maxInline = 256 << 10

	pointerFormat = 1
	pointerStart  = `{"trawl_spill":`
)

// pointer stands in for a body that went to the blob store.
type pointer struct {
	Format   int    `json:"trawl_spill"`
	Location string `json:"location"`
}

// Spill is where the bodies go that are too large for a message.
type Spill struct {
	Blobs blob.Store
	// Prefix starts their keys. A message that points anywhere else is refused.
	Prefix string
}

// seal turns JSON of any size into a message that SQS accepts.
func seal(ctx context.Context, body []byte, spill Spill) (string, error) {
	// JSON escapes the other characters that SQS refuses, and these can only be inside its strings.
	message := strings.ReplaceAll(strings.ReplaceAll(string(body), "\uFFFE", `\ufffe`), "\uFFFF", `\uffff`)
	if len(message) <= maxInline && utf8.ValidString(message) && !strings.HasPrefix(message, pointerStart) {
		return message, nil
	}
	location, err := spill.Blobs.Put(ctx, spill.Prefix+rand.Text()+".json", []byte(message))
	if err != nil {
		return "", fmt.Errorf("spill a large message: %w", err)
	}
	encoded, err := json.Marshal(pointer{pointerFormat, location})
	return string(encoded), err
}

// Open returns the JSON that was given to Send. If it was spilled and has since
// expired, the error is blob.ErrNotFound.
func Open(ctx context.Context, body string, spill Spill) ([]byte, error) {
	if !strings.HasPrefix(body, pointerStart) {
		return []byte(body), nil
	}
	var p pointer
	err := json.Unmarshal([]byte(body), &p)
	folder, _ := path.Split("/" + p.Location)
	switch {
	case p.Format > pointerFormat:
		return nil, fmt.Errorf("the message has spill format %d, and this trawl reads up to format %d: upgrade trawl", p.Format, pointerFormat)
	case err != nil || !strings.HasSuffix(folder, "/"+spill.Prefix):
		return nil, fmt.Errorf("the message does not point to a blob under %s", spill.Prefix)
	}
	data, err := spill.Blobs.Get(ctx, p.Location, 0, -1)
	if err != nil {
		return nil, fmt.Errorf("fetch a large message: %w", err)
	}
	return data, nil
}
