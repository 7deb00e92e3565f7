package expression

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/shopspring/decimal"
)

// A value is nil (absent), a bool, a string, a number, a []any or a map[string]any.
type number = decimal.Decimal

const (
	// maxDigits bounds a number's digits and its exponent, so that no step of arithmetic is slow.
	maxDigits = 100
	// quotientPlaces is where a division that does not end is rounded. A Parquet column holds as many.
	quotientPlaces = 18
)

func (k Kind) mayBe(other Kind) bool { return k == Unknown || other == Unknown || k == other }

func kindOfValue(value any) Kind {
	switch value.(type) {
	case number:
		return Number
	case string:
		return Text
	case bool:
		return Boolean
	case []any:
		return List
	}
	return object
}

func parseNumber(text string) (number, bool) {
	if len(text) > 2*maxDigits {
		return number{}, false
	}
	n, err := decimal.NewFromString(text)
	return n, err == nil && withinBounds(n)
}

func withinBounds(n number) bool {
	return n.Exponent() >= -maxDigits && n.Exponent() <= maxDigits && n.NumDigits() <= maxDigits
}

// size is about how many bytes a value holds.
func size(value any) int {
	total := 0
	switch value := value.(type) {
	case string:
		return len(value)
	case []any:
		for _, element := range value {
			total += stepCost + size(element)
		}
	case map[string]any:
		for name, member := range value {
			total += stepCost + len(name) + size(member)
		}
	}
	return total
}

// equal compares numbers by their value, so that 12.5 equals 12.50.
func equal(a, b any) bool {
	switch a := a.(type) {
	case number:
		b, ok := b.(number)
		return ok && a.Equal(b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	}
	return a == b
}

// read decodes the value of a name.
func (e *evaluation) read(name string) any {
	raw := e.values(name)
	if len(raw) == 0 || !e.spend(len(raw)) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return e.fail("%s: %w", name, err)
	}
	return mapLeaves(value, func(leaf any) any {
		digits, ok := leaf.(json.Number)
		if !ok {
			return leaf
		}
		n, ok := parseNumber(string(digits))
		if !ok {
			return e.fail("%s has more than %d digits", name, maxDigits)
		}
		return n
	})
}

func encode(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(mapLeaves(value, func(leaf any) any {
		if n, ok := leaf.(number); ok {
			return json.Number(n.String())
		}
		return leaf
	}))
	return bytes.TrimSpace(out.Bytes()), err
}

// mapLeaves copies a value, converting all that is neither a list nor an object.
func mapLeaves(value any, convert func(any) any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = mapLeaves(element, convert)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for name, member := range value {
			object[name] = mapLeaves(member, convert)
		}
		return object
	}
	return convert(value)
}
