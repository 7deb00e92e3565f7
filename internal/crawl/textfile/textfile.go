// Package textfile reads text as editors and spreadsheets save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Decode returns data as UTF-8 with "\n" line ends and no byte-order mark. It
// reads UTF-8, UTF-16 and UTF-32, and takes any other line for windows-1252.
// An error completes the sentence "the file is ...".
func Decode(data []byte) (string, error) {
	if kind := binaryKind(data); kind != "" {
		return "", errors.New(kind)
	}
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("damaged text: %w", err)
		}
	}
	// DOS tools end a file with Ctrl-Z, and fixed-width exports pad values with zeros.
	text := strings.TrimRight(string(data), "\x00\x1a")
	if strings.Contains(text, "\x00") && (!utf8.ValidString(text) || strings.ContainsAny(text, "\x01\x02\x03\x04\x05\x06")) {
		return "", errors.New("binary data, not text")
	}
	text = strings.ReplaceAll(text, "\x00", "")
	text = strings.ReplaceAll(text, "\r\r\n", "\n")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	// Files that were joined have a mark in the middle too.
	text = strings.ReplaceAll(text, "\ufeff", "")
	if !utf8.ValidString(text) {
		text = fromWindows1252(text)
	}
	return text, nil
}

func binaryKind(data []byte) string {
	for _, format := range []struct{ magic, kind string }{
		{"PK\x03\x04", "a spreadsheet or a zip archive, not text"},
		{"\xd0\xcf\x11\xe0", "an Excel or Word document, not text"},
		{"\x1f\x8b", "compressed with gzip"},
		{"%PDF-", "a PDF document, not text"},
		{`{\rtf`, "rich text, not plain text"},
	} {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return format.kind
		}
	}
	return ""
}

// wideEncoding returns nil for text whose line ends are single bytes.
func wideEncoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	// Without a mark, UTF-16 shows as a zero beside each Latin letter.
	head := data[:min(len(data), 1024)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(head) / 4; {
	case zeros[1] > many && zeros[0] <= many/4:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case zeros[0] > many && zeros[1] <= many/4:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// fromWindows1252 works line by line, so that one pasted line spoils no other.
func fromWindows1252(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		if utf8.ValidString(line) {
			out.WriteString(line)
			continue
		}
		for i := range len(line) {
			out.WriteRune(charmap.Windows1252.DecodeByte(line[i]))
		}
	}
	return out.String()
}
