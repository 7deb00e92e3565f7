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
		if r.meta[key] != "" {
			r.titles = append(r.titles, r.meta[key])
		}
	}
	names := r.titles
	if len(items) == 1 {
		names = append([]string{items[0].name()}, names...)
	}
	r.title = none
	best, tried := 1.2, 0
	for i := range r.elements {
		score := r.titleMarkup(i)
		if score == 0 || r.size(i) < 2 || r.size(i) > maxName {
			continue
		}
		if tried++; tried > maxTitles && r.tag(i) != "h1" || tried > 2*maxTitles {
			continue
		}
		like := 0.0
		for _, name := range names {
			like = max(like, likeness(r.textOf(i), name))
		}
		if score += 3*like - r.titleDoubt(i); score > best {
			r.title, best = i, score
		}
	}
	if r.title != none {
		r.titles = append(r.titles, r.textOf(r.title))
	}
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
	best := 0.0
	for _, title := range r.titles {
		best = max(best, likeness(name, title))
	}
	return best
}

func (r *reading) claimTitle() {
	if r.title != none {
		r.claims.add(Name, claim{source: fromText, value: r.clean(Name, r.textOf(r.title)), weight: 3, origin: "visible: " + r.describe(r.title)})
	}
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
