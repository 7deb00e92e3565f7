package crawlfile

import "trawl/internal/crawl"

func (r *reader) revisit(n *node) []crawl.Revisit {
	if n.says("never") {
		return nil
	}
	var rules []crawl.Revisit
	for _, entry := range r.list(n) {
		if len(rules) > 0 && rules[len(rules)-1].Match == nil {
			r.fail(entry, "this revisit entry is never reached, because the one before it matches every page; put that one last")
		}
		if entry.is(scalar) {
			rules = append(rules, crawl.Revisit{Every: r.period(entry, "never")})
		} else {
			rules = append(rules, r.revisitRule(r.section(entry, revisitKeys)))
		}
	}
	return rules
}

func (r *reader) revisitRule(n *node) crawl.Revisit {
	rule := crawl.Revisit{Match: r.pathPattern(n.get("match"))}
	shortest, longest := n.get("min"), n.get("max")
	switch {
	case shortest.absent() && longest.absent():
		rule.Every = r.period(r.need(n, "every", "a revisit entry without min and max"), "never")
		return rule
	case !n.get("every").absent():
		r.fail(n.get("every"), "every is a fixed period, and min and max are the bounds of an adaptive one; keep one or the other")
		return rule
	case shortest.absent() || longest.absent():
		r.fail(n, "an adaptive revisit needs both min and max, such as {min: 1h, max: 7d}; for a fixed period, use every")
		return rule
	}
	rule.Min, rule.Every = r.duration(shortest, 0), r.duration(longest, 0)
	switch {
	case rule.Min == 0:
		r.fail(shortest, "min must be longer than zero")
	case rule.Every < rule.Min:
		r.fail(longest, "max (%s) is shorter than min (%s); min is the shortest wait between two visits", longest.text, shortest.text)
	case rule.Every == rule.Min:
		rule.Min = 0
	}
	return rule
}
