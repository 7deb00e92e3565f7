package extract

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/css"
)

var (
	// ErrNoForm says that a page has no form to log in with, or none that can be sent without a script.
	ErrNoForm = errors.New("the page has no login form")
	// ErrFormInDoubt says that the password might go to a form that is not for logging in.
	ErrFormInDoubt = errors.New("set login.selector to a CSS selector of the login form")
)

// purposeWords matches words for signing up in its first group, and words for logging in in its second.
var purposeWords = regexp.MustCompile(`(?i)(regist(?:er(?:[^e]|$)|r)|sign[ _-]?up|\bjoin\b|create[ _-]?(?:an? |my |your )?(?:account|user)|` +
	`new[ _-]?account|inscri|konto (?:erstellen|anlegen)|créer|crear cuenta|cadastr|регистр|注册|新規登録)|` +
	`(log[ _-]?[io]n|sign[ _-]?in|session|authenticat|anmelden|einloggen|connexion|connecter|iniciar sesi|accedi|entrar|inloggen|logga in|войти|登录|ログイン)`)

// LoginForm returns the page's login form: the one that has inputs of these names, else the one with a password
// input. A selector that is not empty names the form itself, or an element in it or around it.
func (e *Extractor) LoginForm(ctx context.Context, p Response, names []string, selector string) (Form, error) {
	return withDocument(ctx, e, p, func(d *document) Form {
		d.workOn("finding its login form", nil)
		chosen, err := d.chooseForm(names, selector)
		if err != nil {
			d.fail(err)
			return Form{}
		}
		form, err := d.submit(chosen)
		if err != nil {
			d.fail(ErrNoForm)
		}
		return form
	})
}

func (d *document) chooseForm(names []string, selector string) (*formElement, error) {
	forms := formsIn(d.root())
	if selector != "" {
		var err error
		forms, err = d.formsAt(selector, forms)
		switch {
		case err != nil:
			return nil, err
		case len(forms) == 0:
			return nil, fmt.Errorf("%w at login.selector %q", ErrNoForm, selector)
		case len(forms) == 1:
			return forms[0], nil
		}
	}
	var candidates []candidate
	for _, f := range forms {
		if c := newCandidate(f, names); c.passwords > 0 || c.named > 0 && c.named == len(names) {
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return nil, ErrNoForm
	}
	best := slices.MaxFunc(candidates, candidate.compare)
	if best.purpose < 0 {
		return nil, fmt.Errorf("the form that fits login.form best, %s, seems to be for signing up; %w", best.form, ErrFormInDoubt)
	}
	for _, other := range candidates {
		if other.compare(best) == 0 && !other.repeats(best) {
			return nil, fmt.Errorf("%s and %s both fit login.form; %w", best.form, other.form, ErrFormInDoubt)
		}
	}
	return best.form, nil
}

// formsAt keeps the forms that a selector matches, or that are in or around a match.
func (d *document) formsAt(text string, forms []*formElement) ([]*formElement, error) {
	selector, err := css.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector %q: %w", text, err)
	}
	matched, holdsMatch := map[*html.Node]bool{}, map[*html.Node]bool{}
	for v := range d.selectCSS(selector, d.root(), false) {
		matched[v.node] = true
		for n := v.node; n != nil && !holdsMatch[n]; n = n.Parent {
			holdsMatch[n] = true
		}
	}
	isMatched := func(n *html.Node) bool { return matched[n] }
	return slices.DeleteFunc(forms, func(f *formElement) bool {
		return !holdsMatch[f.node] && !slices.ContainsFunc(slices.Collect(f.node.Ancestors()), isMatched)
	}), nil
}

// candidate is a form that may be the login form, with what speaks for it.
type candidate struct {
	form *formElement
	// named counts the inputs that the crawl file names, and passwords the password inputs.
	named, passwords int
	// purpose is 1 if the form's words say that it logs in, -1 if they say that it signs up, and otherwise 0.
	purpose int
	// autocomplete is 1 for current-password and -1 for new-password. It only
	// breaks ties, because login forms also use new-password, to stop autofill.
	autocomplete int
}

func newCandidate(f *formElement, names []string) candidate {
	c := candidate{form: f}
	for _, name := range names {
		if slices.ContainsFunc(f.controls, func(n *html.Node) bool { return attributeOr(n, "name") == name }) {
			c.named++
		}
	}
	for _, n := range f.controls {
		if controlType(n) != "password" {
			continue
		}
		c.passwords++
		if hint := attributeOr(n, "autocomplete"); hasToken(hint, "current-password") {
			c.autocomplete = 1
		} else if hasToken(hint, "new-password") {
			c.autocomplete = -1
		}
	}
	votes := purposeOf(f.setting("action")) + purposeOf(f.label())
	for _, name := range [...]string{"id", "name", "class", "aria-label"} {
		votes += purposeOf(attributeOr(f.node, name))
	}
	c.purpose = max(-1, min(votes, 1))
	return c
}

// purposeOf returns 1 for text about logging in, -1 for text about signing up, and otherwise 0.
// The last such word decides, as in "/registration/login" and "/login?action=register".
func purposeOf(text string) int {
	matches := purposeWords.FindAllStringSubmatch(text, -1)
	switch {
	case matches == nil:
		return 0
	case matches[len(matches)-1][1] != "":
		return -1
	}
	return 1
}

// compare is positive if c is more likely the login form than other is.
func (c candidate) compare(other candidate) int {
	return slices.Compare(c.rank(), other.rank())
}

func (c candidate) rank() []int {
	// One password input is best. A sign-up form often has two.
	passwords := min(c.passwords, 1)
	if c.passwords == 1 {
		passwords = 2
	}
	return []int{c.named, c.purpose, passwords, c.autocomplete}
}

// repeats reports whether two forms do the same, as when a page has its login form in the header too.
func (c candidate) repeats(other candidate) bool {
	sameName := func(a, b *html.Node) bool { return attributeOr(a, "name") == attributeOr(b, "name") }
	isCopy := c.form.label() == other.form.label() && slices.EqualFunc(c.form.controls, other.form.controls, sameName)
	return c.form.setting("action") == other.form.setting("action") && (c.purpose > 0 || isCopy)
}

// label returns the name and the words of the form's button.
func (f *formElement) label() string {
	button := f.button()
	if button == nil {
		return ""
	}
	words := []string{attributeOr(button, "name"), attributeOr(button, "value"), attributeOr(button, "alt")}
	if button.DataAtom == atom.Button {
		words = append(words, textOf(button, false))
	}
	return strings.Join(words, " ")
}

// String writes the form's start tag with what a selector could name it by. An action's query may hold a token, and is left out.
func (f *formElement) String() string {
	tag := "<form"
	for _, name := range [...]string{"id", "name", "class", "action"} {
		if text, _, _ := strings.Cut(attributeOr(f.node, name), "?"); text != "" {
			tag += fmt.Sprintf(" %s=%.60q", name, text)
		}
	}
	return tag + ">"
}
