// Package param changes one parameter of a request, wherever the request keeps it:
// in the query, in a form, in a JSON body, or in one of these held inside another.
package param

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/extract/lenient"
	"trawl/internal/web/weburl"
)

// Request is the part of a request that holds parameters.
type Request struct {
	URL weburl.URL
	// IsPost tells an empty body from none.
	IsPost            bool
	Body, ContentType string
}

// Change returns a parameter's new value from its old one. Both are decoded JSON, with numbers
// as json.Number. The old value is a string in a query or a form, and nil if it is absent.
type Change func(old any) (any, error)

var errNoObject = errors.New("the request's body is not a JSON object")

// Set returns the request with one parameter changed. A POST has it in its body, unless its query
// has it already. A name such as "variables.after" or "requests.0.page" reaches inside a value.
func (r Request) Set(name string, change Change) (Request, error) {
	outer, _ := holder(r.URL.Query(), name)
	if !r.IsPost || outer != "" {
		outer, text, err := changeField(r.URL.Query(), name, change)
		if err != nil {
			return r, err
		}
		r.URL = r.URL.WithParam(outer, text)
		if r.URL.IsZero() {
			return r, weburl.ErrTooLong
		}
		return r, nil
	}
	var err error
	if strings.Contains(r.ContentType, "json") || strings.HasPrefix(r.Body, "{") {
		r.Body, err = setInJSON(r.Body, name, change)
	} else {
		r.Body, err = setInForm(r.Body, name, change)
	}
	return r, err
}

// holder finds the field of a query or form that has the parameter. If that field's value is
// a JSON object, inner is the parameter's name within it. outer is empty if there is no such field.
func holder(form, name string) (outer, inner string) {
	fields, _ := url.ParseQuery(form) // A malformed field is no one's parameter.
	if fields.Has(name) {
		return name, ""
	}
	if outer, inner, nested := strings.Cut(name, "."); nested && strings.HasPrefix(fields.Get(outer), "{") {
		return outer, inner
	}
	return "", ""
}

// changeField returns the field of a query or form that is to be set, and its new text.
func changeField(form, name string, change Change) (field, text string, err error) {
	fields, _ := url.ParseQuery(form)
	outer, inner := holder(form, name)
	if inner != "" {
		text, err = setInJSON(fields.Get(outer), inner, change)
		return outer, text, err
	}
	var old any
	if outer != "" {
		old = fields.Get(name)
	}
	value, err := change(old)
	if text, isText := value.(string); isText {
		return name, text, err
	}
	return name, encode(value), err
}

// setInForm sets a field in its place if it is there, and leaves the others as they are.
func setInForm(form, name string, change Change) (string, error) {
	name, text, err := changeField(form, name, change)
	field := url.QueryEscape(name) + "=" + url.QueryEscape(text)
	if form == "" {
		return field, err
	}
	pairs := strings.Split(form, "&")
	for i, pair := range pairs {
		if outer, _ := holder(pair, name); outer == name {
			pairs[i] = field
			return strings.Join(pairs, "&"), err
		}
	}
	return form + "&" + field, err
}

func setInJSON(body, name string, change Change) (string, error) {
	var root any = map[string]any{}
	if strings.TrimSpace(body) != "" {
		root, _ = lenient.Strict(body) // Invalid JSON is nil, and is refused below.
	}
	switch root.(type) {
	case map[string]any, []any:
		root, err := setWithin(root, name, change)
		return encode(root), err
	}
	return "", errNoObject
}

// setWithin sets the value at a dotted name. It makes the objects on the way that are missing.
func setWithin(container any, name string, change Change) (_ any, err error) {
	outer, inner, nested := strings.Cut(name, ".")
	descend := change
	if nested {
		descend = func(old any) (any, error) { return setWithin(old, inner, change) }
	}
	switch container := container.(type) {
	case []any:
		i, err := strconv.Atoi(outer)
		if err != nil || i < 0 || i >= len(container) {
			return nil, fmt.Errorf("the request has a list where %q should be; name an entry by its position, from 0", outer)
		}
		container[i], err = descend(container[i])
		return container, err
	case map[string]any:
		if _, literal := container[name]; literal {
			outer, descend = name, change
		}
		container[outer], err = descend(container[outer])
		return container, err
	case string:
		if strings.HasPrefix(container, "{") {
			return setInJSON(container, name, change)
		}
		if strings.Contains(container, "=") {
			return setInForm(container, name, change)
		}
	}
	return setWithin(map[string]any{}, name, change)
}

// Nested returns the dotted name of a number that a JSON body holds under this name inside another object, or nothing.
func Nested(body, name string) string {
	root, _ := lenient.Strict(body) // Anything else holds nothing.
	return nestedIn(root, name)
}

func nestedIn(container any, name string) string {
	object, _ := container.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if _, isNumber := object[key].(json.Number); isNumber && key == name {
			return name
		}
		if inner := nestedIn(object[key], name); inner != "" {
			return key + "." + inner
		}
	}
	return ""
}

// SortedJSON returns a JSON body as Set would spell it: compact, with its keys in order. Any other body stays as it is.
func SortedJSON(body string) string {
	if decoded, err := lenient.Strict(body); err == nil {
		return encode(decoded)
	}
	return body
}

func encode(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // Decoded JSON always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}
