package charset

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// Assumption is the warning for a file that File read as windows-1252. Nothing tells that from windows-1251 and the like.
const Assumption = "the file is not UTF-8, so it was read as windows-1252 (Western European); " +
	`if it is in another encoding, such as windows-1251, its letters are garbled; save it as UTF-8 (in Excel, "CSV UTF-8")`

// File reads a file as editors and spreadsheets save it: in UTF-8, UTF-16 or else windows-1252. The text has "\n" line
// ends and no byte order mark. Assumed is zero, or the first line that had to be read as windows-1252; the caller reports
// it with Assumption. An error completes the sentence "the file is ...".
func File(data []byte) (text string, assumed int, err error) {
	var whole strings.Builder
	file := NewFileReader(bytes.NewReader(data))
	for err == nil {
		text, err = file.Next()
		whole.WriteString(text)
	}
	if !errors.Is(err, io.EOF) {
		return "", 0, err
	}
	return whole.String(), file.Assumed(), nil
}

// pieceBytes is about how much a FileReader reads at once.
const pieceBytes = 1 << 20

// FileReader reads a file as File does, a piece at a time.
type FileReader struct {
	source *bufio.Reader
	// refusal is set for a file whose first bytes show that it is not text.
	refusal error
	// lines have been read. legacy is the first that is not UTF-8, and modern the first that is, with more than ASCII.
	lines, legacy, modern int
}

// NewFileReader starts to read a file.
func NewFileReader(file io.Reader) *FileReader {
	source := bufio.NewReader(file)
	head, err := source.Peek(source.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return &FileReader{refusal: fmt.Errorf("unreadable: %w", err)}
	}
	if kind := unreadableKind(head); kind != "" {
		return &FileReader{refusal: errors.New(kind)}
	}
	marked, body := cutBOM(head)
	name := cmp.Or(marked, unmarkedUTF16(body), UTF8)
	_, _ = source.Discard(len(head) - len(body)) // They are in the buffer.
	if wide, err := htmlindex.Get(name); err == nil && name != UTF8 {
		source = bufio.NewReader(wide.NewDecoder().Reader(source))
	}
	return &FileReader{source: source}
}

// Assumed is zero, or the first line so far that had to be read as windows-1252.
func (f *FileReader) Assumed() int { return f.legacy }

// Next returns some whole lines. The last come with io.EOF.
func (f *FileReader) Next() (string, error) {
	if f.refusal != nil {
		return "", f.refusal
	}
	piece, err := io.ReadAll(io.LimitReader(f.source, pieceBytes))
	var restOfLine string
	if err == nil {
		restOfLine, err = f.source.ReadString('\n')
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("unreadable: %w", err)
	}
	text, fault := f.decode(string(piece) + restOfLine)
	return text, cmp.Or(fault, err)
}

func (f *FileReader) decode(text string) (string, error) {
	// DOS tools end a file with Ctrl-Z, and fixed-width exports pad values with zeros.
	text = strings.TrimRight(text, "\x00\x1a")
	if strings.Contains(text, "\x00") && (!utf8.ValidString(text) || strings.ContainsAny(text, "\x01\x02\x03\x04\x05\x06")) {
		return "", errors.New("binary data, not text")
	}
	// Files that were joined have a byte order mark in the middle too.
	for _, change := range [][2]string{{"\x00", ""}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\ufeff", ""}} {
		text = strings.ReplaceAll(text, change[0], change[1])
	}
	f.noteFirst(&f.legacy, text, func(line string) bool { return !utf8.ValidString(line) })
	f.noteFirst(&f.modern, text, func(line string) bool { return utf8.ValidString(line) && utf8.RuneCountInString(line) < len(line) })
	f.lines += strings.Count(text, "\n")
	switch {
	case f.legacy == 0:
		return text, nil
	case f.modern > 0:
		return "", fmt.Errorf("in two encodings: line %d is UTF-8 and line %d is not, so retype that one", f.modern, f.legacy)
	default:
		return string(convert([]byte(text), windows1252).UTF8), nil
	}
}

// noteFirst sets first to the number of the first line that matches, unless an earlier piece had one.
func (f *FileReader) noteFirst(first *int, text string, matches func(string) bool) {
	number := f.lines
	for line := range strings.Lines(text) {
		if *first > 0 {
			return
		}
		number++
		if matches(line) {
			*first = number
		}
	}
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
