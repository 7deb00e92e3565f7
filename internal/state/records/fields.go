package records

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/state/content"
)

// storedFields keeps fields as plain attributes, so that the console can query them. DynamoDB
// drops the zero of 12.50, refuses a 39th digit and stops nesting at 32, so such values are
// also kept as text.
type storedFields struct {
	Fields map[string]json.RawMessage `json:"fields"`
	// Spelled holds the digits of the numbers that DynamoDB may respell.
	Spelled map[string]string `json:"spelled,omitempty"`
	// AsText lists the fields whose value is stored as JSON text.
	AsText []string `json:"as_text,omitempty"`
}

var (
	plainNumber  = regexp.MustCompile(`^(0|-?[1-9]\d{0,14}(\.\d{0,5}[1-9])?)$`)
	usableNumber = regexp.MustCompile(`^-?\d{1,20}(\.\d{1,18})?$`)
)

func isNumber(v json.RawMessage) bool { return v[0] == '-' || v[0] >= '0' && v[0] <= '9' }

func pack(fields map[string]json.RawMessage) storedFields {
	s := storedFields{Fields: make(map[string]json.RawMessage, len(fields))}
	for name, v := range fields {
		switch {
		case isNumber(v) && plainNumber.Match(v):
		case isNumber(v) && usableNumber.Match(v):
			if s.Spelled == nil {
				s.Spelled = map[string]string{}
			}
			s.Spelled[name] = string(v)
		case isNumber(v), v[0] == '{', v[0] == '[' && json.Unmarshal(v, new([]string)) != nil:
			s.AsText = append(s.AsText, name)
			v = quote(string(v))
		}
		s.Fields[name] = v
	}
	slices.Sort(s.AsText)
	return s
}

func (s storedFields) unpack() map[string]json.RawMessage {
	fields := make(map[string]json.RawMessage, len(s.Fields))
	maps.Copy(fields, s.Fields)
	for name, digits := range s.Spelled {
		fields[name] = json.RawMessage(digits)
	}
	for _, name := range s.AsText {
		var text string
		if json.Unmarshal(fields[name], &text) == nil {
			fields[name] = json.RawMessage(text)
		}
	}
	return fields
}

// size is about what the fields add to an item.
func (s storedFields) size() int {
	size := 0
	for name, v := range s.Fields {
		size += len(name) + len(v) + len(s.Spelled[name]) + 8
	}
	return size
}

func quote(text string) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return bytes.TrimSpace(out.Bytes())
}

// sameValue ignores how a value is spelled: 12.5 is 12.50, \u0026 is &, and a Markdown table may be padded or not.
func sameValue(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	if same, known := content.Same(a, b); known {
		return same
	}
	if isNumber(a) && isNumber(b) {
		return bytes.Equal(trimZeros(a), trimZeros(b))
	}
	return reflect.DeepEqual(withoutTablePadding(decode(a)), withoutTablePadding(decode(b)))
}

func trimZeros(number []byte) []byte {
	if !bytes.Contains(number, []byte(".")) || bytes.ContainsAny(number, "eE") {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

func decode(v json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(v))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return string(v)
	}
	return value
}

// Object writes fields as one JSON object: the declared ones in order, then any others by name.
func Object(declared []crawl.Field, fields map[string]json.RawMessage) json.RawMessage {
	names := make([]string, 0, len(fields))
	for _, f := range declared {
		if _, ok := fields[f.Name]; ok {
			names = append(names, f.Name)
		}
	}
	if len(names) < len(fields) {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if !declares(declared, name) {
				names = append(names, name)
			}
		}
	}
	out := []byte{'{'}
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, quote(name)...), ':'), fields[name]...)
	}
	return append(out, '}')
}
