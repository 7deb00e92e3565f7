package product

import (
	"slices"
	"strings"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

const (
	// maxName bounds a product's name in bytes.
	maxName = 500
	// maxTitles bounds the headings that are compared with the page's own name, and maxTitleRuns the other texts.
	maxTitles    = 300
	maxTitleRuns = 3000
	// leastListLength is how many headings of one shape make a list.
	leastListLength = 4
)

// findTitle picks the element that names the page's subject: the heading most
// like the names that the page gives itself.
func (r *reading) findTitle(items []*markup.Item) {
	r.names = []wordSet{wordsOf(r.meta["og:title"]), wordsOf(r.meta["title"])}
	var declared wordSet
	if len(items) == 1 {
		declared = wordsOf(items[0].Node.Name())
	}
	candidates, textsByShape := r.titleCandidates()
	best := leastTitleScore
	for _, e := range candidates {
		words := wordsOf(e.Text())
		score := headingScore(e) + likenessScore*max(words.bestLikeness(r.names), words.likeness(declared)) - r.titleDoubt(e)
		if len(textsByShape[shape(e)]) >= leastListLength {
			score -= teaserDoubt
		}
		if score > best {
			r.title, best = e, score
		}
	}
	if r.title == nil {
		r.title = r.unmarkedTitle()
	}
	if r.title != nil {
		r.names = append(r.names, wordsOf(r.title.Text()))
	}
}

// unmarkedTitle finds the name on a page that has no heading for it.
func (r *reading) unmarkedTitle() (title *element) {
	best := similarName
	for _, run := range r.page.Runs[:min(len(r.page.Runs), maxTitleRuns)] {
		if e := run.Element; e.Size() <= maxName && e.Tag() != "a" {
			if like := r.likenessToPage(e.Text()); like > best && r.titleDoubt(e) == 0 {
				title, best = e, like
			}
		}
	}
	return title
}

func (r *reading) titleCandidates() (candidates []*element, textsByShape map[string]wordSet) {
	textsByShape = map[string]wordSet{}
	for _, e := range r.page.Elements {
		hasRoom := len(candidates) < maxTitles || e.Tag() == "h1" && len(candidates) < 2*maxTitles
		if headingScore(e) == 0 || e.Size() < 2 || e.Size() > maxName || !hasRoom {
			continue
		}
		candidates = append(candidates, e)
		key := shape(e)
		if textsByShape[key] == nil {
			textsByShape[key] = wordSet{}
		}
		textsByShape[key][e.Text()] = true
	}
	return candidates, textsByShape
}

// shape is equal for elements that one template made.
func shape(e *element) string { return e.Tag() + "." + e.Attr("class") + "<" + e.Parent.Attr("class") }

func headingScore(e *element) float64 {
	score := 0.0
	switch e.Tag() {
	case "h1":
		score = h1Score
	case "h2":
		score = h2Score
	case "h3", "h4":
		score = minorScore
	}
	switch {
	case e.Hints.HasAll(outline.Product | outline.Name):
		score += nameClassScore
	case e.Hints.Has(outline.Name):
		score += minorScore
	}
	return score
}

// titleDoubt marks down logos, breadcrumbs, teasers and hidden copies.
func (r *reading) titleDoubt(e *element) float64 {
	doubt := 0.0
	if e.Hidden {
		doubt = hiddenDoubt
	}
	if site := markup.Bare(r.meta["og:site_name"]); site != "" && site == markup.Bare(e.Text()) {
		return doubt + likenessScore
	}
	for at := e; at != nil && at.Size() < maxName; at = at.Parent {
		if class := strings.ToLower(at.Attr("class")); strings.Contains(class, "logo") || strings.Contains(class, "breadcrumb") {
			return doubt + logoDoubt
		}
	}
	// A link around the whole heading comes right before it or right inside it.
	for _, link := range r.page.Elements[max(e.Index-1, 0) : min(e.Last, e.Index+2)+1] {
		if link.Tag() == "a" && link.Size() >= e.Size()-1 && r.address.isElsewhere(link.Attr("href")) {
			return doubt + teaserDoubt
		}
	}
	return doubt
}

func (r *reading) claimTitle() {
	if r.title == nil {
		return
	}
	// A heading may end with the product's number or price, in an element of its own.
	end := r.title.End
	for _, e := range slices.Backward(r.title.Subtree()) {
		if e.Start > r.title.Start && e.End == end && (e.Hints.Has(outline.SKU|outline.Price|outline.Amount|outline.Hidden) ||
			vocabulary.Read(e.Text()).Starts(vocabulary.SKULabel|vocabulary.VagueLabel)) {
			end = e.Start
		}
	}
	r.claims.add(Name, shownClaim(r.title, r.clean(Name, r.page.Text[r.title.Start:end]), sureWeight))
}

// likenessToPage says how much a name is like the page's own, from 0 to 1.
func (r *reading) likenessToPage(name string) float64 { return wordsOf(name).bestLikeness(r.names) }

// wordSet holds the words of a name.
type wordSet map[string]bool

func wordsOf(name string) wordSet {
	set := wordSet{}
	for _, w := range vocabulary.Words(outline.Clip(name, maxName)) {
		set[w.Text] = true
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

func (a wordSet) bestLikeness(others []wordSet) float64 {
	best := 0.0
	for _, other := range others {
		best = max(best, a.likeness(other))
	}
	return best
}
