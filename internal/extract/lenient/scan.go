package lenient

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Kind is the kind of a token. A punctuation mark is its own kind, such as '{' or ':'.
type Kind byte

// The kinds that are not punctuation.
const (
	// End is the end of the text.
	End Kind = iota
	// String is a quoted string. Its text is what stands between the quotes; Unquote decodes it.
	String
	// Scalar is a number without a sign, true or false.
	Scalar
	// Name is any other word.
	Name
)

// The signs that a word may hold, besides letters and digits.
const (
	nameSigns     = "_$"
	numberSigns   = "_$."
	bareWordSigns = "_$.@+-"
)

// Scanner splits JSON or JavaScript into tokens. It insists on no grammar, so it can read the data out of any script.
type Scanner struct {
	text string
	pos  int
}

// NewScanner returns a Scanner at the start of text.
func NewScanner(text string) *Scanner { return &Scanner{text: text} }

// Next returns the next token, passing over spaces and comments. Punctuation has no text.
func (s *Scanner) Next() (kind Kind, text string) {
	c := s.peekPast("")
	switch {
	case c == 0:
		return End, ""
	case isQuote(c):
		s.pos++
		start := s.pos
		// A string ends with its line, so that a quote in a regular expression spoils no more than that.
		if s.passString(c, '\n') {
			return String, s.text[start : s.pos-1]
		}
		return String, s.text[start:]
	case isDigit(c), c == '.' && s.pos+1 < len(s.text) && isDigit(s.text[s.pos+1]):
		return Scalar, s.word(numberSigns)
	}
	// Minifiers write true as !0 and false as !1.
	if rest := s.text[s.pos:]; strings.HasPrefix(rest, "!0") || strings.HasPrefix(rest, "!1") {
		s.pos += len("!0")
		return Scalar, strconv.FormatBool(rest[1] == '0')
	}
	word := s.word(nameSigns)
	switch word {
	case "":
		s.pos++
		return Kind(c), ""
	case "true", "false":
		return Scalar, word
	}
	return Name, word
}

// passCode moves past an expression, up to the comma or the closing bracket after it.
func (s *Scanner) passCode() {
	for c := s.peekPast(""); c != 0 && strings.IndexByte(",)]}", c) < 0; c = s.peekPast("") {
		s.passBrackets()
	}
}

// passBrackets moves past one token and, if that opens a bracket, past all up to the one that closes it.
func (s *Scanner) passBrackets() {
	for depth := 0; ; {
		kind, _ := s.Next()
		switch kind {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth <= 0 || kind == End {
			return
		}
	}
}

// peekPast moves past spaces, comments and the given punctuation. It returns the next byte, or zero at the end.
func (s *Scanner) peekPast(punctuation string) byte {
	for s.pos < len(s.text) {
		width := ignorable(s.text[s.pos:], punctuation)
		if width == 0 {
			return s.text[s.pos]
		}
		s.pos += width
	}
	return 0
}

// ignorable returns the length of the space, comment, CDATA wrapper or given punctuation that rest starts with, or zero.
func ignorable(rest, punctuation string) int {
	c, size := utf8.DecodeRuneInString(rest)
	if c <= ' ' || c == '\uFEFF' || c == '\u200B' || unicode.IsSpace(c) || strings.ContainsRune(punctuation, c) {
		return size
	}
	if c != '/' && c != '<' && c != '-' {
		return 0
	}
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
	return 0
}

// word reads a run of letters, digits and the given signs, which may be empty.
func (s *Scanner) word(signs string) string {
	start := s.pos
	for s.pos < len(s.text) && (isAlphanumeric(s.text[s.pos]) || strings.IndexByte(signs, s.text[s.pos]) >= 0) {
		s.pos++
	}
	return s.text[start:s.pos]
}

// passString moves past the next quote or stop byte that is not escaped, and reports whether there was one.
func (s *Scanner) passString(quote, stop byte) bool {
	for at := s.pos; at < len(s.text); at++ {
		switch s.text[at] {
		case '\\':
			at++
		case quote, stop:
			s.pos = at + 1
			return true
		}
	}
	s.pos = len(s.text)
	return false
}

// Unquote decodes the escapes in the text of a JSON or JavaScript string. An unknown escape keeps its backslash.
func Unquote(text string) string {
	var out []byte
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found && out == nil {
			return text
		}
		out = append(out, before...)
		if !found {
			return string(out)
		}
		var c rune
		c, text = unescape(after)
		out = utf8.AppendRune(out, c)
	}
}

// unescape decodes the escape whose backslash stood before text.
func unescape(text string) (c rune, rest string) {
	if i := strings.IndexAny(`"'\/&bfnrt`, text[:min(len(text), 1)]); i >= 0 {
		return rune("\"'\\/&\b\f\n\r\t"[i]), text[1:]
	}
	if c, rest, ok := cutHex(text, "x", 2); ok {
		return c, rest
	}
	c, rest, ok := cutHex(text, "u", 4)
	if !ok {
		return '\\', text
	}
	if utf16.IsSurrogate(c) {
		low, rest, _ := cutHex(rest, `\u`, 4)
		return utf16.DecodeRune(c, low), rest
	}
	return c, rest
}

// cutHex reads a prefix and so many hexadecimal digits. If text starts otherwise, all of it is the rest.
func cutHex(text, prefix string, digits int) (c rune, rest string, ok bool) {
	rest, ok = strings.CutPrefix(text, prefix)
	code, err := strconv.ParseUint(rest[:min(len(rest), digits)], 16, 16)
	if !ok || len(rest) < digits || err != nil {
		return 0, text, false
	}
	return rune(code), rest[digits:], true
}

func isQuote(c byte) bool        { return c == '"' || c == '\'' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
