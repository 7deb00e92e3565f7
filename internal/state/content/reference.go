package content

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
)

const (
	// marker begins a reference, which is a JSON string. The location of the value follows.
	marker = "trawl-content:"
	// A text is kept as it is, and any other value as JSON. The text of a file is kept under that file's hash.
	textExtension, jsonExtension, fileTextExtension = ".txt", ".json", ".pdf.txt"
	// A value of up to shortValue bytes is hardly longer than its reference, and so stays in its item.
	shortValue = 1 << 10
)

// namedBlob matches the JSON of a reference, or of a file's location.
var namedBlob = regexp.MustCompile(`^"(` + marker + `)?((?:s3://[^"\\]+/)?` + Prefix + `[^/"\\]+/([0-9a-f]{64})(\.[a-z]+)?)"$`)

// name is a value that names a blob.
type name struct {
	// isReference is set if the value stands for the blob's content. Otherwise it is a file's location.
	isReference               bool
	location, hash, extension string
}

func parseName(value json.RawMessage) (name, bool) {
	if len(value) > shortValue || !bytes.Contains(value, []byte(Prefix)) {
		return name{}, false
	}
	parts := namedBlob.FindStringSubmatch(string(value))
	if parts == nil {
		return name{}, false
	}
	return name{isReference: parts[1] != "", location: parts[2], hash: parts[3], extension: parts[4]}, true
}

// Shrink returns fields that take at most room bytes, by keeping the longest values as blobs. It does not change the map that it is given.
func (s *Store) Shrink(ctx context.Context, fields map[string]json.RawMessage, room int) (map[string]json.RawMessage, error) {
	size, posing := 0, false
	for field, value := range fields {
		size += len(field) + len(value)
		posing = posing || posesAsReference(value)
	}
	if size <= room && !posing {
		return fields, nil
	}
	longestFirst := slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(fields[b]), len(fields[a])), cmp.Compare(a, b))
	})
	shrunk := maps.Clone(fields)
	for _, field := range longestFirst {
		value := fields[field]
		if tooLong := size > room && len(value) > shortValue; !tooLong && !posesAsReference(value) {
			continue
		}
		data, extension := blobOf(value)
		location, err := s.put(ctx, Hash(data)+extension, data)
		if err != nil {
			return nil, err
		}
		shrunk[field] = quote(marker + location)
		size += len(shrunk[field]) - len(value)
	}
	return shrunk, nil
}

// posesAsReference reports whether a site's own text could be taken for a reference. Behind a true one it stays text.
func posesAsReference(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`+marker)) }

// blobOf returns the bytes that a value is kept as. They do not depend on how its JSON is spelled, which a table may change.
func blobOf(value json.RawMessage) (data []byte, extension string) {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil {
		return value, jsonExtension
	}
	if text, isText := decoded.(string); isText {
		return []byte(text), textExtension
	}
	return encode(decoded), jsonExtension
}

// Same compares two values by their content, without reading a blob: wherever it is kept, and
// whether or not it is in the item. It knows nothing if neither value names a blob.
func Same(a, b json.RawMessage) (same, known bool) {
	first, firstNamed := parseName(a)
	second, secondNamed := parseName(b)
	switch {
	case firstNamed && secondNamed:
		first.location = second.location
		return first == second, true
	case first.isReference:
		return first.standsFor(b), true
	case second.isReference:
		return second.standsFor(a), true
	}
	return false, false
}

func (n name) standsFor(value json.RawMessage) bool {
	data, extension := blobOf(value)
	return extension == n.extension && Hash(data) == n.hash
}

func quote(text string) json.RawMessage { return encode(text) }

func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Only text and decoded JSON come here.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
