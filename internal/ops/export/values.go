package export

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// maxNumber bounds a number's digits and exponent, so that 1e999999999 is never spelled out.
const maxNumber = 1000

// asText is a JSON string's text, and any other value's JSON.
func asText(value json.RawMessage) string {
	var text string
	if len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return strings.ToValidUTF8(string(value), "\uFFFD")
}

func isNumber(value json.RawMessage) bool {
	return len(value) > 0 && (value[0] == '-' || value[0] >= '0' && value[0] <= '9')
}

// The parsers take a value's text, and refuse what they would have to round.

func parseDecimal(text string) (decimal.Decimal, bool) {
	if len(text) > maxNumber || !isNumber([]byte(text)) || !json.Valid([]byte(text)) {
		return decimal.Decimal{}, false
	}
	d, err := decimal.NewFromString(text)
	return d, err == nil && d.Exponent() >= -maxNumber && d.Exponent() <= maxNumber
}

func parseInteger(text string) (int64, bool) {
	d, ok := parseDecimal(text)
	if !ok || !d.IsInteger() || !d.BigInt().IsInt64() {
		return 0, false
	}
	return d.IntPart(), true
}

func parseBoolean(text string) (value, ok bool) {
	return text == "true", text == "true" || text == "false"
}

// parseTime reads a time without a zone, and a date, as UTC.
func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			t = t.UTC()
			return t, t.Nanosecond()%1000 == 0 && t.Year() >= 1 && t.Year() <= 9999
		}
	}
	return time.Time{}, false
}

// marshal is json.Marshal without the escaping of HTML, for values that came from JSON and so always encode.
func marshal(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
