// Package jsonld reads the JSON-LD that pages carry, damaged or not, and finds things in it.
package jsonld

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// An entity needs its semicolon here, or "?a=1&copy=2" would gain a ©.
var entity = regexp.MustCompile(`&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});`)

// Parse reads one script's content, strictly if it can and with repairs if it
// must. Numbers are json.Number. Several values in a row come back as a list.
func Parse(script []byte) (any, error) {
	value, err := Strict(script)
	if err != nil {
		value, err = repair(string(script))
	}
	if err != nil && bytes.Contains(script, []byte("&quot;")) {
		// A template escaped the whole block.
		value, err = repair(decodeEntities(string(script)))
	}
	if err != nil {
		return nil, err
	}
	return decodeStrings(value), nil
}

// Strict reads exactly one JSON value, with its numbers as json.Number.
func Strict(text []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return value, nil
}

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
