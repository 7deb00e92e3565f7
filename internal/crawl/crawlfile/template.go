package crawlfile

import (
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/crawl/template"
)

// templates reads a follow rule's url and post.
func (r *reader) templates(n *node, rule *crawl.Follow) {
	address, post := n.get("url"), r.section(n.get("post"), postKeys)
	if address.absent() {
		if post != nil {
			r.fail(post, "post needs a url to send it to; to page through a POST, give the seed its body and use param")
		}
		return
	}
	if rule.Source != (crawl.Source{}) || rule.Param != "" {
		r.fail(address, "url makes the link, so the rule cannot also select one or set a param; select the items with each, and name their values in carry")
	}
	rule.URL = r.text(address)
	parsed, err := template.ParseURL(rule.URL)
	if err != nil {
		r.fail(address, "url %q: %v", rule.URL, err)
		return
	}
	r.checkNames(address, parsed.Names(), rule)
	if post == nil {
		return
	}
	var names []string
	rule.Body, rule.ContentType, names = r.bodyTemplate(post)
	r.checkNames(post, names, rule)
}

// bodyTemplate reads the json or the form of n, and returns the names of its placeholders too.
func (r *reader) bodyTemplate(n *node) (body, contentType string, names []string) {
	request, _ := r.body(withPlaceholders(n))
	if request.Body == "" || request.Body == "null" {
		r.fail(n, "%s needs a body, such as json: {id: '{id}'} or form: {id: '{id}'}", n.key)
		return "", "", nil
	}
	parsed, err := template.ParseBody(request.Body, request.ContentType)
	if err != nil {
		r.fail(n, "%s: %v", n.key, err)
		return "", "", nil
	}
	return request.Body, request.ContentType, parsed.Names()
}

// withPlaceholders returns a copy of n in which each {name} that YAML read as a mapping, for lack of quotes, is text again.
func withPlaceholders(n *node) *node {
	clone := *n
	clone.items = nil
	for _, item := range n.items {
		if item.is(mapping) && len(item.items) == 1 && item.items[0].bare {
			item = &node{kind: scalar, quoted: true, text: "{" + item.items[0].key + "}", key: item.key, line: item.line, keyLine: item.keyLine}
		}
		clone.items = append(clone.items, withPlaceholders(item))
	}
	return &clone
}

// checkNames refuses a name that can have no value. Only a JSON item has members, which the file cannot know.
func (r *reader) checkNames(n *node, names []string, rule *crawl.Follow) {
	if rule.Each == nil || rule.Each.JSON != "" || rule.Each.JSONLD != "" || rule.Each.CSV {
		return
	}
	for _, name := range names {
		if !slices.Contains(r.columns, name) {
			r.fail(n, "{%s} has no value, because the items are not JSON; add it to the rule's carry, as in carry: {%[1]s: {attr: data-id}}", name)
		}
	}
}
