package extract

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"trawl/internal/crawl"
	"trawl/internal/extract/number"
	"trawl/internal/extract/tree"
	"trawl/internal/web/weburl"
)

var (
	errCompound = errors.New("an object or a list, not one value")
	errURL      = errors.New("not a URL")
)

// convert returns a value as JSON of a type, or nil if it is empty.
func (d *document) convert(v value, t crawl.Type) (json.RawMessage, error) {
	switch {
	case t == "" && v.kind == jsonValue:
		return untyped(v), nil
	case t == crawl.Markdown && v.kind != jsonValue:
		return d.toMarkdown(v)
	}
	v, err := scalar(v, t)
	if err != nil {
		return nil, err
	}
	text := d.textOf(v)
	switch {
	case t == crawl.Boolean:
		return toBoolean(v, text)
	case strings.TrimSpace(text) == "":
		return nil, nil
	case t == crawl.Integer || t == crawl.Decimal:
		return d.toNumber(v, text, t)
	case t == crawl.Markdown:
		return d.toMarkdown(plain(text))
	case t == crawl.URL:
		text, err = d.toURL(text)
	case t == crawl.GTIN:
		text, err = toGTIN(v, text)
	case t == crawl.Date:
		text, err = parseDate(text, d.Locale)
	case v.kind == textValue:
		text = normalize(text)
	case v.kind == jsonValue:
		text = strings.TrimSpace(text)
	}
	if err != nil {
		return nil, err
	}
	return encode(text), nil
}

func untyped(v value) json.RawMessage {
	if text, ok := v.json.(string); v.json == nil || ok && strings.TrimSpace(text) == "" {
		return nil
	}
	if v.graph != nil {
		return encode(v.graph.Resolved(v.json))
	}
	return encode(v.json)
}

// scalar narrows an element or a JSON-LD node to the part that stands for it as this type.
func scalar(v value, t crawl.Type) (value, error) {
	switch held := v.json.(type) {
	case *longList:
		return v, errCompound
	case []any:
		if len(held) > 1 {
			return v, errCompound
		}
		v.json = nil
		if len(held) == 1 {
			v.json = held[0]
		}
		return scalar(v, t)
	case map[string]any:
		for _, key := range standIns(t) {
			if held[key] != nil && (v.ld != nil || t == crawl.URL) {
				v.json = held[key]
				return scalar(v, t)
			}
		}
		return v, errCompound
	}
	if v.kind == elementValue && t == crawl.URL && v.node.DataAtom == atom.Img && tree.ImageSource(v.node) != "" {
		return plain(tree.ImageSource(v.node)), nil
	}
	if v.kind == elementValue {
		for _, name := range typedAttributes(v, t) {
			if attr, ok := attributeValue(v, name); ok && attr.text != "" {
				return attr, nil
			}
		}
	}
	return v, nil
}

func standIns(t crawl.Type) []string {
	switch t {
	case crawl.URL:
		return []string{"url", "contentUrl", "href", "@id"}
	case crawl.Integer, crawl.Decimal:
		return []string{"value", "price", "ratingValue"}
	default:
		return []string{"name", "value", "@id"}
	}
}

// typedAttributes are those that say in a machine's form what the element's text says for people.
func typedAttributes(v value, t crawl.Type) []string {
	switch {
	case t == crawl.URL:
		return []string{"href", "src"}
	case t == "" || t == crawl.Text:
		if v.node.DataAtom == atom.Link || v.node.Data == "link" && v.node.FirstChild == nil {
			return []string{"href"}
		}
		return nil
	case isMicrodata(v.node):
		return []string{"content", "datetime", "href"}
	case t == crawl.Date:
		return []string{"datetime"}
	}
	return nil
}

func (d *document) textOf(v value) string {
	switch v.kind {
	case elementValue:
		return textOf(v.node, false)
	case textValue:
		return v.text
	case pageValue:
		if d.format == formatJSON || d.format == formatText || d.format == formatCSV {
			return d.text
		}
		return textOf(d.root(), false)
	default:
	}
	switch held := v.json.(type) {
	case nil:
		return ""
	case string:
		return held
	case json.Number:
		return string(held)
	case bool:
		return strconv.FormatBool(held)
	}
	return string(encode(v.json))
}

func (v value) isMachine() bool {
	_, isNumber := v.json.(json.Number)
	return v.machine || isNumber
}

func (d *document) toNumber(v value, text string, t crawl.Type) (json.RawMessage, error) {
	if v.kind == elementValue {
		// A number that is wholly hidden waits for a script to show it.
		if shown := textOf(v.node, true); strings.ContainsFunc(shown, unicode.IsDigit) {
			text = shown
		}
	}
	var literal string
	var err error
	switch {
	case v.isMachine():
		literal, err = number.ParsePoint(text)
		if err == nil && t == crawl.Integer {
			literal, err = number.Whole(literal)
		}
	case t == crawl.Integer:
		literal, err = number.ParseInteger(text, d.Locale)
	default:
		literal, err = number.Parse(text, d.Locale)
	}
	if err != nil {
		return nil, err
	}
	return json.RawMessage(literal), nil
}

// toURL keeps the fragment, and addresses such as mailto:. It refuses a script or a placeholder image.
func (d *document) toURL(ref string) (string, error) {
	ref = strings.TrimSpace(ref)
	u, err := d.resolve(ref)
	if err == nil {
		if _, fragment, _ := strings.Cut(ref, "#"); fragment != "" {
			return u.String() + "#" + strings.ReplaceAll(fragment, " ", "%20"), nil
		}
		return u.String(), nil
	}
	switch scheme, _, _ := strings.Cut(strings.ToLower(ref), ":"); scheme {
	case "mailto", "tel", "sms", "ftp", "magnet", "geo":
		if errors.Is(err, weburl.ErrScheme) {
			return ref, nil
		}
	}
	return "", errURL
}
