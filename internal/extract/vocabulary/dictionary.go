package vocabulary

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

//go:embed languages/*.txt
var languages embed.FS

// dictionary is built on first use, so that a crawl that reads no words doesn't wait for it. It never changes.
var dictionary = sync.OnceValue(func() *entry {
	root, err := load(languages)
	if err != nil {
		panic(err) // The files are compiled in, and a test loads them.
	}
	return root
})

// shortestStem is the least length of a stem in bytes. Entries are filed under that much of their word.
const shortestStem = 4

// shortestUnaccented is the least length, in characters, of a phrase that is also known
// without its accents. A shorter one would become another word.
const shortestUnaccented = 5

// entry is a word in a tree of phrases.
type entry struct {
	word string
	// isStem is set for a word written with a star, which matches any ending.
	isStem bool
	// concepts are the meanings of the phrase that ends here, if one does.
	concepts Concept
	next     map[string][]*entry
}

func load(files fs.FS) (*entry, error) {
	root, concepts := &entry{}, conceptsByName()
	names, _ := fs.Glob(files, "languages/*.txt")
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(text), "\n") {
			line = strings.TrimSpace(line)
			if line == "" || line[0] == '#' {
				continue
			}
			key, phrases, _ := strings.Cut(line, ":")
			if concepts[key] == 0 {
				return nil, fmt.Errorf("%s:%d: unknown concept %q; concept.go lists them", name, i+1, key)
			}
			for phrase := range strings.SplitSeq(phrases, ",") {
				root.add(phrase, concepts[key])
				if utf8.RuneCountInString(strings.TrimSpace(phrase)) >= shortestUnaccented {
					root.add(Unaccented(phrase), concepts[key])
				}
			}
		}
	}
	return root, nil
}

func (e *entry) add(phrase string, concept Concept) {
	for _, w := range Words(phrase) {
		e = e.child(w.Text, strings.HasPrefix(phrase[w.End:], "*"))
	}
	e.concepts |= concept
}

func (e *entry) child(word string, isStem bool) *entry {
	for _, known := range e.candidates(word) {
		if known.word == word && known.isStem == isStem {
			return known
		}
	}
	if e.next == nil {
		e.next = map[string][]*entry{}
	}
	added := &entry{word: word, isStem: isStem}
	e.next[fileUnder(word)] = append(e.candidates(word), added)
	return added
}

func (e *entry) candidates(word string) []*entry { return e.next[fileUnder(word)] }

func fileUnder(word string) string { return word[:min(len(word), shortestStem)] }

// match appends the phrases that begin at word first and go on from this entry at word at.
func (e *entry) match(words []Word, first, at int, found []Phrase) []Phrase {
	if at == len(words) {
		return found
	}
	word := words[at].Text
	for _, next := range e.candidates(word) {
		if word != next.word && (!next.isStem || !strings.HasPrefix(word, next.word)) {
			continue
		}
		if next.concepts != 0 {
			found = append(found, Phrase{next.concepts, first, at + 1})
		}
		found = next.match(words, first, at+1, found)
	}
	return found
}

// Unaccented spells a phrase in lower case, as it reads after a trip through capitals without accents.
func Unaccented(phrase string) string {
	const diaeresis = 0x308 // Capitals keep it.
	return norm.NFC.String(strings.Map(func(c rune) rune {
		if 0x300 <= c && c <= 0x36f && c != diaeresis {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(c))
	}, norm.NFD.String(phrase)))
}
