// Package lenient reads the almost-JSON that pages carry: blocks that a template
// has damaged, and the object literals of scripts. It invents no values, so text
// that is cut short is an error. Numbers are json.Number, which keeps their digits.
package lenient

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// MaxNesting is how deep objects and lists may nest. It bounds the recursion of all that walks a value.
const MaxNesting = 1000

var jsonNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$`)

// NewDecoder returns the standard decoder, set to keep the digits of numbers.
func NewDecoder(text string) *json.Decoder {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder
}

// Strict reads exactly one valid JSON value.
func Strict(text string) (any, error) {
	decoder := NewDecoder(text)
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return value, nil
}

// Repair reads an object or a list that was meant to be JSON. Several in a row
// come back as one list, which ends before the first that is beyond repair.
func Repair(text string) (any, error) {
	p := parser{scan: NewScanner(strings.ToValidUTF8(text, "\uFFFD")), strayQuotes: true}
	var values []any
	err := p.fail("an object or a list")
	for c := p.scan.peekPast(",;"); c == '{' || c == '['; c = p.scan.peekPast(",;}]") {
		var value any
		value, err = p.value(1)
		if err != nil {
			break
		}
		values = append(values, value)
	}
	switch len(values) {
	case 0:
		return nil, err
	case 1:
		return values[0], nil
	}
	return values, nil
}

// Literal reads the JSON or JavaScript object, list or string at the start of text,
// or returns nil. Code in place of a value, such as a function or a sum, reads as null.
// The length is zero if there was any, since the code may hold further literals.
func Literal(text string) (value any, length int) {
	decoder := NewDecoder(text)
	if decoder.Decode(&value) == nil {
		return value, int(decoder.InputOffset())
	}
	p := parser{scan: NewScanner(text)}
	value, err := p.value(1)
	if err != nil {
		return nil, 0
	}
	if p.sawCode {
		return value, 0
	}
	return value, p.scan.pos
}

type parser struct {
	scan *Scanner
	// strayQuotes allows quotes inside a string that nobody escaped. A script has none, or it would not run.
	strayQuotes bool
	sawCode     bool
}

func (p *parser) fail(expected string) error {
	return fmt.Errorf("invalid JSON: expected %s at byte %d", expected, p.scan.pos)
}

func (p *parser) value(depth int) (any, error) {
	switch c := p.scan.peekPast(""); {
	case depth > MaxNesting:
		return nil, p.fail("less nesting")
	case c == '{':
		return p.object(depth)
	case c == '[':
		return p.list(depth)
	case isQuote(c):
		return p.quoted()
	}
	word := p.scan.word(bareWordSigns)
	// Minifiers write 0.5 as .5.
	if strings.HasPrefix(word, ".") && !p.strayQuotes {
		word = "0" + word
	}
	switch {
	case jsonNumber.MatchString(word):
		return json.Number(word), nil
	case strings.EqualFold(word, "true"), strings.EqualFold(word, "false"):
		return strings.EqualFold(word, "true"), nil
	case word == "null", word == "undefined", word == "NaN", word == "None":
		return nil, nil
	case word != "" && strings.Trim(word, "0123456789.") == "":
		return word, nil // A code such as 00123 keeps its zeros.
	}
	return nil, p.fail("a value")
}

// element reads a member's value or a list's item. In a script that may be code, which has no value.
func (p *parser) element(depth int) (any, error) {
	c, start := p.scan.peekPast(""), p.scan.pos
	if c == '!' {
		_, flag := p.scan.Next()
		if flag != "" && p.atElementEnd() {
			return flag == "true", nil
		}
		p.scan.pos = start
	}
	value, err := p.value(depth)
	switch {
	case p.strayQuotes, err == nil && p.atElementEnd(), err != nil && (c == '{' || c == '['):
		return value, err
	case err != nil:
		p.scan.pos = start
	}
	return nil, p.skipCode(start)
}

func (p *parser) atElementEnd() bool { return strings.IndexByte(",;]}", p.scan.peekPast("")) >= 0 }

// skipCode moves past code that began at start. Code that is empty or cut short is an error.
func (p *parser) skipCode(start int) error {
	p.sawCode = true
	p.scan.passCode()
	if p.scan.pos == start || !p.atElementEnd() {
		return p.fail("a value")
	}
	return nil
}

func (p *parser) object(depth int) (any, error) {
	object := map[string]any{}
	p.scan.pos++
	for p.scan.peekPast(",;") != '}' {
		start := p.scan.pos
		key, err := p.key()
		if !p.strayQuotes && (err != nil || p.scan.peekPast("") != ':') {
			// It is a method, a spread or a computed key.
			if err := p.skipCode(start); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		if p.scan.peekPast("") != ':' {
			return nil, p.fail("a colon")
		}
		p.scan.pos++
		if c := p.scan.peekPast(""); c == ',' || c == '}' {
			continue // The template had no value to print.
		}
		object[key], err = p.element(depth + 1)
		if err != nil {
			return nil, err
		}
	}
	p.scan.pos++
	return object, nil
}

func (p *parser) key() (string, error) {
	if isQuote(p.scan.peekPast("")) {
		return p.quoted()
	}
	key := p.scan.word(bareWordSigns)
	// Outside a script, a digit here is the rest of a number such as 12,50.
	if key == "" || isDigit(key[0]) && p.strayQuotes {
		return "", p.fail("a key")
	}
	return key, nil
}

func (p *parser) list(depth int) (any, error) {
	list := []any{}
	p.scan.pos++
	for p.scan.peekPast(",") != ']' {
		value, err := p.element(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	p.scan.pos++
	return list, nil
}

// afterString matches what may follow a string's closing quote. Any other quote is one that the author forgot to escape.
var afterString = regexp.MustCompile(`^(?:\s*(?:$|[:}\]]|/[/*]|,\s*(?:$|["'{}\[\],/\d-]|(?:true|false|null)\b|[@\w$]+\s*:))|[ \t\r]*\n\s*["'])`)

// lookahead is how many bytes afterString is shown, so that a block full of quotes is still read in linear time.
const lookahead = 256

func (p *parser) quoted() (string, error) {
	s := p.scan
	quote, start := s.text[s.pos], s.pos+1
	s.pos = start
	for s.passString(quote, quote) {
		if !p.strayQuotes || afterString.MatchString(s.text[s.pos:min(len(s.text), s.pos+lookahead)]) {
			return Unquote(s.text[start : s.pos-1]), nil
		}
	}
	return "", p.fail("a closing quote")
}
