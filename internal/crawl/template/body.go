package template

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The media types of the two kinds of body.
const (
	JSONType = "application/json"
	FormType = "application/x-www-form-urlencoded"
)

// unclosed matches a value such as "{id", which can only be a slip.
var unclosed = regexp.MustCompile(`^\{[\pL_][\w.]*$|^[\pL_][\w.]*\}$`)

// Body is JSON or a form with placeholders in its values. Other braces, such as GraphQL's, are text.
type Body struct {
	// json is the decoded body, unless it is a form.
	json any
	form []input
	// texts are all the values that may hold placeholders.
	texts []string
}

type input struct{ name, value string }

// ParseBody checks a body of JSONType or FormType.
func ParseBody(text, contentType string) (*Body, error) {
	b := &Body{}
	if contentType == JSONType {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&b.json); err != nil {
			return nil, err
		}
		_, _ = mapStrings(b.json, func(text string) (any, error) { // This function never fails.
			b.texts = append(b.texts, text)
			return text, nil
		})
	} else {
		for pair := range strings.SplitSeq(text, "&") {
			values, err := url.ParseQuery(pair)
			if err != nil {
				return nil, err
			}
			for name := range values {
				b.form, b.texts = append(b.form, input{name, values.Get(name)}), append(b.texts, values.Get(name))
			}
		}
	}
	if i := slices.IndexFunc(b.texts, unclosed.MatchString); i >= 0 {
		return nil, fmt.Errorf("%q lacks a brace", b.texts[i])
	}
	return b, nil
}

// Names returns the names of the placeholders, sorted.
func (b *Body) Names() []string {
	return slices.Compact(slices.Sorted(slices.Values(names(strings.Join(b.texts, "\n")))))
}

// Fill returns the body for some values. A JSON string that is nothing but a
// placeholder takes the value with its own type. The keys of JSON come out sorted.
func (b *Body) Fill(values Values) (string, error) {
	if b.json == nil {
		return b.fillForm(values)
	}
	// The names are tried in a fixed order, so that an item always fails for the same reason.
	for _, name := range b.Names() {
		if values(name) == nil {
			return "", fmt.Errorf("%w for {%s}", ErrNoValue, name)
		}
	}
	filled, err := mapStrings(b.json, func(text string) (any, error) {
		if found := names(text); len(found) == 1 && text == "{"+found[0]+"}" && values(found[0]) != "" {
			return values(found[0]), nil
		}
		return fill(text, values, verbatim)
	})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(filled)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (b *Body) fillForm(values Values) (string, error) {
	pairs := make([]string, len(b.form))
	for i, in := range b.form {
		value, err := fill(in.value, values, verbatim)
		if err != nil {
			return "", err
		}
		pairs[i] = url.QueryEscape(in.name) + "=" + url.QueryEscape(value)
	}
	return strings.Join(pairs, "&"), nil
}

// mapStrings returns a copy of decoded JSON in which each string value is replaced.
func mapStrings(v any, replace func(string) (any, error)) (_ any, err error) {
	switch v := v.(type) {
	case string:
		return replace(v)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i], err = mapStrings(v[i], replace)
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(v))
		for name := range v {
			object[name], err = mapStrings(v[name], replace)
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}
