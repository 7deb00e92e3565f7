package extract

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/tree"
	"trawl/internal/web/weburl"
)

// Form is what a browser would send on submitting a form that nobody has typed into.
type Form struct {
	Action weburl.URL
	// Method is GET or POST.
	Method string
	Values url.Values
}

// formElement is a form and its controls.
type formElement struct {
	node     *html.Node
	controls []*html.Node
}

// LoginForm returns the form that has inputs of these names, else the one with a password input.
func LoginForm(p Response, names []string) (form Form, found bool) {
	form, _ = withDocument(new(Extractor), p, func(d *document) Form {
		var best *formElement
		bestScore := 0
		for _, f := range formsIn(d.root()) {
			if score := f.score(names); score > bestScore {
				best, bestScore = f, score
			}
		}
		if best == nil {
			return Form{}
		}
		form, _ := d.submit(best)
		return form
	})
	return form, !form.Action.IsZero()
}

func formsIn(root *html.Node) []*formElement {
	var forms []*formElement
	byNode, byID := map[*html.Node]*formElement{}, map[string]*formElement{}
	for n := range tree.Elements(root) {
		if n.DataAtom == atom.Form {
			f := &formElement{node: n}
			forms, byNode[n], byID[attributeOr(n, "id")] = append(forms, f), f, f
		}
	}
	// A form that opens between a table's rows is left empty, yet owns the controls that follow.
	var adrift *formElement
	for n := range tree.Elements(root) {
		switch n.DataAtom {
		case atom.Form:
			adrift = nil
			if n.FirstChild == nil {
				adrift = byNode[n]
			}
		case atom.Input, atom.Button, atom.Select, atom.Textarea:
			owner := adrift
			for parent := range n.Ancestors() {
				owner = cmp.Or(byNode[parent], owner)
			}
			if id := attributeOr(n, "form"); id != "" {
				owner = byID[id]
			}
			if owner != nil {
				owner.controls = append(owner.controls, n)
			}
		default:
		}
	}
	return forms
}

// score is zero for a form that is no candidate. One password input beats the two of a sign-up form.
func (f *formElement) score(names []string) int {
	named, passwords := 0, 0
	for _, name := range names {
		if slices.ContainsFunc(f.controls, func(n *html.Node) bool { return attributeOr(n, "name") == name }) {
			named++
		}
	}
	for _, n := range f.controls {
		if controlType(n) == "password" {
			passwords++
		}
	}
	switch {
	case passwords == 1:
		return 3*named + 2
	case passwords > 1:
		return 3*named + 1
	case named == len(names):
		return 3 * named
	}
	return 0
}

func controlType(n *html.Node) string {
	kind := strings.ToLower(attributeOr(n, "type"))
	if n.DataAtom == atom.Button && kind != "button" && kind != "reset" {
		return "submit"
	}
	return kind
}

// submit presses the form's first submit button, as the Enter key does.
func (d *document) submit(f *formElement) (Form, bool) {
	form := Form{Action: d.URL, Method: http.MethodGet, Values: url.Values{}}
	action, method := attributeOr(f.node, "action"), attributeOr(f.node, "method")
	pressed := false
	for _, n := range f.controls {
		if kind := controlType(n); kind == "submit" || kind == "image" {
			if pressed {
				continue
			}
			// A script enables a disabled button once the fields are filled, so it counts.
			pressed = true
			action, method = cmp.Or(attributeOr(n, "formaction"), action), cmp.Or(attributeOr(n, "formmethod"), method)
		} else if _, disabled := attribute(n, "disabled"); disabled {
			continue
		}
		if name := attributeOr(n, "name"); name != "" {
			addControl(form.Values, name, n)
		}
	}
	if strings.EqualFold(strings.TrimSpace(method), http.MethodPost) {
		form.Method = http.MethodPost
	}
	var err error
	if strings.TrimSpace(action) != "" {
		form.Action, err = d.resolve(action)
	}
	return form, err == nil
}

func addControl(values url.Values, name string, n *html.Node) {
	text, hasValue := attribute(n, "value")
	switch kind := controlType(n); {
	case kind == "button" || kind == "reset" || kind == "file":
		return
	case kind == "image":
		values.Add(name+".x", "0")
		values.Add(name+".y", "0")
		return
	case kind == "checkbox" || kind == "radio":
		if _, checked := attribute(n, "checked"); !checked {
			return
		}
		if !hasValue {
			text = "on"
		}
	case n.DataAtom == atom.Textarea:
		text = rawText(n)
	case n.DataAtom == atom.Select:
		text = chosenOption(n)
	}
	values.Add(name, text)
}

func chosenOption(list *html.Node) string {
	var chosen *html.Node
	for n := range tree.Elements(list) {
		if _, selected := attribute(n, "selected"); n.DataAtom == atom.Option && (selected || chosen == nil) {
			chosen = n
		}
	}
	if chosen == nil {
		return ""
	}
	if text, ok := attribute(chosen, "value"); ok {
		return text
	}
	return textOf(chosen, false)
}
