package charset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Assumption is the warning for a file that File read as windows-1252. Nothing tells that from windows-1251 and the like.
const Assumption = "the file is not UTF-8, so it was read as windows-1252 (Western European); " +
	`if it is in another encoding, such as windows-1251, its letters are garbled; save it as UTF-8 (in Excel, "CSV UTF-8")`

// File reads a file as editors and spreadsheets save it: in UTF-8, UTF-16 or else windows-1252. The text has "\n" line
// ends and no byte order mark. Assumed is zero, or the first line that had to be read as windows-1252; the caller reports
// it with Assumption. An error completes the sentence "the file is ...".
func File(data []byte) (text string, assumed int, err error) {
	if kind := unreadableKind(data); kind != "" {
		return "", 0, errors.New(kind)
	}
	marked, body := cutBOM(data)
	if wide := cmp.Or(marked, unmarkedUTF16(body)); wide != "" && wide != UTF8 {
		body = convert(body, wide).UTF8
	}
	// DOS tools end a file with Ctrl-Z, and fixed-width exports pad values with zeros.
	text = strings.TrimRight(string(body), "\x00\x1a")
	if strings.Contains(text, "\x00") && (!utf8.ValidString(text) || strings.ContainsAny(text, "\x01\x02\x03\x04\x05\x06")) {
		return "", 0, errors.New("binary data, not text")
	}
	// Files that were joined have a byte order mark in the middle too.
	for _, change := range [][2]string{{"\x00", ""}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\ufeff", ""}} {
		text = strings.ReplaceAll(text, change[0], change[1])
	}
	if utf8.ValidString(text) {
		return text, 0, nil
	}
	legacy := firstLine(text, func(line string) bool { return !utf8.ValidString(line) })
	modern := firstLine(text, func(line string) bool { return utf8.ValidString(line) && utf8.RuneCountInString(line) < len(line) })
	if modern > 0 {
		return "", 0, fmt.Errorf("in two encodings: line %d is UTF-8 and line %d is not, so retype that one", modern, legacy)
	}
	return string(convert([]byte(text), windows1252).UTF8), legacy, nil
}

// firstLine returns the number of the first line that matches, or zero if none does.
func firstLine(text string, matches func(string) bool) int {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if matches(line) {
			return number
		}
	}
	return 0
}

// unreadableKind names the formats that people pass by mistake, and returns "" for any other.
func unreadableKind(data []byte) string {
	for _, format := range []struct{ magic, kind string }{
		{"PK\x03\x04", "a spreadsheet or a zip archive, not text"},
		{"\xd0\xcf\x11\xe0", "an Excel or Word document, not text"},
		{"\x1f\x8b", "compressed with gzip"},
		{"%PDF-", "a PDF document, not text"},
		{`{\rtf`, "rich text, not plain text"},
		{"\xff\xfe\x00\x00", "in UTF-32, not UTF-8"},
		{"\x00\x00\xfe\xff", "in UTF-32, not UTF-8"},
	} {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return format.kind
		}
	}
	return ""
}
