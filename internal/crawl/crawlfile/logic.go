package crawlfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

// This file reads the keys with which a rule computes, replaces and filters values.

func (r *reader) where(n *node) string {
	if n.is(null) {
		r.fail(n, "where has no value; give it a condition, such as 'price > 0', or remove it")
	}
	return r.text(n)
}

// constant returns a value as JSON, or "" when it is absent.
func (r *reader) constant(n *node) string {
	if n == nil {
		return ""
	}
	if n.has("secret") {
		r.fail(n, "a secret cannot be a field's value, because records are exported")
	}
	var text bytes.Buffer
	r.writeJSON(&text, n)
	return text.String()
}

// excluded reads a CSS selector, or a list of them.
func (r *reader) excluded(n *node) string {
	r.refuseLostSelector(n)
	var selectors []string
	for _, entry := range r.list(n) {
		selectors = append(selectors, r.selector(entry))
	}
	return strings.Join(selectors, ", ")
}

func (r *reader) valueMap(n *node) *crawl.Mapping {
	if n.absent() {
		return nil
	}
	mapping := crawl.Mapping{}
	for _, entry := range r.named(n, "{A: in, B: out}") {
		if entry.bare {
			r.fail(entry, "map gives %q no value; write null to make it absent%s", entry.key, commaHint(entry.key, entry))
		}
		mapping[strings.Join(strings.Fields(entry.key), " ")] = r.constant(entry)
	}
	if len(mapping) == 0 {
		r.fail(n, "map is empty; give it pairs, such as {A: in, B: out}, or remove it")
	}
	return &mapping
}

// splitUnkept parts a rule's fields into those that are stored, and those with keep: false.
func (r *reader) splitUnkept(n *node, fields []crawl.Field) (kept, unkept []crawl.Field) {
	isFalse := func(keep *node) bool { return !r.boolean(keep) }
	for _, f := range fields {
		if agreed(r, r.list(n.get(f.Name)), "keep", isFalse) {
			unkept = append(unkept, f)
		} else {
			kept = append(kept, f)
		}
	}
	return kept, unkept
}

func (r *reader) refuseInCarry(field *node) {
	for _, entry := range r.list(field) {
		for _, key := range []string{"expr", "keep"} {
			if entry.has(key) {
				r.fail(entry.get(key), "%s is for the fields of a record; carry the values, and compute from them there", key)
			}
		}
	}
}

// checkPlaces refuses the sources of a rule or a follow rule that can find nothing in the items of its each.
func (r *reader) checkPlaces(rule, fields *node, each *crawl.Source) {
	isCSV := each != nil && each.CSV
	entries := []*node{rule, rule.get("gone_when")}
	for _, field := range r.named(fields, "") {
		entries = append(entries, r.list(field)...)
	}
	for _, entry := range slices.DeleteFunc(entries, (*node).absent) {
		switch {
		case entry.has("column") && !isCSV:
			r.fail(entry.get("column"), "column reads a cell of a row; give the rule each: {csv: true}")
		case isCSV && (entry.is(scalar) || entry.has("css") || entry.has("xpath") || entry.has("from")):
			r.fail(entry, "the rule's items are CSV rows, which have only cells; write {column: NAME}, with html: true for a cell that holds HTML")
		case each == nil && strings.EqualFold(r.text(entry.get("from")), string(crawl.FromParent)):
			r.fail(entry.get("from"), "from: parent reads around an item, and this rule has none; add each, or remove from")
		}
	}
}

// checkExpressions fails at the line of a rule's first wrong expression.
func (r *reader) checkExpressions(n *node, rule *crawl.Rule) {
	if r.err != nil || r.checkRule == nil {
		return
	}
	wrong, ok := errors.AsType[*crawl.ExpressionError](r.checkRule(rule))
	if !ok {
		return
	}
	place := n.get("where")
	for _, entry := range r.list(n.get("fields").get(wrong.Field)) {
		if r.text(entry.get("expr")) == wrong.Text {
			place = entry.get("expr")
		}
	}
	r.fail(place, "%v", wrong)
}
