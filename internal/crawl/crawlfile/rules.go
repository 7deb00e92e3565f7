package crawlfile

import (
	"slices"

	"trawl/internal/crawl"
)

func productFields() []crawl.Field {
	return []crawl.Field{
		{Name: "sku", Type: crawl.Text},
		{Name: "name", Type: crawl.Text},
		{Name: "price", Type: crawl.Decimal},
		{Name: "currency", Type: crawl.Text},
		{Name: "availability", Type: crawl.Text},
		{Name: "brand", Type: crawl.Text},
		{Name: "gtin", Type: crawl.Text},
	}
}

// askedFields are those that the product preset gives only with preset: true, so that older crawls keep their fields.
func askedFields() []crawl.Field {
	return []crawl.Field{
		{Name: "list_price", Type: crawl.Decimal, Preset: true},
		{Name: "unit_price", Type: crawl.Decimal, Preset: true},
		{Name: "image", Type: crawl.URL, Preset: true},
	}
}

func (r *reader) rule(n *node) crawl.Rule {
	n = r.section(n, ruleKeys)
	if n == nil {
		return crawl.Rule{}
	}
	rule := crawl.Rule{
		Preset:   r.oneOf(n.get("preset"), crawl.PresetProduct, crawl.PresetFile),
		Match:    r.pathPattern(n.get("match")),
		Each:     r.selection(n.get("each"), eachKeys),
		GoneWhen: r.condition(n.get("gone_when")),
		Where:    r.where(n.get("where")),
	}
	rule.Type = r.name(n.get("type"), rule.Preset)
	if rule.Type == "" {
		r.fail(n, "a rule under records needs a type to name its records, such as type: product")
	}
	if rule.Each != nil && rule.Preset == crawl.PresetFile {
		r.fail(n.get("each"), "preset: file makes one record of a whole file; remove each, and find the files' links under follow")
	} else if rule.Each != nil && rule.Preset != "" {
		r.fail(n.get("each"), "the preset finds a page's products by itself; remove each, or replace preset with fields")
	}
	rule.Fields, rule.Unkept = r.splitUnkept(n.get("fields"), r.fields(n.get("fields"), rule.Preset))
	r.checkPlaces(n, n.get("fields"), rule.Each)
	if len(rule.Fields) == 0 && len(rule.Unkept) > 0 && !n.has("id") {
		r.fail(n, "the rule for %q keeps none of its fields; remove keep: false from one", rule.Type)
	}
	if len(rule.AllFields()) == 0 && rule.GoneWhen == nil {
		r.fail(n, "the rule for %q extracts nothing; add fields or a preset", rule.Type)
	}
	rule.ID = r.id(n.get("id"), rule.AllFields())
	if rule.Each != nil && rule.ID == nil {
		r.warn(n.get("each"), "without an id, each match is identified by its position on the page, which shifts when the page changes; add id")
	}
	rule.UnlistedGone = r.oneOf(n.get("unlisted"), "gone", "stale") == "gone"
	if rule.UnlistedGone && (rule.Each == nil || rule.ID == nil) {
		r.fail(n.get("unlisted"), "unlisted needs each and id, to tell which of a listing's items are missing")
	}
	for _, entry := range r.named(n.get("expect"), "{name: 95%}") {
		if slices.ContainsFunc(rule.Unkept, func(f crawl.Field) bool { return f.Name == entry.key }) {
			r.failAt(entry.keyLine, "expect watches stored fields, and %q has keep: false; name a field that is computed from it", entry.key)
		}
		r.fieldNamed(entry.keyLine, "expect", entry.key, rule.Fields)
		if rule.Expect == nil {
			rule.Expect = map[string]float64{}
		}
		rule.Expect[entry.key] = r.fraction(entry)
	}
	r.checkExpressions(n, &rule)
	return rule
}

func (r *reader) fields(n *node, preset string) []crawl.Field {
	var fields []crawl.Field
	switch preset {
	case crawl.PresetProduct:
		fields = productFields()
	case crawl.PresetFile:
		fields = crawl.FileFields()
	}
	presets := len(fields)
	for _, entry := range r.named(n, "{name: {css: h1}}") {
		isNamed := func(f crawl.Field) bool { return f.Name == entry.key }
		usual, asked := slices.IndexFunc(fields[:presets], isNamed), slices.IndexFunc(askedFields(), isNamed)
		switch {
		case usual >= 0:
			fields[usual] = r.field(entry, fields[usual], true)
		case asked >= 0 && preset == crawl.PresetProduct && r.asksPreset(entry):
			fields = append(fields, r.field(entry, askedFields()[asked], true))
		default:
			fields = append(fields, r.field(entry, crawl.Field{}, false))
		}
	}
	return fields
}

func (r *reader) asksPreset(field *node) bool { return agreed(r, r.list(field), "preset", r.boolean) }

// checkPreset refuses preset: true on a field that no preset gives, and preset: false on one that it always does.
func (r *reader) checkPreset(field *node, isPresets bool) {
	isStated := slices.ContainsFunc(r.list(field), func(entry *node) bool { return entry.has("preset") })
	switch asks := r.asksPreset(field); {
	case asks && !isPresets:
		r.fail(field, "no preset gives field %q; preset: true goes with list_price, unit_price or image, in a rule with preset: product", field.key)
	case isStated && !asks:
		r.fail(field, "preset on field %q can only be true; remove it", field.key)
	}
}

func (r *reader) id(n *node, fields []crawl.Field) []string {
	var names []string
	for _, entry := range r.list(n) {
		if entry.is(mapping) {
			r.fail(entry, "id names a field; put the source under fields, and that field's name here")
		}
		name := r.text(entry)
		switch field := r.fieldNamed(entry.line, "id", name, fields); {
		case field.Many:
			r.fail(entry, "field %q has many values, so it cannot be an id", name)
		case slices.Contains(names, name):
			r.fail(entry, "id names %q twice", name)
		}
		names = append(names, name)
	}
	return names
}

// fieldNamed finds the field that a key refers to.
func (r *reader) fieldNamed(line int, key, name string, fields []crawl.Field) crawl.Field {
	var names []string
	for _, f := range fields {
		if f.Name == name {
			return f
		}
		names = append(names, f.Name)
	}
	hint := "add it under fields"
	if key == "id" && name == "url" {
		hint = "leave id out to use the page's URL"
	} else if len(names) > 0 {
		hint = suggest(name, names)
	}
	r.failAt(line, "%s names unknown field %q; %s", key, name, hint)
	return crawl.Field{}
}
