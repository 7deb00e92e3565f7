package product

import "strings"

// maxName bounds a product's name in bytes.
const maxName = 500

// maxTitles bounds the headings that are compared with the page's own title.
const maxTitles = 300

// findTitle picks the element that names the page's subject: the heading most
// like the names that the page gives itself.
func (r *reading) findTitle(items []item) {
	for _, key := range []string{"og:title", "title"} {
		r.titles = append(r.titles, wordsOf(r.meta[key]))
	}
	var declared wordSet
	if len(items) == 1 {
		declared = wordsOf(items[0].name())
	}
	candidates, alike := r.titleCandidates()
	r.title = none
	best := 1.2
	for _, i := range candidates {
		like := max(r.namesPage(r.textOf(i)), declared.likeness(wordsOf(r.textOf(i))))
		score := r.titleMarkup(i) + 3*like - r.titleDoubt(i)
		if len(alike[r.shape(i)]) > 3 {
			// It is one of a list.
			score -= 1.5
		}
		if score > best {
			r.title, best = i, score
		}
	}
	if r.title == none {
		r.title = r.unmarkedTitle()
	}
	if r.title != none {
		r.titles = append(r.titles, wordsOf(r.textOf(r.title)))
	}
}

// unmarkedTitle finds the name on a page that has no heading for it.
func (r *reading) unmarkedTitle() int {
	title, best := none, 0.6
	for _, text := range r.runs[:min(len(r.runs), 10*maxTitles)] {
		if i := text.element; r.size(i) <= maxName && r.tag(i) != "a" {
			if like := r.namesPage(r.textOf(i)); like > best && r.titleDoubt(i) == 0 {
				title, best = i, like
			}
		}
	}
	return title
}

// titleCandidates also returns the texts that occur in each shape of markup.
func (r *reading) titleCandidates() (candidates []int, alike map[string]wordSet) {
	alike = map[string]wordSet{}
	for i := range r.elements {
		if r.titleMarkup(i) == 0 || r.size(i) < 2 || r.size(i) > maxName {
			continue
		}
		if n := len(candidates); n < maxTitles || r.tag(i) == "h1" && n < 2*maxTitles {
			candidates = append(candidates, i)
			shape := r.shape(i)
			if alike[shape] == nil {
				alike[shape] = wordSet{}
			}
			alike[shape][r.textOf(i)] = true
		}
	}
	return candidates, alike
}

func (o *outline) shape(i int) string {
	return o.tag(i) + "." + o.attr(i, "class") + "<" + o.attr(o.elements[i].parent, "class")
}

func (r *reading) titleMarkup(i int) float64 {
	h, score := r.elements[i].hints, 0.0
	switch r.tag(i) {
	case "h1":
		score = 1.8
	case "h2":
		score = 0.3
	case "h3", "h4":
		score = 0.1
	}
	switch {
	case h.all(hintProduct | hintName):
		score += 0.4
	case h.has(hintName):
		score += 0.1
	}
	return score
}

// titleDoubt marks down logos, breadcrumbs, teasers and hidden copies.
func (r *reading) titleDoubt(i int) float64 {
	doubt := 0.0
	if r.elements[i].hidden {
		doubt += 0.5
	}
	for at := i; at != none; at = r.elements[at].parent {
		if class := strings.ToLower(r.attr(at, "class")); r.size(at) < maxName && (strings.Contains(class, "logo") || strings.Contains(class, "breadcrumb")) {
			return doubt + 2
		}
	}
	for at := max(i-1, 0); at <= min(r.elements[i].last, i+2); at++ {
		if r.tag(at) == "a" && r.size(at) >= r.size(i)-1 && r.address.isElsewhere(r.attr(at, "href")) {
			return doubt + 1.5
		}
	}
	return doubt
}

// namesPage says how much a name is like the page's own, from 0 to 1.
func (r *reading) namesPage(name string) float64 {
	best, set := 0.0, wordsOf(name)
	for _, title := range r.titles {
		best = max(best, set.likeness(title))
	}
	return best
}

func (r *reading) claimTitle() {
	if r.title == none {
		return
	}
	// A heading may end with the product's number or price, in an element of its own.
	title := r.elements[r.title]
	end := title.end
	for i := title.last; i > r.title; i-- {
		e := r.elements[i]
		if text := r.textOf(i); e.start > title.start && e.end == end && (e.hints.has(hintSKU|hintPrice|hintHidden) || skuLabels.starts(text) || vagueLabels.starts(text)) {
			end = e.start
		}
	}
	r.claims.add(Name, claim{source: fromText, value: r.clean(Name, r.text[title.start:end]), weight: 3, origin: "visible: " + r.describe(r.title)})
}

// nearness says how close an element is to another, from 0 to 1, by the text
// between them and by the size of the box that holds both.
func (r *reading) nearness(i, anchor int) float64 {
	if anchor == none {
		return 0
	}
	a, b := r.elements[i], r.elements[anchor]
	between := max(a.start-b.end, 2*(b.start-a.end), 0)
	return 0.6/(1+float64(between)/400) + 0.4/(1+float64(r.size(r.common(i, anchor)))/3000)
}
