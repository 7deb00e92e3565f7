package crawl

import (
	"regexp"
	"slices"
)

// PageType is the type of the record that a crawl without rules yields.
const PageType = "page"

// PresetProduct finds a product's fields without selectors.
const PresetProduct = "product"

// Rule turns matching pages into records of one type.
type Rule struct {
	Type string
	// Match is tried on path and query; nil matches every page.
	Match *Pattern
	// Each yields a record per match; nil yields one for the page.
	Each *Source
	// ID names the fields that identify a record; empty means the URL, or the preset's own ID.
	ID []string
	// Fields are in the file's order. A preset's fields are listed too, first and
	// without Sources, unless the file gives them sources of its own.
	Fields []Field
	Preset string
	// Expect maps a field to its lowest acceptable fill rate, from 0 to 1.
	Expect   map[string]float64
	GoneWhen *Condition
	// UnlistedGone makes a record gone once two whole passes of its listing in a row lack it.
	UnlistedGone bool `json:",omitempty"`
	// Where is a condition on an item's fields. Items that do not meet it are dropped.
	Where string `json:",omitempty"`
	// Unkept holds the fields with `keep: false`. They are apart from Fields, so that only extraction ever sees them.
	Unkept []Field `json:",omitempty"`
}

// AllFields returns Fields and then Unkept.
func (r *Rule) AllFields() []Field { return slices.Concat(r.Fields, r.Unkept) }

// Field is one named value of a record.
type Field struct {
	Name string
	// Sources are fallbacks: the first that yields a value wins.
	Sources []Source
	// Type is the type that its sources declare, or empty when none does.
	Type           Type
	Many, Required bool
	// Preset asks the rule's preset for a field that it gives only on request.
	Preset bool `json:",omitempty"`
	// Map applies to the preset's value, and to each source that has no map of its own.
	Map *Mapping `json:",omitempty"`
}

// IsConstant reports whether the crawl file alone gives the field's value.
func (f *Field) IsConstant() bool { return len(f.Sources) > 0 && f.Sources[0].Value != "" }

// Mapping replaces a text with a value, which is written as JSON.
type Mapping map[string]string

// From says where a source starts to read, if not at the item.
type From string

// The places that `from` may name.
const (
	FromParent From = "parent"
	FromPage   From = "page"
)

// ExpressionError is a wrong expression in a rule.
type ExpressionError struct {
	// Field is empty for the rule's where.
	Field string
	Text  string
	Err   error
}

func (e *ExpressionError) Error() string {
	if e.Field == "" {
		return "where: " + e.Err.Error()
	}
	return "expr of field " + e.Field + ": " + e.Err.Error()
}

func (e *ExpressionError) Unwrap() error { return e.Err }

// Type is the kind of a field's value.
type Type string

// The types that a field may declare.
const (
	Text     Type = "text"
	Integer  Type = "integer"
	Decimal  Type = "decimal"
	Boolean  Type = "boolean"
	URL      Type = "url"
	Date     Type = "date"
	Markdown Type = "markdown"
	GTIN     Type = "gtin"
)

// Source says where on a page a value, an item or a link is. CSS or XPath may be
// combined with JSON, which then reads the JSON inside the selected element.
// If it names no place to read, it is the current item itself.
type Source struct {
	CSS, XPath, JSONLD, JSON string
	FromURL                  *regexp.Regexp
	// Carry names a column of the seeds file, or a value that a follow rule carried. The crawl file calls it "seed".
	Carry string `json:"Seed"`
	// Header names a response header. Like every member added since version 0.1.0, it is
	// left out of the JSON while it is empty, so that the digests of older rules stay the same.
	Header string `json:",omitempty"`
	// CSV selects the rows of a CSV page, and Column names a cell of such a row.
	CSV    bool   `json:",omitempty"`
	Column string `json:",omitempty"`
	// Expr computes the value from the item's other fields. Value is a constant, as JSON.
	Expr  string `json:",omitempty"`
	Value string `json:",omitempty"`
	From  From   `json:",omitempty"`

	// These refine what was selected, in this order.
	Attr string
	// HTML reads a text as HTML, which drops its tags and decodes its entities.
	HTML bool `json:",omitempty"`
	// Exclude is a CSS selector of the parts to leave out.
	Exclude string `json:",omitempty"`
	Regex   *regexp.Regexp
	Map     *Mapping `json:",omitempty"`
}

// Condition holds on a page where its source yields anything.
type Condition = Source

// Follow selects links.
type Follow struct {
	Source
	// Each narrows the link and its carried values to one item of a listing at a time.
	Each *Source
	// Param sets this parameter of the current request to the value, instead of
	// reading the value as a URL: in the body of a POST, else in the query.
	Param    string
	Priority int
	// Paginate adds no depth.
	Paginate bool
	// Carry holds values that the linked page reads as seed fields.
	Carry []Field

	// Match is tried on the path and query of the page that has the links; nil matches every page.
	Match *Pattern `json:",omitempty"`
	// Step, if not zero, makes the rule count: it adds this to the request's own Param.
	Step int `json:",omitempty"`
	// While, if not nil, must hold on a page for the rule to apply there.
	While *Condition `json:",omitempty"`
	// URL, if not empty, is a template that makes the link. With a Body, also a template, the link is a POST.
	URL         string `json:",omitempty"`
	Body        string `json:",omitempty"`
	ContentType string `json:",omitempty"`
}

// TracksListings reports whether any rule has `unlisted: gone`.
func (c *Crawl) TracksListings() bool {
	return slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.UnlistedGone })
}

// Types returns the crawl's record types, in the file's order.
func (c *Crawl) Types() []string {
	if len(c.Rules) == 0 {
		return []string{PageType}
	}
	var types []string
	seen := map[string]bool{}
	for _, r := range c.Rules {
		if !seen[r.Type] {
			seen[r.Type] = true
			types = append(types, r.Type)
		}
	}
	return types
}

// Fields returns the fields that the rules declare for a type, in the file's
// order. Where two rules declare one, the later describes it.
func (c *Crawl) Fields(recordType string) []Field {
	if len(c.Rules) == 0 && recordType == PageType {
		return []Field{{Name: "title", Type: Text}}
	}
	var fields []Field
	place := map[string]int{}
	for _, r := range c.Rules {
		if r.Type != recordType {
			continue
		}
		for _, f := range r.Fields {
			if i, ok := place[f.Name]; ok {
				fields[i] = f
				continue
			}
			place[f.Name] = len(fields)
			fields = append(fields, f)
		}
	}
	return fields
}
