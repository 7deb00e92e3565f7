package crawlfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// wantFault checks the line, and that the message holds want.
func wantFault(t *testing.T, text string, line int, want string) {
	t.Helper()
	_, err := loader.Parse("testdata/c.yaml", []byte(text))
	if fault, ok := errors.AsType[*Error](err); !ok || fault.Line != line || !strings.Contains(fault.Message, want) {
		t.Errorf("%.200q:\n got %v\nwant line %d: %s", text, err, line, want)
	}
}

func TestAFaultNamesFileLineAndNearestKey(t *testing.T) {
	_, err := loader.Parse("shoes.yaml", []byte(smallest+"\n# slowly\n\n\npolitness:\n  rate: 1\n"))
	if want := `shoes.yaml:7: unknown key "politness"; did you mean "politeness"?`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestBadValuesAreRefusedOnTheirLine(t *testing.T) {
	const rule = "records:\n- type: p\n  "
	// Each fault is on the last line of its text.
	for text, want := range map[string]string{
		"max_depth: 2":                        "it belongs under scope",
		"scope:\n  records: []":               "it belongs at the top level",
		"start_urls: []":                      `did you mean "seeds"?`,
		"scope: 3":                            "scope must be a mapping",
		"name: again":                         `"name" is already set on line 1`,
		"---\nname: second":                   "a second YAML document",
		"---\n---\nname: second":              "a second YAML document",
		"scope:\n\tmax_depth: 1":              "indented with a tab",
		"user_agent: “acme”":                  "curly quotes",
		`render: ["\d+"]`:                     "single quotes",
		"follow: [{css: a[href]}]":            "in quotes",
		"follow: #next":                       "as a comment",
		"follow: [{css: h1, h2}]":             "holds a comma needs quotes",
		"follow: false":                       "follow: []",
		"follow: [{priority: 1}]":             "must select links",
		"follow: [{css: a, priority: 1000}]":  "at most 999",
		"follow: *links":                      "names no anchor",
		"follow: !include a.yaml":             "tag",
		"politeness: {rate: 0}":               "write unlimited",
		"politeness: {rate: fast}":            "30/m",
		"politeness: {rate: .inf}":            "30/m",
		"politeness: {concurrency: 0}":        "at least 1",
		"scope: {max_pages: 1.000}":           "whole number",
		"scope: {max_pages: 1e30}":            "at most",
		"budget: {writes_per_day: 0}":         "at least 1",
		"revisit: 24":                         "with a unit",
		"revisit: 1M":                         "with a unit",
		"budget: {dollars_per_day: 0}":        "more than 0",
		"budget: {dollars_per_day: '0,50'}":   "US dollars",
		"budget: {dollars_per_day: 5 EUR}":    "US dollars",
		"revisit: {min: 1h}":                  "both min and max",
		"revisit: {min: 7d, max: 1h}":         "shorter than min",
		"revisit: {min: 0s, max: 1h}":         "longer than zero",
		"revisit: {min: 1h, max: never}":      "with a unit",
		"revisit: {every: 1h, max: 2h}":       "keep one or the other",
		"revisit: 0s":                         "or never",
		"revisit:\n- every: 1d\n- every: 1h":  "never reached",
		"limits: {timeout: 61s}":              "at most 60s",
		"limits: {body: 1GB}":                 "at most 300MB",
		"limits: {body: big}":                 "must be a size",
		"archive: maybe":                      "true or false",
		"render: '*.pdf'":                     "write .*",
		"render: '^/(?!a)'":                   "look-ahead",
		"scope: {hosts: 'https://a.b/c'}":     `write "a.b"`,
		"scope: {hosts: 'a.b c.d'}":           "not a host",
		"scope: {hosts: 'a.b:70000'}":         "65535",
		"scope: {allow_networks: 10.0.0/8}":   "addresses and ranges",
		"sitemaps: /sitemap.xml":              "whole URLs",
		"seeds_file: url.csv":                 `did you mean "urls.csv"?`,
		"seeds_file: cookies.txt":             "no usable URL",
		"cookies: urls.csv":                   "urls.csv: line 1",
		"headers: {'A b': c}":                 "not a header name",
		"headers: {a: b, A: c}":               "set twice",
		"headers: {host: a}":                  "sets the Host header itself",
		"shards: {geo: 'a#b'}":                "not a valid name",
		"shards: {locale: german}":            "language tag",
		"shards: {region: us-esat-1}":         `did you mean "us-east-1"?`,
		"shards:\n- geo: a\n- {geo: a}":       "line 4 already has",
		"shards: {seeds: []}":                 "nowhere to start",
		"shards: {seeds: [], sitemaps: auto}": "needs one to find robots.txt",

		"shards: {region: eu-west-1, failover: eu-west-1}":                     "failover repeats",
		"shards: {seeds: {url: a.b.example, method: PSOT}}":                    `did you mean "POST"?`,
		"shards: {seeds: {url: a.example, method: GET, body: a}}":              "a GET has no body",
		"shards: {seeds: {url: a.example, json: {}, body: a}}":                 "one body",
		"shards: {seeds: {url: a.example, json: {k: {secret: env:K}}}}":        "cannot hold a secret",
		"shards: {seeds: 'ftp://a.example/'}":                                  "not an http or https URL",
		"shards: {seeds: 'http://a.example/ http://b.example/'}":               "several URLs",
		"pools: {members: {}}\nshards: {pool: member}":                         `did you mean "members"?`,
		"pools: {p: {login: {url: a.example, form: {u: a}}}}":                  "login needs accounts",
		"pools: {p: {login: {url: a.example, form: {u: '{usernme}'}}}}":        `did you mean "username"?`,
		"pools: {p: {accounts: [{name: a}]}}":                                  `needs a value for "secret"`,
		"pools: {p: {accounts: [&a {name: a, secret: env:A}, *a]}}":            "already has an account",
		"pools: {p: {proxy: 'ftp://a.example'}}":                               "socks5",
		"records: {fields: {a: h1}}":                                           "needs a type",
		"records: {type: p}":                                                   "extracts nothing",
		rule + "preset: prodcut":                                               `did you mean "product"?`,
		rule + "fields: {a: {css: b, type: float}}":                            `did you mean "decimal"?`,
		rule + "fields: {a: {css: b, xpath: c}}":                               "cannot be combined",
		rule + "fields: {a: {jsonld: Product.sku, attr: c}}":                   "does not go with jsonld",
		rule + "fields:\n    a:":                                               "needs a source",
		rule + "fields:\n    a:\n      css:":                                   "css has no value",
		rule + "fields: {a: [{css: b, type: url},\n    {css: c, type: text}]}": "url on line 5",
		rule + "fields: {sku: b}\n  id: SKU":                                   `did you mean "sku"?`,
		rule + "fields: {a: {css: b, many: true}}\n  id: a":                    "cannot be an id",
		rule + "preset: product\n  expect: {naem: 1}":                          `did you mean "name"?`,
		rule + "preset: product\n  expect: {name: 95}":                         "95% or 0.95",
		rule + "preset: product\n  fields: {colour: {preset: true}}":           `no preset gives field "colour"`,
		rule + "fields: {image: {preset: true}}":                               "in a rule with preset: product",
		rule + "preset: product\n  fields: {brand: {preset: false}}":           "can only be true",
		rule + "preset: product\n  gone_when: {}":                              "gone_when is empty",
		"render: true":                                                 "'^/' matches every page",
		"follow:\n- a\n- #next":                                        "as a comment",
		rule + "preset: product\n  each: li":                           "remove each",
		rule + "fields:\n    a: #price":                                "as a comment",
		rule + "fields:\n    a:\n      css: #price":                    "as a comment",
		rule + "each: #results li a":                                   "as a comment",
		rule + "fields: {a: 'b['}":                                     `"b["`,
		rule + "fields: {a: //h1}":                                     "{xpath: ...}",
		rule + "fields:\n    a:\n      css: script\n      json: '$.['": "$.[",
	} {
		wantFault(t, smallest+text, 3+strings.Count(text, "\n"), want)
	}
}

func TestFilesThatAreNoCrawlAreRefused(t *testing.T) {
	wantFault(t, "# nothing\n", 0, "empty")
	wantFault(t, "PK\x03\x04", 0, "a crawl file is YAML")
	wantFault(t, "https://a.example/\n", 1, "seeds_file")
	wantFault(t, "name: a\n", 1, "nowhere to start")
	wantFault(t, "seeds: a.example\n", 1, `"name"`)
	wantFault(t, "a: "+strings.Repeat("[", 5000), 1, "nested more than 100")
}

func TestAliasesCannotExplode(t *testing.T) {
	text := "a0: &a0 [x]\n"
	for i := range 12 {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	wantFault(t, text, 7, "aliases expand")
}

func TestErrorsNeverRepeatASecret(t *testing.T) {
	for _, text := range []string{
		"sitemaps: https://u:hunter2@a.example/s.xml",
		"scope: {hosts: 'https://u:hunter2@a.example/'}",
		"headers: {A: {secret: hunter2}}",
		`headers: {A: "hunter2\n2"}`,
		"headers: {A: 'hunter2}",
		"headers: [A hunter2]",
		"cookies: sid=hunter2",
		"cookies: {a: 'hunter2; b'}",
		"browser: wss://a.example/?token=hunter2",
		"pools: {p: {proxy: 'u:hunter2#@a.example:80'}}",
		"pools: {p: {accounts: [{name: a, password: hunter2}]}}",
	} {
		if _, err := loader.Parse("c.yaml", []byte(smallest+text)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestLikelySlipsAreWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"shards: {pool: guests}":                       "only a label",
		"pools: {members: {}}":                         `no shard uses pool "members"`,
		"shards: {region: eu-west-9}":                  "not one that this version knows",
		"headers: {A: env:KEY}":                        "{secret: env:KEY}",
		"follow: div #next":                            `the selector is "div"`,
		"render: '^https://shop.example/'":             "path and query only",
		"records: {type: p, each: li, fields: {a: b}}": "add id",
		"records: {type: p, fields: {a: {seed: size}}}\nseeds_file: urls.csv": "there are Category",
	} {
		warnings := mustParse(t, smallest+text).Warnings
		if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "testdata/c.yaml:3: ") || !strings.Contains(warnings[0], want) {
			t.Errorf("%s: got %q, want %q", text, warnings, want)
		}
	}
}
