package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
)

// Decoded JSON takes ten times the memory of its text. So a feed that is past the limit of values is only
// outlined: its long lists stay text, and each element is decoded when a path visits it, and then forgotten.

const (
	// A list of more than longListBytes stays text.
	longListBytes = 64 << 10
	// maxOutlineDepth bounds the levels above a long list, since each level scans the text below it.
	maxOutlineDepth = 16
)

// longList is a JSON list whose elements are valid, and not yet decoded.
type longList struct {
	document *document
	elements [][]byte
}

// MarshalJSON fails the page, since a field has selected the whole list.
func (l *longList) MarshalJSON() ([]byte, error) {
	if size := l.size(); size > maxRecordBytes {
		l.document.exceedRecord()
		return []byte("null"), nil
	}
	return json.Marshal(slices.Collect(eachMember(l)))
}

func (l *longList) size() (bytes int) {
	for _, element := range l.elements {
		bytes += len(element)
	}
	return bytes
}

func (l *longList) at(i int) any {
	budget := maxJSONValues
	return l.document.outline(l.elements[i], 0, &budget)
}

func isList(v any) bool {
	switch v.(type) {
	case []any, *longList:
		return true
	}
	return false
}

// eachMember is members for a value that may be a long list.
func eachMember(v any) iter.Seq[any] {
	list, isLong := v.(*longList)
	if !isLong {
		return slices.Values(members(v))
	}
	return func(yield func(any) bool) {
		for i := range list.elements {
			if list.document.stopped() || !yield(list.at(i)) {
				return
			}
		}
	}
}

func (d *document) isLongJSON(text string) bool {
	values, _ := measureJSON(text, maxJSONValues)
	return values > maxJSONValues
}

// outlineBody checks all of a long body, so that a feed which is cut short or damaged yields nothing.
func (d *document) outlineBody(text []byte) any {
	if _, tooDeep := measureJSON(text, math.MaxInt); tooDeep {
		d.exceedJSONNesting()
		return nil
	}
	values := d.splitJSON(text)
	for i, v := range values {
		if !json.Valid(v) {
			d.fail(fmt.Errorf("the body is not valid JSON: value %d: %w", i+1, json.Unmarshal(v, new(struct{}))))
			return nil
		}
	}
	if len(values) != 1 {
		return &longList{d, values}
	}
	budget := maxJSONValues
	return d.outline(values[0], 0, &budget)
}

// outline decodes a valid value, except for its long lists. Budget is how many values may still be decoded.
func (d *document) outline(text []byte, depth int, budget *int) any {
	switch isLong := len(text) > longListBytes && depth < maxOutlineDepth; {
	case d.stopped():
		return nil
	case isLong && text[0] == '[':
		return &longList{d, d.splitJSON(text[1 : len(text)-1])}
	case isLong && text[0] == '{':
		object := map[string]any{}
		for pair := range slices.Chunk(d.splitJSON(text[1:len(text)-1]), 2) {
			object[unquoted(pair[0])] = d.outline(pair[1], depth+1, budget)
		}
		return object
	}
	values, _ := measureJSON(text, *budget)
	*budget -= values + 1
	if *budget < 0 {
		d.exceedJSONValues()
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var decoded any
	_ = decoder.Decode(&decoded) // The text is valid.
	return decoded
}

// splitJSON returns the values in a row of them, whatever parts them: lines, commas, or an object's colons.
func (d *document) splitJSON(text []byte) (values [][]byte) {
	start, depth := -1, 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if depth == 0 && (c <= ' ' || c == ',' || c == ':') {
			if start >= 0 {
				values, start = append(values, text[start:i]), -1
			}
			continue
		}
		if start < 0 {
			start = i
		}
		switch c {
		case '"':
			i = stringEnd(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(depth-1, 0)
		}
		if len(values) > maxFeedItems {
			d.exceed("element limit", "a list in the page's JSON has more than %d values", maxFeedItems)
			return nil
		}
	}
	if start >= 0 {
		values = append(values, text[start:])
	}
	return values
}
