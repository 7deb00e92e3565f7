package crawlfile

import "testing"

func TestAWrongPagingRuleOrTemplateIsRefusedOnItsLine(t *testing.T) {
	for rule, want := range map[string]string{
		"{param: page}":                                    "add step: 1",
		"{step: 1}":                                        "step needs the parameter",
		"{param: page, step: 0}":                           "step must be",
		"{param: page, step: 1, json: $.n}":                "either counts",
		"{header: 'a b'}":                                  "name of a response header",
		"{header: set-cookie}":                             "Set-Cookie cannot be read",
		"{url: '/a/{id'}":                                  "brace",
		"{url: '/a/{}'}":                                   "brace",
		"{url: '{link}'}":                                  "cannot be a whole URL",
		"{url: '/a#{id}'}":                                 "never sent",
		"{url: 'https://{shop}.example/a'}":                "no page can choose the host",
		"{url: 'https://shop.example{path}'}":              "no page can choose the host",
		"{url: '//{host}/a'}":                              "no page can choose the host",
		"{url: 'https://shop.example:{port}/'}":            "before its path",
		"{url: '/a/{id}', json: $.id}":                     "cannot also select",
		"{url: '/a/{id}', each: li}":                       "add it to the rule's carry",
		"{css: a, post: {json: {a: b}}}":                   "post needs a url",
		"{url: /a, post: {}}":                              "post needs a body",
		"{url: /a, post: {form: {job: '{id'}}}":            "lacks a brace",
		"{url: /a, each: li, post: {json: {job: [{id}]}}}": "{id} has no value",
	} {
		wantFault(t, smallest+"\nfollow:\n- a\n- "+rule, 6, want)
	}
}

func TestAPlaceholderWithoutQuotesIsNotTakenForANull(t *testing.T) {
	c := mustParse(t, smallest+"\nfollow: [{url: /a, post: {json: {job: {id}, filter: {after: null}}}}]")
	if got, want := c.Follow[0].Body, `{"job":"{id}","filter":{"after":null}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
