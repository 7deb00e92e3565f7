package vocabulary

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word is a word in lower case, with its place in the text in bytes.
type Word struct {
	Text       string
	Start, End int
}

// Phrase is a known phrase. It runs from word First up to, but not including, word End.
type Phrase struct {
	Concepts   Concept
	First, End int
}

// Text is a text with its words and its known phrases, whatever their case and punctuation.
type Text struct {
	Source string
	Words  []Word
	// Phrases are in the order of their first words, and may overlap.
	Phrases []Phrase
}

// Read finds the known phrases in a text.
func Read(source string) Text {
	t, root := Text{Source: source, Words: Words(source)}, dictionary()
	for i := range t.Words {
		t.Phrases = root.match(t.Words, i, i, t.Phrases)
	}
	return t
}

// Words splits a text. In scripts that need no spaces, each character is a word.
func Words(text string) []Word {
	words := make([]Word, 0, len(text)/6+1)
	start := 0
	endWord := func(end, next int) {
		if end > start {
			words = append(words, Word{strings.ToLower(text[start:end]), start, end})
		}
		start = next
	}
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case IsUnspaced(c):
			endWord(i, i)
			endWord(i+size, i+size)
		case c == 'º' || !unicode.IsLetter(c) && !unicode.IsDigit(c) && (c < utf8.RuneSelf || !unicode.IsMark(c)):
			endWord(i, i+size)
		}
		i += size
	}
	endWord(len(text), 0)
	return words
}

// IsUnspaced reports whether a character belongs to a script that needs no spaces between words.
func IsUnspaced(c rune) bool {
	const firstThai = 0xe00
	return c >= firstThai && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// Find returns the first phrase that has one of the concepts.
func (t Text) Find(c Concept) (Phrase, bool) {
	i := slices.IndexFunc(t.Phrases, func(p Phrase) bool { return p.Concepts&c != 0 })
	if i < 0 {
		return Phrase{}, false
	}
	return t.Phrases[i], true
}

// Has reports whether a phrase anywhere in the text has one of the concepts.
func (t Text) Has(c Concept) bool {
	_, found := t.Find(c)
	return found
}

// LengthAt returns the number of words in the longest such phrase that starts at a word, or zero.
func (t Text) LengthAt(word int, c Concept) int {
	longest := 0
	from, _ := slices.BinarySearchFunc(t.Phrases, word, func(p Phrase, word int) int { return p.First - word })
	for _, p := range t.Phrases[from:] {
		if p.First != word {
			break
		}
		if p.Concepts&c != 0 {
			longest = max(longest, p.End-word)
		}
	}
	return longest
}

// Precedes reports whether such a phrase ends right before a word.
func (t Text) Precedes(word int, c Concept) bool {
	return slices.ContainsFunc(t.Phrases, func(p Phrase) bool { return p.End == word && p.Concepts&c != 0 })
}

// Starts reports whether the text starts with such a phrase.
func (t Text) Starts(c Concept) bool { return t.LengthAt(0, c) > 0 }

// Ends reports whether the text ends with such a phrase.
func (t Text) Ends(c Concept) bool { return t.Precedes(len(t.Words), c) }

// Is reports whether the whole text is one such phrase.
func (t Text) Is(c Concept) bool { return len(t.Words) > 0 && t.LengthAt(0, c) == len(t.Words) }

// Only reports whether the text is made of such phrases and nothing else.
func (t Text) Only(c Concept) bool {
	covered := 0
	for _, p := range t.Phrases {
		if p.Concepts&c != 0 && p.First <= covered {
			covered = max(covered, p.End)
		}
	}
	return covered > 0 && covered == len(t.Words)
}

// HasUnknown reports whether some word, other than a number, is in no known phrase.
func (t Text) HasUnknown() bool {
	for i, w := range t.Words {
		isKnown := slices.ContainsFunc(t.Phrases, func(p Phrase) bool { return p.First <= i && i < p.End })
		if !isKnown && !isNumber(w) {
			return true
		}
	}
	return false
}

func isNumber(w Word) bool { return '0' <= w.Text[0] && w.Text[0] <= '9' }

// Gap returns what stands between a word and the one before it.
func (t Text) Gap(word int) string {
	if word == 0 {
		return t.Source[:t.Words[0].Start]
	}
	return t.Source[t.Words[word-1].End:t.Words[word].Start]
}
