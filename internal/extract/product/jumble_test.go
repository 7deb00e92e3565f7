package product_test

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// The signals slice the page's text at many offsets, which random bytes rarely reach and a jumble of a shop's parts does.
func TestJumbledPagesGiveWellFormedProducts(t *testing.T) {
	parts := strings.Split(`<h1>|</h1>|Mug|<p class=price>|<p>|<span>|</span>|<div>|</div>|<sup>|</sup>|<del>|</del>|<b>|</b>|<li>|<table><tr><th>|<td>|<a href=/p/2>|</a>|`+
		`<button>Buy</button>|<i hidden>|</i>| | | |$|€|Kč|USD|Rs|p|¢|円|,-|-|–|+|x|/|(|)|:|%|.|,|0|5|19|99|100|120|1.299|2,475|kg|per|VAT|excl.|incl.|with|members|`+
		`month|lowest price|30 days|was|now|SKU|#|EAN|in stock|not|back|from|sold out|replaced by|404|`+
		ld(`{"@type":"Product","name":"Mug","offers":{"price":100,"availability":"InStock"}}`)+`|<b itemscope itemtype=Product>|<i itemprop=price>`, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var source strings.Builder
		for range random.IntN(40) {
			source.WriteString(parts[random.IntN(len(parts))])
		}
		checkWellFormed(t, source.String())
	}
}
