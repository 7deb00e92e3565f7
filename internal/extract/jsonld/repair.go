package jsonld

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const maxRepairDepth = 1000

var (
	jsonNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$`)
	// What follows a string's real end. Any other quote is one that the author forgot to escape.
	afterString = regexp.MustCompile(`^(?:\s*(?:$|[:}\]]|/[/*]|,\s*(?:$|["'{}\[\],/\d-]|(?:true|false|null)\b|[@\w$]+\s*:))|[ \t\r]*\n\s*["'])`)
)

// repairer reads the almost-JSON that templates produce. It invents no values:
// a truncated block is an error.
type repairer struct {
	text  string
	pos   int
	depth int
	// script is set for code, which runs and so has its quotes right.
	script bool
}

func repair(text string) (any, error) {
	r := &repairer{text: strings.ToValidUTF8(text, "\uFFFD")}
	var values []any
	for r.skip(",;"); r.peek() == '{' || r.peek() == '['; r.skip(",;}]") {
		value, err := r.value()
		if err != nil && len(values) == 0 {
			return nil, err
		}
		if err != nil {
			break
		}
		values = append(values, value)
	}
	switch len(values) {
	case 0:
		return nil, r.fail("an object or a list")
	case 1:
		return values[0], nil
	}
	return values, nil
}

func (r *repairer) fail(expected string) error {
	return fmt.Errorf("invalid JSON: expected %s at byte %d", expected, r.pos)
}

// peek returns zero at the end.
func (r *repairer) peek() byte {
	if r.pos < len(r.text) {
		return r.text[r.pos]
	}
	return 0
}

// skip passes spaces, comments, CDATA and comment wrappers, and the given punctuation.
func (r *repairer) skip(punctuation string) {
	for r.pos < len(r.text) {
		width := ignorable(r.text[r.pos:], punctuation)
		if width == 0 {
			return
		}
		r.pos += width
	}
}

func ignorable(rest, punctuation string) int {
	for _, wrapper := range [...]string{"//<![CDATA[", "// <![CDATA[", "<![CDATA[", "<!--", "-->"} {
		if strings.HasPrefix(rest, wrapper) {
			return len(wrapper)
		}
	}
	for _, comment := range [...][2]string{{"//", "\n"}, {"/*", "*/"}} {
		if body, ok := strings.CutPrefix(rest, comment[0]); ok {
			_, after, _ := strings.Cut(body, comment[1])
			return len(rest) - len(after)
		}
	}
	c, size := utf8.DecodeRuneInString(rest)
	if c <= ' ' || c == '\uFEFF' || c == '\u200B' || unicode.IsSpace(c) || strings.ContainsRune(punctuation, c) {
		return size
	}
	return 0
}

func (r *repairer) value() (any, error) {
	if r.depth++; r.depth > maxRepairDepth {
		return nil, r.fail("less nesting")
	}
	defer func() { r.depth-- }()
	switch r.peek() {
	case '{':
		return r.object()
	case '[':
		return r.list()
	case '"', '\'':
		return r.quoted()
	}
	switch word := r.word(); {
	case jsonNumber.MatchString(word):
		return json.Number(word), nil
	case strings.EqualFold(word, "true"), strings.EqualFold(word, "false"):
		return strings.EqualFold(word, "true"), nil
	case word == "null", word == "undefined", word == "NaN", word == "None":
		return nil, nil
	case word != "" && strings.Trim(word, "0123456789.") == "":
		return word, nil // A code such as 00123 keeps its zeros.
	}
	return nil, r.fail("a value")
}

func (r *repairer) object() (any, error) {
	object := map[string]any{}
	r.pos++
	for r.skip(",;"); r.peek() != '}'; r.skip(",;") {
		key, err := r.key()
		if err != nil {
			return nil, err
		}
		if r.skip(""); r.peek() == ',' || r.peek() == '}' {
			continue // The template had no value to print.
		}
		if object[key], err = r.value(); err != nil {
			return nil, err
		}
	}
	r.pos++
	return object, nil
}

func (r *repairer) key() (key string, err error) {
	if c := r.peek(); c == '"' || c == '\'' {
		if key, err = r.quoted(); err != nil {
			return "", err
		}
	} else if key = r.word(); key == "" || isDigit(key[0]) && !r.script {
		// A digit here is the rest of a number such as 12,50.
		return "", r.fail("a key")
	}
	if r.skip(""); r.peek() != ':' {
		return "", r.fail("a colon")
	}
	r.pos++
	return key, nil
}

func (r *repairer) list() (any, error) {
	list := []any{}
	r.pos++
	for r.skip(","); r.peek() != ']'; r.skip(",") {
		value, err := r.value()
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	r.pos++
	return list, nil
}

func (r *repairer) word() string {
	start := r.pos
	for c := r.peek(); isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte("@$_.+-", c) >= 0; c = r.peek() {
		r.pos++
	}
	return r.text[start:r.pos]
}

func (r *repairer) quoted() (string, error) {
	quote := r.peek()
	var out []byte
	for r.pos++; r.pos < len(r.text); {
		c := r.text[r.pos]
		r.pos++
		switch {
		case c == '\\':
			out = r.escape(out)
		case c == quote && (r.script || afterString.MatchString(r.text[r.pos:min(len(r.text), r.pos+256)])):
			return string(out), nil
		default:
			out = append(out, c)
		}
	}
	return "", r.fail("a closing quote")
}

// escape reads what follows a backslash. An unknown escape keeps its backslash.
func (r *repairer) escape(out []byte) []byte {
	if i := strings.IndexByte(`"'\/&bfnrt`, r.peek()); i >= 0 {
		r.pos++
		return append(out, "\"'\\/&\b\f\n\r\t"[i])
	}
	if c, ok := r.hex("x", 2); ok {
		return utf8.AppendRune(out, c)
	}
	c, ok := r.hex("u", 4)
	if !ok {
		return append(out, '\\')
	}
	if utf16.IsSurrogate(c) {
		low, _ := r.hex(`\u`, 4)
		c = utf16.DecodeRune(c, low)
	}
	return utf8.AppendRune(out, c)
}

func (r *repairer) hex(prefix string, digits int) (rune, bool) {
	rest, ok := strings.CutPrefix(r.text[r.pos:], prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	code, err := strconv.ParseUint(rest[:digits], 16, 16)
	if err != nil {
		return 0, false
	}
	r.pos += len(prefix) + digits
	return rune(code), true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Literal reads the JavaScript object, list or string at the start of text, and
// returns its length. The value is nil if the literal holds more than data.
func Literal(text string) (value any, length int) {
	r := &repairer{text: text, script: true}
	value, err := r.value()
	if err != nil {
		return nil, 0
	}
	return value, r.pos
}
