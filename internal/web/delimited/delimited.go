// Package delimited reads CSV as people and shops write it. It stands in for encoding/csv,
// which refuses padding around quotes, or else lets one stray quote swallow the rest of the file.
package delimited

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// usualSeparators are those that a file may use without saying so.
const usualSeparators = "\t,;|"

var separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -~])"?[,;\t ]*\r?\n`)

// DeclaredSeparator reads Excel's "sep=;" line, and returns the usual ones if there is none.
// It leaves the line's end, so that line numbers hold.
func DeclaredSeparator(text string) (rest, separators string) {
	if m := separatorLine.FindStringSubmatch(text); m != nil {
		return text[len(m[0])-1:], m[1]
	}
	return text, usualSeparators
}

// Prepare makes a whole file's text ready for Rows, and returns the separators that it may use.
// It copies only a file whose lines end in a lone carriage return, since a feed may be very long.
func Prepare(text string) (rest, separators string) {
	// DOS tools end a file with Ctrl-Z.
	text = strings.TrimRight(text, "\x00\x1a")
	if firstLine, _, _ := strings.Cut(text, "\n"); strings.Contains(strings.TrimRight(firstLine, "\r"), "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return DeclaredSeparator(text)
}

// Rows yields the line number and the cells of each row that holds anything. The cells are overwritten by the next row's.
func Rows(text string, separator byte) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		var cells []string
		for line, rest := 1, text; rest != ""; {
			start := rest
			cells = cells[:0]
			for more := true; more; {
				var cell string
				cell, rest, more = CutCell(rest, separator)
				cells = append(cells, cell)
			}
			if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) && !yield(line, cells) {
				return
			}
			line += strings.Count(start[:len(start)-len(rest)], "\n")
		}
	}
}

// CutCell returns the first cell, trimmed, what follows it, and whether its row goes on.
func CutCell(text string, separator byte) (cell, rest string, more bool) {
	cell, end, ok := quotedCell(text, separator)
	if !ok {
		for end = 0; end < len(text) && text[end] != separator && text[end] != '\n'; {
			end++
		}
		cell = text[:end]
	}
	cell = strings.TrimFunc(cell, isBlank)
	// ="00123" is how a file keeps Excel from dropping the zeros.
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = cell[2 : len(cell)-1]
	}
	if end == len(text) {
		return cell, "", false
	}
	return cell, text[end+1:], text[end] == separator
}

// isBlank includes the zeros with which fixed-width exports pad a value, and the byte order mark of a file that was joined on.
func isBlank(r rune) bool {
	return r == 0 || unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

// quotedCell reads a cell whose quotes close just before its end.
func quotedCell(text string, separator byte) (cell string, end int, ok bool) {
	isPadding := func(r rune) bool { return r == ' ' || r == '\u00a0' || r == '\r' || r == '\t' && separator != '\t' }
	body, ok := strings.CutPrefix(strings.TrimLeftFunc(text, isPadding), `"`)
	if !ok {
		return "", 0, false
	}
	for i := 0; i < len(body); i++ {
		if body[i] != '"' {
			continue
		}
		if strings.HasPrefix(body[i:], `""`) {
			i++
			continue
		}
		rest := strings.TrimLeftFunc(body[i+1:], isPadding)
		closed := rest == "" || rest[0] == separator || rest[0] == '\n'
		return strings.ReplaceAll(strings.ReplaceAll(body[:i], `""`, `"`), "\r\n", "\n"), len(text) - len(rest), closed
	}
	return "", 0, false
}
