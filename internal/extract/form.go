package extract

import (
	"cmp"
	"maps"
	"mime/multipart"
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
	Values url.Values
	// Multipart is set when the form asks to be sent as multipart/form-data.
	Multipart bool
}

// Encode returns the body of the form's POST request, and its Content-Type.
func (f Form) Encode() (body, contentType string) {
	if !f.Multipart {
		return f.Values.Encode(), "application/x-www-form-urlencoded"
	}
	var out strings.Builder
	parts := multipart.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f.Values)) {
		for _, text := range f.Values[name] {
			_ = parts.WriteField(name, text) // Writing to a strings.Builder cannot fail.
		}
	}
	_ = parts.Close()
	return out.String(), parts.FormDataContentType()
}

// formElement is a form and its controls.
type formElement struct {
	node     *html.Node
	controls []*html.Node
}

// formsIn returns the page's forms, each with the controls that it owns.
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

func controlType(n *html.Node) string {
	kind := strings.ToLower(attributeOr(n, "type"))
	if n.DataAtom == atom.Button && kind != "button" && kind != "reset" {
		return "submit"
	}
	return kind
}

// button returns the form's first submit button, which is the one that the Enter key presses, or nil.
// A disabled one counts, because a script enables it once the fields are filled.
func (f *formElement) button() *html.Node {
	if i := slices.IndexFunc(f.controls, isSubmit); i >= 0 {
		return f.controls[i]
	}
	return nil
}

func isSubmit(n *html.Node) bool { return controlType(n) == "submit" || controlType(n) == "image" }

// setting returns an attribute of the form, such as action, unless its button overrides that with formaction.
func (f *formElement) setting(name string) string {
	text := attributeOr(f.node, name)
	if button := f.button(); button != nil {
		text = cmp.Or(attributeOr(button, "form"+name), text)
	}
	return strings.TrimSpace(text)
}

// submit returns what pressing Enter in the form sends. The error says that its action is no HTTP URL.
func (d *document) submit(f *formElement) (Form, error) {
	form := Form{Action: d.URL, Values: url.Values{}, Multipart: strings.EqualFold(f.setting("enctype"), "multipart/form-data")}
	button := f.button()
	for _, n := range f.controls {
		_, disabled := attribute(n, "disabled")
		if name := attributeOr(n, "name"); name != "" && (n == button || !isSubmit(n) && !disabled) {
			addControl(form.Values, name, n)
		}
	}
	var err error
	if action := f.setting("action"); action != "" {
		form.Action, err = d.resolve(action)
	}
	return form, err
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
		text = tree.Text(n)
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
