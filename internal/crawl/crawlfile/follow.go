package crawlfile

import "trawl/internal/crawl"

const maxPriority = 999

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
	}
	if rule.Source == (crawl.Source{}) && rule.Each == nil {
		r.fail(n, "a follow rule must select links; add css, xpath, json or jsonld")
	}
	for _, field := range r.named(n.get("carry"), "") {
		rule.Carry = append(rule.Carry, r.field(field, crawl.Field{}, false))
	}
	return rule
}
