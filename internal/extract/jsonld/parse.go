// Package jsonld reads the JSON-LD that pages carry, damaged or not, and finds things in it.
package jsonld

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"trawl/internal/extract/lenient"
)

// entity matches a character reference. It insists on the semicolon, or "?a=1&copy=2" would gain a ©.
var entity = regexp.MustCompile(`&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});`)

// Parse reads one script's content, strictly if it can and with repairs if it
// must. Numbers are json.Number. Several values in a row come back as a list.
func Parse(script []byte) (any, error) {
	text := string(script)
	value, err := lenient.Strict(text)
	if err != nil {
		value, err = lenient.Repair(text)
	}
	if err != nil && strings.Contains(text, "&quot;") {
		// A template escaped the whole block.
		value, err = lenient.Repair(decodeEntities(text))
	}
	if err != nil {
		return nil, err
	}
	return decodeStrings(value), nil
}

// decodeStrings replaces the character references that templates leave in strings, in place.
func decodeStrings(value any) any {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "&") {
			return decodeEntities(v)
		}
	case []any:
		for i := range v {
			v[i] = decodeStrings(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = decodeStrings(v[key])
		}
	}
	return value
}

func decodeEntities(text string) string {
	return entity.ReplaceAllStringFunc(text, func(reference string) string {
		// A longer result means that only a prefix was known, as in "&copyleft;".
		if decoded := html.UnescapeString(reference); utf8.RuneCountInString(decoded) <= 2 {
			return decoded
		}
		return reference
	})
}
