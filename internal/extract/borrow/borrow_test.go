package borrow

import (
	"reflect"
	"testing"
)

type nest struct {
	Text   string
	hidden string
	list   []string
	array  [1]string
	next   *nest
	byName map[string][]string
	held   any
}

func nestOf(text string) nest {
	return nest{text, text[1:], []string{text}, [1]string{text}, &nest{held: nest{hidden: text}}, map[string][]string{text: {text}}, text}
}

func TestNoStringOutlivesItsBuffer(t *testing.T) {
	page, decoded := []byte("the page"), make([]byte, 0, 4)
	got := Run(func(l *Lender) []nest {
		nests := []nest{nestOf(l.String(page, 4))}
		// The second word makes the buffer move.
		for _, word := range []string{"one", "another"} {
			from := len(decoded)
			decoded = append(decoded, word...)
			nests = append(nests, nestOf(l.String(decoded, from)))
		}
		return nests
	})
	clear(page)
	clear(decoded)
	if want := []nest{nestOf("page"), nestOf("one"), nestOf("another")}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestLendingCopiesNothing(t *testing.T) {
	page := []byte("page")
	Run(func(l *Lender) bool {
		text := l.String(page, 0)
		page[0] = 'c'
		if text != "cage" {
			t.Errorf("%q is a copy", text)
		}
		return true
	})
}
