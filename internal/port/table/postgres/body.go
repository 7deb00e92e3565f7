package postgres

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"trawl/internal/port/table"
)

// maxNumberLength is far beyond any real number, and far within what jsonb takes.
const maxNumberLength = 1000

// storedBody is an item's body as its columns hold it.
type storedBody struct {
	// format is zero if the body does not begin with that member.
	format int16
	// json is for the jsonb column. If it is only a likeness of the body, exact is the body itself.
	json, exact []byte
}

func formatPrefix(format int16) []byte {
	return append(strconv.AppendInt([]byte(`{"format":`), int64(format), 10), ',')
}

func encodeBody(body []byte) storedBody {
	if len(body) == 0 {
		return storedBody{json: []byte("{}")}
	}
	stored := storedBody{json: body}
	if rest, ok := bytes.CutPrefix(body, formatPrefix(table.Format)); ok {
		stored.format, stored.json = table.Format, append([]byte{'{'}, rest...)
	}
	if likeness := likeness(stored.json); likeness != nil {
		stored.json, stored.exact = likeness, body
	}
	return stored
}

// decode returns a new slice. The members come in jsonb's order, which the port allows.
func (b storedBody) decode() []byte {
	if b.exact != nil {
		return bytes.Clone(b.exact)
	}
	body, text := make([]byte, 0, len(b.json)+len(`"format":1,`)), b.json
	if b.format != 0 {
		body, text = append(body, formatPrefix(b.format)...), text[1:]
	}
	// jsonb puts a space after each comma and colon, which would count towards the item's size and show in exports.
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
		case ' ':
			body, start = append(body, text[start:i]...), i+1
		}
	}
	return append(body, text[start:]...)
}

// endOfString returns the place of the quote that ends the JSON string which starts at open.
func endOfString(text []byte, open int) int {
	i := open + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// likeness returns nil if jsonb would give back every value of the JSON as it is. Otherwise it returns JSON that
// jsonb takes, for people to query: NUL and broken characters become U+FFFD, and a number that would be respelled a string.
func likeness(text []byte) (like []byte) {
	changed := !utf8.Valid(text)
	if changed {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	copied := 0
	replace := func(from, to int, with string) {
		like = append(append(like, text[copied:from]...), with...)
		copied, changed = to, true
	}
	for i, inString := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			// A database that is not in UTF8 refuses even a sound escape beyond ASCII.
			char, length := unicodeEscape(text[i:])
			if char == 0 {
				char = utf8.RuneError
			}
			if char >= utf8.RuneSelf {
				replace(i, i+length, string(char))
			}
			i += length - 1
		case !inString && (c == '-' || c >= '0' && c <= '9'):
			end := len(text) - len(bytes.TrimLeft(text[i:], "0123456789+-.eE"))
			if number := text[i:end]; respelled(number) {
				replace(i, end, strconv.Quote(string(number)))
			}
			i = end - 1
		}
	}
	if !changed {
		return nil
	}
	return append(like, text[copied:]...)
}

// unicodeEscape reads the JSON escape at the start of text. The character is -1 unless the escape is a \u.
func unicodeEscape(text []byte) (char rune, length int) {
	const single = len(`\u0000`)
	unit := func(text []byte) rune {
		if len(text) < single || !bytes.HasPrefix(text, []byte(`\u`)) {
			return -1
		}
		value, _ := strconv.ParseUint(string(text[2:single]), 16, 16) // The body is valid JSON.
		return rune(value)
	}
	char = unit(text)
	if char < 0 {
		return char, len(`\n`)
	}
	if pair := utf16.DecodeRune(char, unit(text[single:])); pair != utf8.RuneError {
		return pair, 2 * single
	}
	return char, single
}

// respelled reports whether jsonb would change or refuse the number. It writes out an exponent, and has no negative zero.
func respelled(number []byte) bool {
	negativeZero := number[0] == '-' && len(bytes.Trim(number, "-0.")) == 0
	return negativeZero || len(number) > maxNumberLength || bytes.ContainsAny(number, "eE")
}
