package extract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/crawl/template"
	"trawl/internal/extract/lenient"
	"trawl/internal/web/weburl"
)

func (f *follow) compileTemplates() (err error) {
	if f.URL == "" {
		return nil
	}
	f.url, err = template.ParseURL(f.URL)
	if err != nil {
		return fmt.Errorf("url: %w", err)
	}
	if f.Body != "" {
		f.body, err = template.ParseBody(f.Body, f.ContentType)
	}
	return err
}

// filledFrom appends the link that a rule's templates make of one item. An item that lacks a value costs only its own link.
func (d *document) filledFrom(links []Link, f *follow, item value) []Link {
	if item.kind == pageValue && d.format == formatJSON {
		item = d.bodyJSON()
	}
	readings := make([]*reading, len(f.carry))
	for i := range f.carry {
		readings[i] = new(d.read(&f.carry[i], item))
	}
	link, err := d.fillTemplates(f, func(name string) any { return d.named(name, f, readings, item) })
	_, isObject := item.json.(map[string]any)
	switch {
	case err == nil:
		return d.addLink(links, d.labelled(link, f, readings))
	case f.Paginate && errors.Is(err, template.ErrNoValue):
		// The last page names no next one.
	case item.kind == jsonValue && !isObject && !d.InChain && !d.FromSeed:
		// A listing's $[*] also selects the members of a detail page's object, which are no items.
	default:
		reason := f.label + ": " + err.Error()
		count(&d.linkProblems, reason)
		d.pagingWithheld = d.pagingWithheld || d.chains(f)
	}
	return links
}

func (d *document) fillTemplates(f *follow, values template.Values) (Link, error) {
	u, err := f.url.Fill(d.URL, values)
	if errors.Is(err, weburl.ErrTooLong) {
		err = errors.New("the values make the URL too long")
	}
	link := Link{URL: u, Logout: d.extractor.logsIn && err == nil && IsLogout(u)}
	if err != nil || f.body == nil {
		return link, err
	}
	body, err := f.body.Fill(values)
	d.spend(len(body))
	link.Post = &Post{Body: body, ContentType: f.ContentType}
	return link, err
}

// named is the value of a template's name: one of the rule's carry fields, else a member
// of the JSON item, else a value that was carried to this page.
func (d *document) named(name string, f *follow, readings []*reading, item value) any {
	if i := slices.IndexFunc(f.carry, func(c field) bool { return c.Name == name }); i >= 0 {
		decoded, _ := lenient.Strict(string(readings[i].value)) // A field without a value gives nil.
		return decoded
	}
	if found := member(item.json, name); found != nil {
		return found
	}
	if carried := d.fromCarry(name, false); len(carried) > 0 {
		return carried[0].text
	}
	return nil
}

// member returns what a name such as "owner.login" or "images.0" leads to in decoded JSON, or nil.
func member(v any, name string) any {
	outer, inner, nested := strings.Cut(name, ".")
	var found any
	switch v := v.(type) {
	case map[string]any:
		if literal, ok := v[name]; ok {
			return literal
		}
		found = v[outer]
	case []any:
		if i, err := strconv.Atoi(outer); err == nil && i >= 0 && i < len(v) {
			found = v[i]
		}
	}
	if nested {
		return member(found, inner)
	}
	return found
}
