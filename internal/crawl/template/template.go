// Package template fills values into the URL and the body of a request. Each value is
// escaped for its place, so it can never add a parameter or a member, or change the host.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// placeholder matches {name}. In a body, {{name}} stands for that text with single braces.
var placeholder = regexp.MustCompile(`\{\{[\pL_@$][\pL\d_@$.-]*\}\}|\{[\pL_@$][\pL\d_@$.-]*\}`)

// Values looks up a name. It returns decoded JSON, with numbers as json.Number, or nil if there is no value.
type Values func(name string) any

// ErrNoValue is wrapped by the error for a name whose value is missing, null or empty.
var ErrNoValue = errors.New("no value")

// names returns the names of a text's placeholders.
func names(text string) []string {
	var found []string
	for _, match := range placeholder.FindAllString(text, -1) {
		if !strings.HasPrefix(match, "{{") {
			found = append(found, match[1:len(match)-1])
		}
	}
	return found
}

// fill replaces each placeholder by its value, passed through escape. The error holds no value, so it can be counted.
func fill(text string, values Values, escape func(string) string) (string, error) {
	var failure error
	filled := placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[1 : len(match)-1]
		if strings.HasPrefix(name, "{") {
			return name
		}
		value, err := textOf(name, values(name))
		if failure == nil {
			failure = err
		}
		return escape(value)
	})
	return filled, failure
}

func textOf(name string, value any) (string, error) {
	switch value.(type) {
	case string, json.Number, bool:
		if text := fmt.Sprint(value); text != "" {
			return text, nil
		}
	case nil:
	default:
		return "", fmt.Errorf("{%s} is a list or an object", name)
	}
	return "", fmt.Errorf("%w for {%s}", ErrNoValue, name)
}

func verbatim(text string) string { return text }
