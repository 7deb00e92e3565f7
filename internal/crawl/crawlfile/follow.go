package crawlfile

import "trawl/internal/crawl"

const (
	maxPriority = 999
	// maxStep is far above any API's page size.
	maxStep = 1_000_000
)

// follow returns nil to follow every link, and an empty list to follow none.
func (r *reader) follow(n *node) []crawl.Follow {
	r.refuseLostSelector(n)
	if n.absent() {
		return nil
	}
	entries := r.list(n)
	// A carried value may be carried on by any rule, also an earlier one.
	for _, entry := range entries {
		for _, field := range r.named(entry.get("carry"), "{category: {css: h1}}") {
			r.columns = append(r.columns, field.key)
		}
	}
	rules := []crawl.Follow{}
	for _, entry := range entries {
		rules = append(rules, r.followRule(entry))
	}
	return rules
}

func (r *reader) followRule(n *node) crawl.Follow {
	// As CSS these words are valid, but they would select nothing, and the user meant a switch.
	for _, word := range []string{"true", "false", "yes", "no", "on", "off", "all", "none"} {
		if n.says(word) {
			r.fail(n, "follow takes selectors, not %q; write follow: [] to follow no link, or leave it out to follow all", n.text)
		}
	}
	rule := crawl.Follow{
		Source:   r.source(n, followKeys),
		Each:     r.selection(n.get("each"), eachKeys),
		Param:    r.text(n.get("param")),
		Priority: r.count(n.get("priority"), 0, -maxPriority, maxPriority),
		Paginate: r.boolean(n.get("paginate")),
		Match:    r.pathPattern(n.get("match")),
		Step:     r.count(n.get("step"), 0, 1, maxStep),
		While:    r.condition(n.get("while")),
	}
	r.templates(n, &rule)
	selects := rule.Source != (crawl.Source{}) || rule.Each != nil
	switch {
	case rule.Step > 0 && rule.Param == "":
		r.fail(n.get("step"), "step needs the parameter to count with, as in {param: page, step: 1}")
	case rule.Step > 0 && selects:
		r.fail(n.get("step"), "a rule either counts with step or reads its cursor from the page; remove one of the two")
	case rule.Step > 0 || selects || rule.URL != "":
	case rule.Param != "":
		r.fail(n, "a follow rule must select links, or count; add step: 1 to count pages, or json, css or header to read a cursor")
	default:
		r.fail(n, "a follow rule must select links; add css, xpath, json, jsonld, header or url")
	}
	for _, field := range r.named(n.get("carry"), "") {
		rule.Carry = append(rule.Carry, r.field(field, crawl.Field{}, false))
		r.refuseInCarry(field)
	}
	r.checkPlaces(n, n.get("carry"), rule.Each)
	return rule
}
