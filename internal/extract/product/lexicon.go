package product

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// lexicon finds phrases as whole words, whatever their case and punctuation.
// Its keys are phrases (true) and their beginnings (false).
type lexicon map[string]bool

// newLexicon reads phrases separated by commas.
func newLexicon(list string) lexicon {
	l := lexicon{}
	for phrase := range strings.SplitSeq(list, ",") {
		l.add(phrase)
		// Capitals and hasty typing drop accents. A short word would become another.
		if utf8.RuneCountInString(strings.TrimSpace(phrase)) > 4 {
			l.add(unaccented(phrase))
		}
	}
	return l
}

func (l lexicon) add(phrase string) {
	key := ""
	parts := words(phrase)
	for i, w := range parts {
		key = extend(key, w)
		l[key] = l[key] || i == len(parts)-1
	}
}

// unaccented spells a phrase as it reads after a trip through capitals without accents.
func unaccented(phrase string) string {
	const diaeresis = 0x308 // Capitals keep it.
	return norm.NFC.String(strings.Map(func(c rune) rune {
		if 0x300 <= c && c <= 0x36f && c != diaeresis {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(c))
	}, norm.NFD.String(phrase)))
}

func extend(phrase string, w word) string {
	if phrase == "" {
		return w.text
	}
	return phrase + " " + w.text
}

// prefix returns the number of words in the longest phrase that starts the text.
func (l lexicon) prefix(text []word) int {
	key, longest := "", 0
	for i, w := range text {
		key = extend(key, w)
		whole, ok := l[key]
		if !ok {
			break
		}
		if whole {
			longest = i + 1
		}
	}
	return longest
}

func (l lexicon) in(text string) bool { return l.among(words(text)) }

func (l lexicon) among(all []word) bool {
	for i := range all {
		if l.prefix(all[i:]) > 0 {
			return true
		}
	}
	return false
}

func (l lexicon) starts(text string) bool { return l.prefix(words(text)) > 0 }

func (l lexicon) ends(text string) bool {
	all := words(text)
	for i := range all {
		if l.prefix(all[i:]) == len(all)-i {
			return true
		}
	}
	return false
}

func (l lexicon) is(text string) bool {
	all := words(text)
	return len(all) > 0 && l.prefix(all) == len(all)
}

// word is in lower case, with its place in the text.
type word struct {
	text       string
	start, end int
}

// words splits text. In scripts that need no spaces, each character is a word.
func words(text string) []word {
	var all []word
	start := none
	flush := func(end int) {
		if start != none {
			all = append(all, word{strings.ToLower(text[start:end]), start, end})
			start = none
		}
	}
	for i, c := range text {
		switch {
		case unspaced(c):
			flush(i)
			start = i
			flush(i + utf8.RuneLen(c))
		case c == 'º' || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c):
			flush(i)
		case start == none:
			start = i
		}
	}
	flush(len(text))
	return all
}

func unspaced(c rune) bool {
	return c >= 0xe00 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// wordSet holds the words of a name.
type wordSet map[string]bool

func wordsOf(name string) wordSet {
	set := wordSet{}
	for _, w := range words(clip(name, maxName)) {
		set[w.text] = true
	}
	return set
}

// overlap returns the share of a's words that b has too.
func (a wordSet) overlap(b wordSet) float64 {
	shared := 0
	for w := range a {
		if b[w] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), 1))
}

// likeness is 1 for names of the same words, and 0 for names that share none.
func (a wordSet) likeness(b wordSet) float64 { return (a.overlap(b) + b.overlap(a)) / 2 }
