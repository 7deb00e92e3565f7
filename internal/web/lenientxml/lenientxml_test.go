package lenientxml

import (
	"fmt"
	"strings"
	"testing"
)

func TestTokensAreTheSameWhereverAReadEnds(t *testing.T) {
	const document = `<?xml version="1.0"?><Feed a = "1>2" B='' c=3 d><!-- <x> --><Товар/>a < b &amp;<![CDATA[<i>]]><p></stray></FEED><cut a="`
	const want = `1<Feed[{a 1>2} {B } {c 3} {d }] 2<Товар[] 1>Товар 1"a < b &amp; 1!<i> 2<p[] 0>FEED `
	for cut := range len(document) {
		padding := "<!--" + strings.Repeat(" ", readBytes-len("<!---->")-cut) + "-->"
		r, got := NewReader(strings.NewReader(padding+document), 1<<20), ""
		for r.Next() == nil {
			got += fmt.Sprintf("%d%c%s", r.Depth(), ` <>"!`[r.Kind], r.Data)
			if r.Kind == Start {
				got += fmt.Sprint(r.Attrs)
			}
			got += " "
		}
		if got != want {
			t.Fatalf("with a read that ends at byte %d: got %s", cut, got)
		}
	}
}
