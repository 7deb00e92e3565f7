package changes

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"trawl/shared"
)

// maxWord is where a run of letters is cut, so that a change late in a token or a hash can still be seen.
const maxWord = 40

// Edit says what became of a piece of text.
type Edit int

// The edits.
const (
	Same Edit = iota
	Removed
	Added
)

// Piece is a stretch of a word diff.
type Piece struct {
	Edit Edit
	Text string
}

// IsLong reports whether a change is one that Diff shows as a diff of its text, and not as two values.
func IsLong(c shared.Change) bool {
	return !absent(c.Old) && !absent(c.New) && (isLong(c.Old) || isLong(c.New))
}

// Words compares two texts word by word. The pieces that are not Added make up before, and those that are not Removed make up after.
func Words(before, after string) []Piece {
	var d wordDiff
	// The library gives up on finding the shortest diff after about a hundred edits. Comparing
	// sentences first, and then the words of those that differ, keeps each comparison below that.
	d.compare(sentences(before), sentences(after), func(removed, added string) {
		d.compare(words(removed), words(added), d.replace)
	})
	d.flush()
	return d.pieces
}

// wordDiff collects pieces. It holds an edit back, since the next may be joined to it.
type wordDiff struct {
	pieces               []Piece
	same, removed, added strings.Builder
}

// compare keeps the parts that two texts share, and hands each stretch in which they differ to differ.
func (d *wordDiff) compare(a, b []string, differ func(removed, added string)) {
	done := 0
	for _, edit := range lcs.DiffLines(a, b) {
		d.same.WriteString(strings.Join(a[done:edit.Start], ""))
		differ(strings.Join(a[edit.Start:edit.End], ""), strings.Join(b[edit.ReplStart:edit.ReplEnd], ""))
		done = edit.End
	}
	d.same.WriteString(strings.Join(a[done:], ""))
}

func (d *wordDiff) replace(removed, added string) {
	// Two edits with only a space between them read better as one.
	if between := d.same.String(); (between == "" || between == " ") && d.removed.Len()+d.added.Len() > 0 {
		removed, added = between+removed, between+added
		d.same.Reset()
	} else {
		d.flush()
	}
	d.removed.WriteString(removed)
	d.added.WriteString(added)
}

// flush ends the edit that is held back, and the unchanged text after it.
func (d *wordDiff) flush() {
	for _, piece := range []Piece{{Removed, d.removed.String()}, {Added, d.added.String()}, {Same, d.same.String()}} {
		if piece.Text != "" {
			d.pieces = append(d.pieces, piece)
		}
	}
	d.same.Reset()
	d.removed.Reset()
	d.added.Reset()
}

func sentences(text string) []string {
	return split(text, func(before, _ rune) bool { return strings.ContainsRune("\n.!?。", before) })
}

// words splits between a word and anything else. In scripts that have no spaces, each character is a word.
func words(text string) []string {
	inWord := func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	length := 0
	return split(text, func(before, r rune) bool {
		length++
		ends := !inWord(before) || !inWord(r) || length == maxWord
		if ends {
			length = 0
		}
		return ends
	})
}

// split cuts a text between two characters for which ends holds, but not inside a number.
func split(text string, ends func(before, r rune) bool) (parts []string) {
	start, before := 0, rune(0)
	for i, r := range text {
		if i > 0 && ends(before, r) && !insideNumber(text, i) {
			parts, start = append(parts, text[start:i]), i
		}
		before = r
	}
	if start < len(text) {
		parts = append(parts, text[start:])
	}
	return parts
}

// insideNumber reports whether a cut at i would part a separator from its digits, as in 1,200.50.
func insideNumber(text string, i int) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	isSeparator := func(i int) bool { return (text[i] == '.' || text[i] == ',') && isDigit(i-1) && isDigit(i+1) }
	return isSeparator(i) || isSeparator(i-1)
}
