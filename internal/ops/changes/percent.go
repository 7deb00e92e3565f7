package changes

import (
	"encoding/json"
	"math"
	"strconv"

	"trawl/shared"
)

// Percent returns how far a field has moved, in percent of its old value. There is no such figure unless both values
// are numbers, the old one is not zero, and the currency has stayed the same.
func Percent(changes map[string]shared.Change, field string) (percent float64, ok bool) {
	for _, currency := range []string{"currency", field + "_currency"} {
		if c, changed := changes[currency]; changed && !absent(c.Old) && !absent(c.New) {
			return 0, false
		}
	}
	old, wasNumber := number(changes[field].Old)
	now, isNumber := number(changes[field].New)
	percent = 100 * (now - old) / math.Abs(old)
	return percent, wasNumber && isNumber && !math.IsInf(percent, 0) && !math.IsNaN(percent)
}

func number(value json.RawMessage) (float64, bool) {
	n, err := strconv.ParseFloat(string(value), 64)
	return n, err == nil
}

// Text returns a string's text, any other value's JSON, and nothing for an absent value.
func Text(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
